"""Describe the videos to scan, and remember what was learned of them, so that a run can resume.

All of it is derived, and lies under .vidi/cache/.
"""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from vidi_tools.corpus.local.cache import Cache
from vidi_tools.fileio.atomic import write_atomically
from vidi_tools.media.errors import MediaError
from vidi_tools.media.probe import probe
from vidi_tools.records.source_keys import source_key
from vidi_tools.records.times import floor_time
from vidi_tools.records.videos import local_hash, local_video
from vidi_tools.sources.failures import SourceError
from vidi_tools.sources.local import content_hash


@dataclass(frozen=True)
class Recording:
    """A video to scan."""

    video: str  # its canonical name
    duration: float  # in seconds
    # The video or its preview on this disk. None if the cache has all its scans.
    path: Path | None = field(default=None, compare=False)

    @property
    def identity(self) -> str:
        """A name that stays the same when a local file is renamed."""
        return local_hash(self.video) or self.video


class RecordCache[Record]:
    """A folder with one JSON record for each key. Any thread or process may write to it."""

    def __init__(self, cache: Cache, record_type: type[Record]) -> None:
        self._folder = cache.folder
        self._adapter = TypeAdapter(record_type)

    def load(self, key: str, video: str | None) -> Record | None:
        """Return a key's record, or None if it has none that can be read.

        `video` is the source that the record is derived from, and is deleted with.
        """
        try:
            return self._adapter.validate_json(self._path(key, video).read_bytes())
        except FileNotFoundError, ValidationError:
            return None

    def save(self, key: str, video: str | None, record: Record) -> None:
        write_atomically(self._path(key, video), self._adapter.dump_json(record))

    def _path(self, key: str, video: str | None) -> Path:
        digest = hashlib.sha256(key.encode(errors="replace")).hexdigest()
        owner = f"{source_key(video)}-" if video else ""
        return self._folder / f"{owner}{digest[:32]}.json"


def describe_file(path: Path, cache: RecordCache[Recording]) -> Recording:
    """Return the recording in a local file, or raise `SourceError`.

    The file is read only if it has changed since the last time. The cache holds only its hash and
    its length, and not its name.
    """
    try:
        status = path.stat()
        stamp = f"{path} {status.st_size} {status.st_mtime_ns} {status.st_ino}"
        known = cache.load(stamp, None)
        if known is None:
            duration = duration_of(path)
            known = Recording(local_video(content_hash(path), "unnamed"), duration)
            cache.save(stamp, None, known)
    except (PermissionError, FileNotFoundError) as error:
        raise SourceError("unreadable", f"{error.filename}: {error.strerror}") from None
    return Recording(local_video(local_hash(known.video), path.name), known.duration, path)


def duration_of(path: Path) -> float:
    """Return a video's length in seconds. Raise `SourceError` if the file holds no video."""
    try:
        media = probe(path)
    except MediaError as error:
        raise SourceError("unreadable", str(error)) from None
    if media.is_image:
        raise SourceError("image", "it is an image. Add it with `vidi add`")
    return floor_time(media.duration)
