"""Find and probe the local videos and images that imported entries name."""

import os
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from vidi_tools import jobs
from vidi_tools.curate.formats.entry import Entry
from vidi_tools.errors import InvalidError
from vidi_tools.records.times import floor_time
from vidi_tools.records.videos import IMAGE_SUFFIXES, VIDEO_SUFFIXES, is_path, local_video
from vidi_tools.sources.local import content_hash


@dataclass(frozen=True)
class MediaFile:
    """A local video or image that could be read."""

    source: str  # as a clip stores it: `local:HASH/NAME`
    duration: float | None  # in seconds; None for an image


class LocalMedia:
    """The local files that some entries name. Each is hashed and probed once, on creation."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self.used_folders: set[Path] = set()  # of the files that `file_of` has returned
        self._find_file = cache(_FileFinder().find)
        self._is_path = cache(is_path)
        found = {self._find_file(e.file, e.video) for e in entries if self._is_path(e.video)}
        paths = sorted({path for path in found if path})
        with ThreadPoolExecutor(jobs.available_cores()) as pool:
            self._probed = dict(zip(paths, pool.map(_probe_file, paths), strict=True))

    def path_of(self, entry: Entry) -> Path | None:
        """Return the path of an entry's file, or None if it is a link or is not on disk."""
        return self._find_file(entry.file, entry.video) if self._is_path(entry.video) else None

    def file_of(self, entry: Entry) -> MediaFile:
        """Return an entry's file. Raise InvalidError if it is missing or cannot be read."""
        path = self.path_of(entry)
        if not path:
            raise missing_file_error(entry)
        probed = self._probed[path]
        if isinstance(probed, InvalidError):
            raise probed
        self.used_folders.add(path.parent)
        return probed


def missing_file_error(entry: Entry) -> InvalidError:
    path = entry.video.removeprefix("./")
    advice = "Give a YouTube id, a link, or a path from this file's folder."
    return InvalidError("video", f"there is no file {path[:200]!r}. {advice}")


def media_stems_near(annotation_file: str) -> set[str]:
    """Return the names, without extensions, of the media that a bare name in a file could mean."""
    listings = map(_list_folder, _base_folders(annotation_file))
    return {stem for listing in listings for stem in listing.media_by_stem}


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
        if dot + extension.lower() in VIDEO_SUFFIXES + IMAGE_SUFFIXES:
            media_by_stem[stem].append(name)
    return _Listing({name.lower() for name in names}, media_by_stem)


class _FileFinder:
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


def _probe_file(path: Path) -> MediaFile | InvalidError:
    """Hash and probe a file. The error is returned, to be raised for each row that names it."""
    from vidi_tools.media.probe import MediaError, probe

    try:
        media = probe(path)
        source = local_video(content_hash(path), path.name)
    except (MediaError, OSError) as error:
        return InvalidError("video", str(error))
    return MediaFile(source, duration=None if media.is_image else floor_time(media.duration))
