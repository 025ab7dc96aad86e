"""Store an image as a clip's file, in a form that browsers and other tools can show."""

from pathlib import Path

from vidi_tools.media.frames import frames_at
from vidi_tools.media.picture import clip_size
from vidi_tools.media.video import Video

_HEIC_SIGNATURES = (b"ftypheic", b"ftypheix", b"ftypmif1")  # after the first four bytes


def copy_or_convert(source: Path, target: Path) -> None:
    """Copy a file. A HEIC image, which few programs show, becomes a JPEG of at most 720p."""
    if not _starts_as_heic(source):
        source.copy(target)
        return
    import cv2

    with Video(source) as image:
        side = min(clip_size(image))
    [rgb] = frames_at(source, [0], side)
    _succeeded, jpeg = cv2.imencode(".jpg", rgb[..., ::-1])
    target.write_bytes(jpeg.tobytes())


def _starts_as_heic(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(12)[4:] in _HEIC_SIGNATURES
