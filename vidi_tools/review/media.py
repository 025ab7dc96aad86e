"""Find a clip's file for the review page, draw its filmstrip, and list the times of its frames."""

from functools import lru_cache
from pathlib import Path

from vidi_tools.corpus.local.clip_files import CLIPS_FOLDER
from vidi_tools.media.probe import probe
from vidi_tools.media.video import Video

_MIN_FILMSTRIP_FRAMES = 3
_MAX_FILMSTRIP_FRAMES = 32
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
    return f"{path.name}?stamp={file_stamp(path)}" if path.is_file() else None


def filmstrip_jpeg(path: Path, aspect: int) -> bytes:
    """Return a JPEG picture of evenly spaced frames of a clip, side by side.

    It has as many frames as make it about `aspect` times as wide as it is high.
    """
    return _draw_filmstrip(path, aspect, file_stamp(path))


def frame_edges(path: Path) -> list[float]:
    """Return the second at which each frame of a clip starts, and then that at which the last ends.

    The times are read from the packets, so no frame but the first is decoded.
    """
    with Video(path) as video:
        shown = (packet for packet in video.from_start() if not packet.is_discard)
        ticks = sorted({packet.pts for packet in shown if packet.pts is not None})
        starts = [float((tick - video.first_pts) * video.time_base) for tick in ticks]
        return [*starts, float(video.duration())]


def file_stamp(path: Path) -> str:
    """Return a text that changes whenever a file is written or replaced, without reading it."""
    status = path.stat()
    return f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}-{status.st_ino}"


@lru_cache(maxsize=_CACHED_FILMSTRIPS)
def _draw_filmstrip(path: Path, aspect: int, _stamp_in_cache_key: str) -> bytes:
    import cv2
    import numpy as np

    from vidi_tools.media.frames import sample_frames

    media = probe(path)
    fitting = round(aspect * media.height / media.width)
    count = min(max(fitting, _MIN_FILMSTRIP_FRAMES), _MAX_FILMSTRIP_FRAMES)
    _duration, frames = sample_frames(path, lambda _duration: count, _FILMSTRIP_SHORT_SIDE_PIXELS)
    rgb_strip = np.hstack(frames)
    bgr_strip = rgb_strip[..., ::-1]
    _succeeded, jpeg = cv2.imencode(".jpg", bgr_strip)
    return jpeg.tobytes()
