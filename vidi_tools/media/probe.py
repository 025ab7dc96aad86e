"""What a media file holds."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from vidi_tools.media.picture import displayed_size
from vidi_tools.media.reader import IMAGE_FORMATS, MediaError, find_stream, open_media
from vidi_tools.media.video import Video

__all__ = ["MediaError", "MediaInfo", "open_media", "probe"]


@dataclass(frozen=True)
class MediaInfo:
    duration: float  # From the first displayed frame to the end of the last; 0 for an image.
    width: int  # As displayed: upright, in square pixels.
    height: int
    is_image: bool
    has_audio: bool
    frame_seconds: float  # The usual time from one frame to the next.

    def lasts(self, seconds: float) -> bool:
        """Whether this is the length of a span, as nearly as whole frames allow."""
        return abs(self.duration - seconds) <= max(0.3, 2 * self.frame_seconds)


def probe(path: Path) -> MediaInfo:
    """Describe a video or an image, reading only its two ends where the format allows."""
    with Video(path) as video:
        is_image = _is_image(video)
        return MediaInfo(
            0.0 if is_image else float(video.duration()),
            *displayed_size(video),
            is_image=is_image,
            has_audio=find_stream(video.container, "audio") is not None,
            frame_seconds=float(1 / video.rate),
        )


def _is_image(video: Video) -> bool:
    name, brands = video.container.format.name, video.container.metadata.get("compatible_brands")
    if name in ("gif", "apng") or "mif1" in (brands or ""):  # These may also be animations.
        return len(list(islice(video.from_start(), 2))) == 1
    return name in IMAGE_FORMATS
