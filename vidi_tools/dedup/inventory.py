"""List the clips that can be compared, and which are new, without loading a heavy library."""

from dataclasses import dataclass
from typing import Self

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.clip_files import files_on_disk
from vidi_tools.corpus.local.comparisons import ComparisonState, comparison_state
from vidi_tools.corpus.local.content import content_keys
from vidi_tools.records.clips import Clip

PLAIN = "plain"  # the method that needs no model


@dataclass(frozen=True)
class Inventory:
    """A corpus's clips at the start of a run. Rejected clips are never compared."""

    all_clips: list[Clip]
    present: list[Clip]  # those that are on disk and not rejected, by source and time
    contents: dict[str, str]  # the content key of each of those, by clip id
    state: ComparisonState
    not_fetched: int

    @classmethod
    def take(cls, corpus: Corpus) -> Self:
        all_clips = corpus.clips()
        wanted = [clip for clip in all_clips if clip.status != "rejected"]
        contents = content_keys(corpus, files_on_disk(corpus, wanted))
        present = sorted((c for c in wanted if c.id in contents), key=lambda clip: clip.sort_key)
        state = comparison_state(corpus, present, contents) if present else ComparisonState()
        return cls(all_clips, present, contents, state, len(wanted) - len(present))

    def new_clips(self, method: str) -> list[Clip]:
        """Return the clips that `method` has yet to compare.

        The plain method cannot improve on a model, so any valid comparison satisfies it.
        """
        methods = self.state.methods
        if method == PLAIN:
            return [clip for clip in self.present if clip.id not in methods]
        return [clip for clip in self.present if methods.get(clip.id) != method]
