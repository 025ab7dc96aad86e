"""Tell which new files are copies of the corpus's clips, before they become clips themselves."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from vidi_tools import jobs
from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.clip_files import files_on_disk
from vidi_tools.corpus.local.content import content_key, content_keys
from vidi_tools.dedup.comparing import fingerprint_files
from vidi_tools.dedup.fingerprint.embeddings import method_version
from vidi_tools.dedup.fingerprint.store import FingerprintStore
from vidi_tools.dedup.matching import Matcher, SearchSet


class CopyScreen:
    """Compares new files with the clips on disk, rejected ones too. It stores no pair.

    The fingerprints are those of `vidi dedup`, so neither makes one that the other has made.
    """

    def __init__(self, corpus: Corpus, method: str, progress: jobs.Progress) -> None:
        """Fingerprint the clips on disk that have not been, by `method`."""
        self._method = method
        self._store = FingerprintStore.open(corpus.root, method_version(method))
        files = {path.name: path for path in files_on_disk(corpus, corpus.clips()).values()}
        contents = content_keys(corpus, files)
        # The content keys of the readable files that a new one must not copy, by file name.
        self._originals = self._fingerprint(contents, files, progress)

    def has_original(self, name: str) -> bool:
        """Return whether new files are compared with the file of this name."""
        return name in self._originals

    def screen(self, paths: Sequence[Path]) -> dict[str, str]:
        """Return the file name of each copy's original, by the copy's own file name.

        The files must have the names that they will have in clips/. Among copies of each other,
        the first is the original. Those that are no copies count as originals from now on.
        """
        files = {path.name: path for path in paths}
        contents = {name: content_key(path) for name, path in files.items()}
        new = self._fingerprint(contents, files, jobs.Progress())
        copies_of = self._find_copies(new)
        original_of = {}
        for name, content in new.items():
            originals = [other for other in copies_of[name] if other in self._originals]
            if originals:
                original_of[name] = originals[0]
            else:
                self._originals[name] = content
        return original_of

    def _find_copies(self, new: Mapping[str, str]) -> defaultdict[str, list[str]]:
        """Return the names of each new file's copies, among the originals and the new files."""
        copies_of = defaultdict[str, list[str]](list)
        names = [*self._originals, *new]
        if not new or len(names) < 2:
            return copies_of
        # Each file counts as a source of its own, since a broadcast may show its footage twice.
        numbers = np.arange(len(names), dtype=np.int32)
        clips = SearchSet([*self._originals.values(), *new.values()], numbers, numbers)
        matcher = Matcher(self._store, clips, jobs.Progress())
        for match in matcher.match(range(len(self._originals), len(names))):
            if match.kind == "copy":
                copies_of[names[match.a]].append(names[match.b])
                copies_of[names[match.b]].append(names[match.a])
        return copies_of

    def _fingerprint(
        self, contents: Mapping[str, str], files: Mapping[str, Path], progress: jobs.Progress
    ) -> dict[str, str]:
        """Fingerprint the files that need it, and return `contents` without the damaged ones."""
        missing = self._store.missing(contents.values())
        paths = {content: files[key] for key, content in contents.items() if content in missing}
        damaged = fingerprint_files(self._store, paths, self._method, None, progress)
        return {key: content for key, content in contents.items() if content not in damaged}
