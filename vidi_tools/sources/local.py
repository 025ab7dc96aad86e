"""Local videos and images, known by name and content."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path

from vidi_tools.records.videos import local_hash, printable_name, short_name
from vidi_tools.sources.failures import SourceError


def content_hash(path: Path) -> str:
    """Names a file's content, wherever it lies."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def files_under(folder: Path) -> list[Path]:
    """Every file at any depth, without hidden ones and those that editors and archivers leave."""
    files = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        files += [Path(parent, name) for name in names if not name.startswith((".", "~$"))]
    return sorted(path for path in files if path.is_file())


class LocalFiles:
    """The files in the folders that vidi.local.toml lists."""

    def __init__(self, folders: Iterable[Path]) -> None:
        self._folders = [folder for folder in folders if folder.is_dir()]
        self._hash = cache(content_hash)

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        paths = defaultdict(list)
        for folder in self._folders:
            for entry in os.scandir(folder):
                if entry.is_file():
                    paths[printable_name(entry.name)].append(Path(entry.path))
        return paths

    def find(self, video: str) -> Path:
        """The file of a local source. One with its name and other content is not it."""
        namesakes = self._by_name.get(short_name(video), [])
        if namesakes and not local_hash(video):
            if len(set(map(self._hash, namesakes))) > 1:
                raise SourceError("ambiguous", "several different files have this name. Move one")
            return namesakes[0]
        for path in namesakes:
            if self._hash(path) == local_hash(video):
                return path
        if namesakes:
            raise SourceError("changed", "the file has changed since it was imported")
        raise SourceError("missing", "not found. Add its folder to `folders` in vidi.local.toml")
