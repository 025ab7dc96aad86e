"""Turn an entry into a clip: name its source, read its times, and look at a local file."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PureWindowsPath

from vidi_tools import jobs
from vidi_tools.curate.formats.entry import Entry
from vidi_tools.errors import InvalidError
from vidi_tools.records.cells import parse_lang
from vidi_tools.records.clips import Clip, parse_status
from vidi_tools.records.times import floor_time, parse_time
from vidi_tools.records.videos import (
    IMAGE_SUFFIXES,
    is_local,
    is_path,
    local_video,
    parse_video,
    printable_name,
    source_suffix,
)
from vidi_tools.sources.local import content_hash


@dataclass(frozen=True)
class _LocalFile:
    video: str
    duration: float | None  # None: an image


class Resolver:
    """Resolves entries, reading each local file and each distinct cell once."""

    def __init__(self, entries: list[Entry]) -> None:
        self._time, self._video, self._lang = (
            cache(parse_time),
            cache(parse_video),
            cache(parse_lang),
        )
        self._locate = cache(_locate)
        found = sorted({path for path in map(self._found, entries) if path})
        with ThreadPoolExecutor(jobs.available_cores()) as pool:
            self._files = dict(zip(found, pool.map(_inspect, found), strict=True))
        self.folders: set[Path] = set()

    def clip(self, entry: Entry, labels: tuple[str, ...]) -> Clip:
        """The clip that an entry means."""
        start, end = self._time(entry.start), self._time(entry.end)
        timeless = start is None and end is None
        if entry.may_be_absent and "://" not in entry.video and not self._found(entry):
            if not (name := printable_name(PureWindowsPath(entry.video).name)):
                raise _no_file(entry)
            video = local_video(None, name)
            if timeless and source_suffix(video) not in IMAGE_SUFFIXES:
                raise _no_file(entry)
        elif is_path(entry.video):
            file = self._local_file(entry)
            video = file.video
            if file.duration is None and not timeless:
                raise InvalidError("span", "an image has no times. Leave start and end empty.")
            if timeless and file.duration:
                start, end = 0.0, file.duration
        else:
            video = self._video(entry.video)
            if timeless and not (
                is_local(video) or entry.is_image or source_suffix(video) in IMAGE_SUFFIXES
            ):
                raise InvalidError("span", "a link needs a start and an end. Give both times.")
        status = parse_status(entry.status) if labels or entry.status else "proposed"
        status = "proposed" if status == "accepted" and not labels else status
        return Clip.of(video, start, end, labels=labels, lang=self._lang(entry.lang), status=status)

    def _found(self, entry: Entry) -> Path | None:
        return self._locate(entry.file, entry.video) if is_path(entry.video) else None

    def _local_file(self, entry: Entry) -> _LocalFile:
        if not (path := self._found(entry)):
            raise _no_file(entry)
        if isinstance(file := self._files[path], InvalidError):
            raise file
        self.folders.add(path.parent)
        return file


def _no_file(entry: Entry) -> InvalidError:
    return InvalidError(
        "video",
        f"there is no file {entry.video[:200]!r}. Give a YouTube id, a link, or a path "
        "from this file's folder.",
    )


def _locate(beside: str, typed: str) -> Path | None:
    """A path counts from the file that gives it, or else from the current folder."""
    for spelling in (typed, typed.replace("\\", "/")):
        for folder in (Path(beside).parent, Path()):
            try:
                if (path := folder / Path(spelling).expanduser()).is_file():
                    return path.parent.resolve() / path.name
            except OSError, RuntimeError:  # too long for a path, or ~nobody
                return None
    return None


def _inspect(path: Path) -> _LocalFile | InvalidError:
    from vidi_tools.media.probe import MediaError, probe

    try:
        media = probe(path)
        video = local_video(content_hash(path), path.name)
    except (MediaError, OSError) as error:
        return InvalidError("video", str(error))
    return _LocalFile(video, None if media.is_image else floor_time(media.duration))
