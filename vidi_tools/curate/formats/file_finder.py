"""Find the local files that annotation files name, by a path or by a bare name."""

import os
from collections import ChainMap, defaultdict
from collections.abc import Container
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from vidi_tools.records.videos import MEDIA_SUFFIXES, VIDEO_SUFFIXES


@lru_cache(maxsize=64)
def _base_folders(annotation_file: str) -> tuple[str, str]:
    """Return where a relative path counts from: the annotation file's folder, or else this one."""
    return str(Path(annotation_file).parent), "."


class _Listing(NamedTuple):
    """The content of a folder."""

    folded_names: set[str]  # in lower case, since some file systems ignore case
    media_by_stem: dict[str, list[str]]


def _list_folder(folder: str) -> _Listing:
    try:
        names = sorted(entry.name for entry in os.scandir(folder))
    except OSError, ValueError:
        names = []
    media_by_stem = defaultdict(list)
    for name in names:
        stem, dot, extension = name.rpartition(".")
        if dot + extension.lower() in MEDIA_SUFFIXES:
            media_by_stem[stem].append(name)
    return _Listing({name.lower() for name in names}, dict(media_by_stem))


class FileFinder:
    """A search for the files that annotation files name. Each folder is listed once."""

    def __init__(self) -> None:
        self._folder = cache(self._find_folder)
        self._list = cache(_list_folder)

    def find(self, annotation_file: str, typed_path: str) -> Path | None:
        """Return the absolute path of a file, which may be named without its extension, or None."""
        for spelling in dict.fromkeys([typed_path, typed_path.replace("\\", "/")]):
            parent, slash, name = spelling.rpartition("/")
            for base in _base_folders(annotation_file):
                if path := self._find_in(self._folder(base, parent + slash), name):
                    return path
        return None

    def media_stems_near(self, annotation_file: str) -> Container[str]:
        """Return the names, less extensions, of the media that a bare name in a file could mean."""
        folders = (self._folder(base, "") for base in _base_folders(annotation_file))
        return ChainMap(*(self._list(folder).media_by_stem for folder in folders))

    @staticmethod
    def _find_folder(base: str, typed_folder: str) -> str:
        try:
            return str((base / Path(typed_folder).expanduser()).resolve())
        except OSError, RuntimeError, ValueError:  # too long for a path, ~nobody, or a NUL in it
            return os.devnull

    def _find_in(self, folder: str, name: str) -> Path | None:
        listing = self._list(folder)
        # A file system may spell an accent otherwise than the annotation file does.
        may_exist = name.lower() in listing.folded_names or not name.isascii()
        if may_exist and Path(folder, name).is_file():
            return Path(folder, name)
        namesakes = listing.media_by_stem.get(name, [])
        # An image of a video's name is its thumbnail. Of two videos, neither is certain.
        videos = [each for each in namesakes if each.lower().endswith(VIDEO_SUFFIXES)]
        candidates = videos or namesakes
        return Path(folder, candidates[0]) if len(candidates) == 1 else None
