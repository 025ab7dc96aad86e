"""Remember what a queue needs to know of each clip, so that building it again is quick."""

from collections.abc import Sequence
from functools import cache

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.clip_files import CLIPS_FOLDER, files_on_disk
from vidi_tools.corpus.local.suggestions import Suggestion, current_suggestions, stored_suggestions
from vidi_tools.records.cells import derive_id
from vidi_tools.records.clips import Clip


class Suggestions:
    """The suggestions that a corpus had when this was created."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._fingerprint = self._read_fingerprint()
        self._by_media_key = stored_suggestions(corpus)
        self._media_key = cache(derive_id)

    def is_outdated(self) -> bool:
        """Return whether the stored suggestions or the taxonomy have changed since."""
        return self._fingerprint != self._read_fingerprint()

    def of(self, clip: Clip) -> Suggestion | None:
        """Return a clip's suggestion, without checking that its file is still the scored one."""
        return self._by_media_key.get(self._media_key(*clip.span))

    def with_current(self, clips: Sequence[Clip]) -> list[Clip]:
        """Return those of `clips` that have a suggestion for their present file."""
        current = current_suggestions(self._corpus, clips, self._by_media_key)
        return [clip for clip in clips if clip.id in current]

    def _read_fingerprint(self) -> int:
        entries = self._corpus.index.state("suggestions")
        return hash((self._corpus.taxonomy.digest, *entries.items()))


class FetchedClips:
    """Tells which clips are on disk. It looks at a file again only if clips/ has changed."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._folder_stamp: int | None = None
        self._spans: set[tuple[str, float | None, float | None]] = set()

    def ids(self, clips: Sequence[Clip]) -> set[str]:
        """Return the ids of those of `clips` that have a complete file."""
        folder = self._corpus.root / CLIPS_FOLDER
        stamp = folder.stat().st_mtime_ns if folder.is_dir() else None
        if stamp != self._folder_stamp:
            self._folder_stamp = stamp
            self._spans.clear()
        unknown = [clip for clip in clips if clip.span not in self._spans]
        files = files_on_disk(self._corpus, unknown)
        self._spans.update(clip.span for clip in unknown if clip.id in files)
        return {clip.id for clip in clips if clip.span in self._spans}
