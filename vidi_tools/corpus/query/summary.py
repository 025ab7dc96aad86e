"""Count a corpus's clips, as `vidi status` shows them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from vidi_tools.corpus.local.clip_files import fetch_failures, files_on_disk
from vidi_tools.corpus.local.scenes import scenes_of
from vidi_tools.corpus.splits.parts import stored_parts
from vidi_tools.corpus.store.corpus import Corpus
from vidi_tools.records.clips import STATUSES
from vidi_tools.records.patches import Patch


@dataclass(frozen=True)
class Summary:
    """A corpus in numbers. Rejected clips count only in `clips` and `statuses`."""

    clips: int
    videos: int
    seconds: float
    on_disk: int
    to_fetch: int
    statuses: dict[str, int]
    failures: dict[str, int]
    splits: dict[str, int]
    languages: dict[str, int]
    labels: dict[str, int]
    sequences: dict[str, int]  # satellite patches, by label
    sequences_on_disk: int


def summarise(corpus: Corpus) -> Summary:
    """Count the clips in each way that `vidi status` shows."""
    everything = corpus.clips()
    clips = [clip for clip in everything if clip.status != "rejected"]
    files = files_on_disk(corpus, clips)
    failed = fetch_failures(corpus, (clip for clip in clips if clip.id not in files))
    parts, patches = stored_parts(corpus, everything), corpus.rows(Patch)
    return Summary(
        clips=len(everything),
        videos=len({clip.video for clip in clips}),
        seconds=round(sum((clip.end or 0) - (clip.start or 0) for clip in clips), 3),
        on_disk=len(files),
        to_fetch=len(clips) - len(files) - len(failed),
        statuses={status: sum(c.status == status for c in everything) for status in STATUSES},
        failures=_count(failed.values()),
        splits=_count(parts.get(c.id, "none") for c in clips if c.status == "accepted"),
        languages=_count(clip.lang or "und" for clip in clips),
        labels=_count(label for clip in clips for label in clip.labels),
        sequences=_count("".join(patch.labels) or "unlabelled" for patch in patches),
        sequences_on_disk=sum(bool(scenes_of(corpus.root, patch)) for patch in patches),
    )


def _count(values: Iterable[str]) -> dict[str, int]:
    return dict(Counter(values).most_common())
