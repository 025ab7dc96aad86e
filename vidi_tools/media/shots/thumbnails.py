"""Decode every frame of a video into a thumbnail that is small enough to compare quickly."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any, NamedTuple, override

from av import VideoFrame
from av.video.reformatter import ColorRange, VideoReformatter
from numpy.typing import NDArray

from vidi_tools.media.errors import damaged_error
from vidi_tools.media.picture import ClipFormat, FrameConverter, is_hdr
from vidi_tools.media.video import Video

WIDTH = 48
HEIGHT = 27
BLACK_LEVEL = 16
WHITE_LEVEL = 235

_MIN_DRAFT_SIDE = 480  # In pixels.


class Thumbnail(NamedTuple):
    """A shrunk frame, with its source times floored to the millisecond."""

    start_ms: int
    end_ms: int  # When the frame would end if it were the last.
    pixels: NDArray[Any]  # Y, U and V levels, as (3, HEIGHT, WIDTH) bytes.


class DraftVideo(Video):
    """A video that, if it is large, is decoded without the filter that smooths its blocks' seams.

    That saves time, and the seams are far smaller than a pixel of the thumbnail.
    """

    @override
    def _open(self) -> None:
        super()._open()
        if min(self.decoder.width, self.decoder.height) >= _MIN_DRAFT_SIDE:
            self.decoder.options = {**self.decoder.options, "skip_loop_filter": "all"}


def read_thumbnails(
    video: Video, frames: Iterable[VideoFrame], strict: bool
) -> Iterator[Thumbnail]:
    """Yield a thumbnail of each frame. With `strict`, raise MediaError at a corrupt frame."""
    scaler = VideoReformatter()
    converter = FrameConverter()
    # Integers keep the times exact, and are much quicker than a Fraction for every frame.
    ms_numerator, ms_denominator = (video.time_base * 1000).as_integer_ratio()
    for frame in frames:
        if frame.is_corrupt and strict:
            raise damaged_error(video.path)
        assert frame.pts is not None
        start_ticks = frame.pts - video.first_pts
        if start_ticks < 0:
            continue
        end_ticks = video.end_time(frame) - video.first_pts
        picture = frame
        if is_hdr(frame):  # Tone mapping is slow, so it is done at a small size.
            full = ClipFormat.of(frame)
            small = full.size.scaled(Fraction(2 * WIDTH, max(full.size)))
            picture = converter.convert(frame, full._replace(size=small))
        shrunk = scaler.reformat(
            picture,
            width=WIDTH,
            height=HEIGHT,
            format="yuv444p",
            interpolation="AREA",
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
        yield Thumbnail(
            start_ms=start_ticks * ms_numerator // ms_denominator,
            end_ms=end_ticks * ms_numerator // ms_denominator,
            pixels=shrunk.to_ndarray(),
        )
