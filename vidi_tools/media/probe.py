"""Find a media file's duration, size and kind, without decoding more than its first frame."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from vidi_tools.media.picture import displayed_size
from vidi_tools.media.reader import IMAGE_FORMATS, MediaError, find_stream
from vidi_tools.media.video import Video

__all__ = ["MediaError", "MediaInfo", "probe"]

_DURATION_TOLERANCE_SECONDS = 0.3
_HEIF_BRAND = "mif1"  # HEIC and AVIF files carry it.


@dataclass(frozen=True)
class MediaInfo:
    """The properties of a video or an image."""

    duration: float  # Seconds from the first displayed frame to the end of the last; 0 if an image.
    width: int  # As displayed: upright, in square pixels.
    height: int
    is_image: bool
    has_audio: bool
    frame_seconds: float  # The average time from one frame to the next.

    def has_duration(self, seconds: float) -> bool:
        """Return whether the duration is `seconds`, to within 0.3 s or two frames."""
        tolerance = max(_DURATION_TOLERANCE_SECONDS, 2 * self.frame_seconds)
        return abs(self.duration - seconds) <= tolerance


def probe(path: Path) -> MediaInfo:
    """Describe a video or an image, reading only its two ends where the format allows.

    Raise MediaError if the file is neither, or is damaged.
    """
    with Video(path) as video:
        is_image = _is_image(video)
        duration = 0.0 if is_image else float(video.duration())
        size = displayed_size(video)
        return MediaInfo(
            duration=duration,
            width=size.width,
            height=size.height,
            is_image=is_image,
            has_audio=find_stream(video.container, "audio") is not None,
            frame_seconds=float(1 / video.frame_rate),
        )


def _is_image(video: Video) -> bool:
    format_name = video.container.format.name
    brands = video.container.metadata.get("compatible_brands") or ""
    may_be_animated = format_name in ("gif", "apng") or _HEIF_BRAND in brands
    if may_be_animated:
        first_two_packets = list(islice(video.from_start(), 2))
        return len(first_two_packets) == 1
    return format_name in IMAGE_FORMATS
