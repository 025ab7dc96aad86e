"""Find and probe the local videos and images that imported entries name."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from vidi_tools import jobs
from vidi_tools.curate.formats.entry import Entry
from vidi_tools.curate.formats.file_finder import FileFinder
from vidi_tools.errors import InvalidError
from vidi_tools.media.errors import MediaError
from vidi_tools.records.times import floor_time
from vidi_tools.records.videos import is_path, local_video
from vidi_tools.sources.local import content_hash

_RASTER_SUFFIXES = (".tif", ".tiff", ".jp2")


@dataclass(frozen=True)
class MediaFile:
    """A local video or image that could be read."""

    source: str  # as a clip stores it: `local:HASH/NAME`
    duration: float | None  # in seconds; None for an image


class LocalMedia:
    """The local files that some entries name. Each is hashed and probed once, on creation."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self.used_folders: set[Path] = set()  # of the files that `file_of` has returned
        self._find_file = cache(FileFinder().find)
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


def _probe_file(path: Path) -> MediaFile | InvalidError:
    """Hash and probe a file. The error is returned, to be raised for each row that names it."""
    from vidi_tools.media.probe import probe

    try:
        _refuse_unusable_raster(path)
        media = probe(path)
        source = local_video(content_hash(path), path.name)
    except (MediaError, OSError) as error:
        return InvalidError("video", str(error))
    return MediaFile(source, duration=None if media.is_image else floor_time(media.duration))


def _refuse_unusable_raster(path: Path) -> None:
    """Raise MediaError for a valid raster that vidi cannot show, such as a satellite's bands."""
    if path.suffix.lower() not in _RASTER_SUFFIXES:
        return
    from vidi_tools.media.tiff import describe_unusable_raster

    if description := describe_unusable_raster(path):
        raise MediaError(
            f"{path} is {description}. Import an 8-bit rendering of it, such as "
            "`gdal_translate -of PNG -ot Byte -scale -b 1 IN OUT.png` makes, with a `-b` for each "
            "band to show. For Sentinel-2 sequences, see `vidi satellite --help`."
        )
