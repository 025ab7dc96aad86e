"""Find and probe the local videos and images that imported entries name."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from vidi_tools import jobs
from vidi_tools.curate.formats.entry import Entry
from vidi_tools.errors import InvalidError
from vidi_tools.records.times import floor_time
from vidi_tools.records.videos import is_path, local_video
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
        self._find_file = cache(_find_file)
        paths = sorted({path for path in map(self.path_of, entries) if path})
        with ThreadPoolExecutor(jobs.available_cores()) as pool:
            self._probed = dict(zip(paths, pool.map(_probe_file, paths), strict=True))

    def path_of(self, entry: Entry) -> Path | None:
        """Return the path of an entry's file, or None if it is a link or is not on disk."""
        return self._find_file(entry.file, entry.video) if is_path(entry.video) else None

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
    return InvalidError(
        "video",
        f"there is no file {entry.video[:200]!r}. Give a YouTube id, a link, or a path "
        "from this file's folder.",
    )


def _find_file(annotation_file: str, typed_path: str) -> Path | None:
    """Return the absolute path of the file that an annotation file names, if it exists.

    A relative path counts from the annotation file's folder, or else from the current folder.
    """
    for spelling in (typed_path, typed_path.replace("\\", "/")):
        for folder in (Path(annotation_file).parent, Path()):
            try:
                path = folder / Path(spelling).expanduser()
                if path.is_file():
                    return path.parent.resolve() / path.name
            except OSError, RuntimeError:  # too long for a path, or ~nobody
                return None
    return None


def _probe_file(path: Path) -> MediaFile | InvalidError:
    """Hash and probe a file. The error is returned, to be raised for each row that names it."""
    from vidi_tools.media.probe import MediaError, probe

    try:
        media = probe(path)
        source = local_video(content_hash(path), path.name)
    except (MediaError, OSError) as error:
        return InvalidError("video", str(error))
    return MediaFile(source, duration=None if media.is_image else floor_time(media.duration))
