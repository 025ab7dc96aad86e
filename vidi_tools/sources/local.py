"""The provider for local videos and images.

A local source is named by its file name and a hash of its content, never by its path. It is looked
for in the folders that vidi.local.toml lists.
"""

import hashlib
import os
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from vidi_tools.records.clips import Clip
from vidi_tools.records.videos import (
    VIDEO_SUFFIXES,
    is_local,
    local_hash,
    local_video,
    printable_name,
    short_name,
)
from vidi_tools.records.withdrawals import NO_WITHDRAWALS, Withdrawals
from vidi_tools.sources.failures import SourceError, withdrawn_error
from vidi_tools.sources.provider import ImageFile, OpenSource, Provider

_HASH_DIGITS = 16
_IGNORED_FOLDER_PREFIXES = (".", "__MACOSX")
_IGNORED_FILE_PREFIXES = (".", "~$")


def content_hash(path: Path) -> str:
    """Return the first 16 hexadecimal digits of the SHA-256 of a file's content."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:_HASH_DIGITS]


def files_under(folder: Path) -> list[Path]:
    """Return the files at any depth under a folder, sorted.

    Hidden files are left out, and so are those that editors and archivers leave behind.
    """
    paths: list[Path] = []
    for parent, subfolders, names in os.walk(folder):
        # Changing the list in place keeps `os.walk` out of the ignored folders.
        subfolders[:] = [sub for sub in subfolders if not sub.startswith(_IGNORED_FOLDER_PREFIXES)]
        paths += [
            Path(parent, name) for name in names if not name.startswith(_IGNORED_FILE_PREFIXES)
        ]
    return sorted(path for path in paths if path.is_file())


class Namesakes:
    """The files that share one name. Each is hashed once at most, and only when it has to be.

    Several threads may search them at once.
    """

    def __init__(self) -> None:
        self.paths: list[Path] = []
        self._path_by_hash: dict[str, Path] = {}
        self._hashed = 0  # how many of `paths`, from the first on
        self._lock = threading.Lock()

    def with_content(self, expected_hash: str) -> Path | None:
        """Return the first of the files that has this content hash, or None."""
        self._hash_until(lambda: expected_hash in self._path_by_hash)
        return self._path_by_hash.get(expected_hash)

    def differ(self) -> bool:
        """Return whether any two of the files have different content."""
        if len(self.paths) > 1:
            self._hash_until(lambda: len(self._path_by_hash) > 1)
        return len(self._path_by_hash) > 1

    def _hash_until(self, is_done: Callable[[], bool]) -> None:
        with self._lock:
            while not is_done() and self._hashed < len(self.paths):
                path = self.paths[self._hashed]
                self._path_by_hash.setdefault(content_hash(path), path)
                self._hashed += 1


class LocalFiles(Provider):
    """Finds and opens the local sources that lie directly in some folders."""

    def __init__(
        self,
        folders: Iterable[Path],
        known: Mapping[str, Path] | None = None,
        withdrawals: Withdrawals = NO_WITHDRAWALS,
    ) -> None:
        """`known` has the paths of sources that have been found already, by their names."""
        self._known = known or {}
        self._withdrawals = withdrawals
        self._folders = list(folders)
        self._listing = threading.Lock()  # so that threads which start at once share one listing

    def handles(self, video: str) -> bool:
        return is_local(video)

    def open(self, clips: Sequence[Clip], folder: Path, *, refresh: bool = False) -> OpenSource:
        from vidi_tools.sources.tracks import OpenVideo, WholeFile

        clip = clips[0]
        path = self.find(clip.video)
        # A source that is known only by a name may be a withdrawn file that was renamed.
        is_in_doubt = self._withdrawals and not local_hash(clip.video)
        if is_in_doubt and self._withdrawals.covers(local_video(content_hash(path), path.name)):
            raise withdrawn_error()
        if clip.start is None:
            return ImageFile(path)
        return OpenVideo(clip.video, WholeFile(path))

    def find(self, video: str) -> Path:
        """Return the file of a source written `local:HASH/NAME`, or raise `SourceError`."""
        if video in self._known:
            return self._known[video]
        with self._listing:
            same_name = self._files_by_name.get(short_name(video))
        if not same_name:
            raise SourceError(
                "missing", "not found. Add its folder to `folders` in vidi.local.toml"
            )

        expected_hash = local_hash(video)
        if expected_hash is None:  # The file was not at hand when it was imported.
            if same_name.differ():
                raise SourceError("ambiguous", "several different files have this name. Move one")
            return same_name.paths[0]

        if path := same_name.with_content(expected_hash):
            return path
        raise SourceError("changed", "the file has changed since it was imported")

    @cached_property
    def _files_by_name(self) -> dict[str, Namesakes]:
        files: dict[str, Namesakes] = defaultdict(Namesakes)
        for folder in filter(Path.is_dir, self._folders):
            for entry in os.scandir(folder):
                if entry.is_file():
                    path = Path(entry.path)
                    files[printable_name(path.name)].paths.append(path)
                    # A table may leave a video's extension out.
                    if path.suffix.lower() in VIDEO_SUFFIXES:
                        files[printable_name(path.stem)].paths.append(path)
        return files
