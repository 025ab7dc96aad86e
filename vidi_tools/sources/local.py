"""The provider for local videos and images.

A local source is named by its file name and a hash of its content, never by its path. It is looked
for in the folders that vidi.local.toml lists.
"""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path

from vidi_tools.records.clips import Clip
from vidi_tools.records.videos import (
    VIDEO_SUFFIXES,
    is_local,
    local_hash,
    printable_name,
    short_name,
)
from vidi_tools.sources.failures import SourceError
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


class LocalFiles(Provider):
    """Finds and opens the local sources that lie directly in some folders."""

    def __init__(self, folders: Iterable[Path], known: Mapping[str, Path] | None = None) -> None:
        """`known` has the paths of sources that have been found already, by their names."""
        self._known = known or {}
        self._folders = list(folders)
        self._content_hash = cache(content_hash)

    def handles(self, video: str) -> bool:
        return is_local(video)

    def open(self, clips: Sequence[Clip], folder: Path, *, refresh: bool = False) -> OpenSource:
        from vidi_tools.sources.tracks import OpenVideo, WholeFile

        clip = clips[0]
        path = self.find(clip.video)
        if clip.start is None:
            return ImageFile(path)
        return OpenVideo(clip.video, WholeFile(path))

    def find(self, video: str) -> Path:
        """Return the file of a source written `local:HASH/NAME`, or raise `SourceError`."""
        if video in self._known:
            return self._known[video]
        same_name = self._paths_by_name.get(short_name(video))
        if not same_name:
            raise SourceError(
                "missing", "not found. Add its folder to `folders` in vidi.local.toml"
            )

        expected_hash = local_hash(video)
        if expected_hash is None:  # The file was not at hand when it was imported.
            hashes = {self._content_hash(path) for path in same_name}
            if len(hashes) > 1:
                raise SourceError("ambiguous", "several different files have this name. Move one")
            return same_name[0]

        for path in same_name:
            if self._content_hash(path) == expected_hash:
                return path
        raise SourceError("changed", "the file has changed since it was imported")

    @cached_property
    def _paths_by_name(self) -> dict[str, list[Path]]:
        paths = defaultdict(list)
        for folder in filter(Path.is_dir, self._folders):
            for entry in os.scandir(folder):
                if entry.is_file():
                    path = Path(entry.path)
                    paths[printable_name(path.name)].append(path)
                    # A table may leave a video's extension out.
                    if path.suffix.lower() in VIDEO_SUFFIXES:
                        paths[printable_name(path.stem)].append(path)
        return paths
