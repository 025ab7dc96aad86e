"""Find a clip's file for the review page, and draw its filmstrip."""

from functools import lru_cache
from pathlib import Path

from vidi_tools.corpus.local.clip_files import CLIPS_FOLDER

_FILMSTRIP_FRAMES = 8
_FILMSTRIP_SHORT_SIDE_PIXELS = 72
_CACHED_FILMSTRIPS = 256


def find_media_file(root: Path, name: str) -> Path | None:
    """Return the file `name` in the corpus's clips/ folder, or None if it is not a file there.

    A name or a symbolic link that leads out of the folder also gives None.
    """
    folder = (root / CLIPS_FOLDER).resolve()
    path = (folder / name).resolve()
    return path if path.parent == folder and path.is_file() else None


def media_address(path: Path) -> str | None:
    """Return a relative URL for a clip's file, or None if there is no such file.

    The URL changes with the file, so a browser cannot show what it has kept of an earlier one.
    """
    return f"{path.name}?stamp={_stamp(path)}" if path.is_file() else None


def filmstrip_jpeg(path: Path) -> bytes:
    """Return a JPEG picture of evenly spaced frames of a clip, side by side."""
    return _draw_filmstrip(path, _stamp(path))


def _stamp(path: Path) -> str:
    """Return a text that changes whenever a file is written or replaced, without reading it."""
    status = path.stat()
    return f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}-{status.st_ino}"


@lru_cache(maxsize=_CACHED_FILMSTRIPS)
def _draw_filmstrip(path: Path, _stamp_in_cache_key: str) -> bytes:
    import cv2
    import numpy as np

    from vidi_tools.media.frames import sample_frames

    _duration, frames = sample_frames(
        path, lambda _duration: _FILMSTRIP_FRAMES, _FILMSTRIP_SHORT_SIDE_PIXELS
    )
    rgb_strip = np.hstack(frames)
    bgr_strip = rgb_strip[..., ::-1]
    _succeeded, jpeg = cv2.imencode(".jpg", bgr_strip)
    return jpeg.tobytes()
