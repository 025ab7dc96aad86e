"""Find a media file's duration, size and kind, without decoding more than its first frame."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from vidi_tools.media.errors import MediaError
from vidi_tools.media.picture import displayed_size
from vidi_tools.media.reader import ANIMATION_FORMATS, IMAGE_FORMATS, find_stream
from vidi_tools.media.video import Video

__all__ = ["MediaInfo", "probe", "steady_frame_rate"]

_DURATION_TOLERANCE_SECONDS = 0.3


@dataclass(frozen=True)
class MediaInfo:
    """The properties of a video or an image."""

    duration: float  # Seconds from the first displayed frame to the end of the last; 0 if an image.
    width: int  # Of the first frame, as displayed: upright, in square pixels.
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

    A truncated video has the duration that its header gives, so that a span in its lost part
    fails as damaged, and not as past the end.

    Raise MediaError if the file is neither, or is damaged.
    """
    with Video(path) as video:
        is_image = _is_image(video)
        duration = 0.0 if is_image else float(video.duration())
        size = displayed_size(video.first_frame)
        return MediaInfo(
            duration=duration,
            width=size.width,
            height=size.height,
            is_image=is_image,
            has_audio=find_stream(video.container, "audio") is not None,
            frame_seconds=float(1 / video.frame_rate),
        )


def steady_frame_rate(path: Path) -> float | None:
    """Return the rate by which a frame's number gives its time, to within half a frame.

    Return None if the video's rate varies more than that, or if the file cannot be read.
    """
    try:
        with Video(path) as video:
            shown = (packet for packet in video.from_start() if not packet.is_discard)
            stamps = (packet.pts if video.has_display_times else packet.dts for packet in shown)
            ticks = sorted(stamp for stamp in stamps if stamp is not None)
            seconds = [(tick - ticks[0]) * float(video.time_base) for tick in ticks]
            # A short last frame skews the average, so the nominal rate is tried first.
            rates = [float(video.stream.guessed_rate or video.frame_rate), float(video.frame_rate)]
    except MediaError:
        return None
    for rate in rates:
        if all(abs(time * rate - number) < 0.5 for number, time in enumerate(seconds)):
            return rate
    return None


def _is_image(video: Video) -> bool:
    format_name = video.container.format.name
    if format_name in ANIMATION_FORMATS:
        first_two_packets = list(islice(video.from_start(), 2))
        return len(first_two_packets) == 1
    return format_name in IMAGE_FORMATS
