"""Decode a video or an image into numpy arrays for a model: a few RGB frames, or the audio."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from av import AudioFrame, VideoFrame
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from vidi_tools.media.audio import resample
from vidi_tools.media.errors import damaged_error
from vidi_tools.media.picture import ClipFormat, FrameConverter
from vidi_tools.media.probe import probe
from vidi_tools.media.reader import StreamReader
from vidi_tools.media.video import Video

_MIN_SEEK_SECONDS = 5  # Across a shorter gap, decoding on is cheaper than a seek.


class SampledFrames(NamedTuple):
    """A file's duration in seconds, and some of its frames as (height, width, 3) RGB bytes."""

    duration: float
    pictures: list[NDArray[Any]]


def sample_frames(path: Path, count: Callable[[float], int], side: int) -> SampledFrames:
    """Divide a video into `count(duration)` equal stretches, and return the middle frame of each.

    Each picture is upright, and its shorter side is `side` pixels. An image gives one picture.
    """
    media = probe(path)
    stretches = 1 if media.is_image else count(media.duration)
    times = [(number + 0.5) * media.duration / stretches for number in range(stretches)]
    return SampledFrames(media.duration, list(frames_at(path, times, side)))


def frames_at(path: Path, times: Sequence[float], side: int) -> Iterator[NDArray[Any]]:
    """Yield the frame that is on screen at each of `times`, which are rising source times.

    Each is upright (height, width, 3) RGB bytes, and its shorter side is `side` pixels. All have
    the size of the first, so a picture of another shape gets black bars.
    """
    maker = PictureMaker(side)
    with Video(path) as video:
        timestamps = [video.first_pts + int(Fraction(time) / video.time_base) for time in times]
        yield from map(maker.picture_of, _frames_on_screen(video, timestamps))


class PictureMaker:
    """Turns the decoded frames of one video into pictures, as `frames_at` gives them."""

    def __init__(self, side: int) -> None:
        self._side = side
        self._converter = FrameConverter()
        self._scaler = VideoReformatter()
        self._first_format: ClipFormat | None = None

    def picture_of(self, frame: VideoFrame) -> NDArray[Any]:
        clip_format = ClipFormat.of(frame)
        self._first_format = self._first_format or clip_format
        size = self._first_format.size
        if clip_format.size != size:  # The first picture may be too small to pass through.
            clip_format = clip_format._replace(size=size.scaled(Fraction(self._side, min(size))))
        scale = self._side / min(size)
        scaled = self._scaler.reformat(
            self._converter.convert(frame, clip_format),
            width=round(size.width * scale),
            height=round(size.height * scale),
            format="rgb24",
            interpolation="BICUBIC",
            threads=1,
        )
        return scaled.to_ndarray()


def _frames_on_screen(video: Video, timestamps: Sequence[int]) -> Iterator[VideoFrame]:
    """Yield the last frame that is displayed at or before each of the rising `timestamps`."""
    frames: Iterator[VideoFrame] = iter(())
    on_screen = video.first_frame
    upcoming = None
    position = None  # The timestamp up to which `frames` has been read.
    for timestamp in timestamps:
        is_far_ahead = (
            position is None or (timestamp - position) * video.time_base > _MIN_SEEK_SECONDS
        )
        if is_far_ahead and timestamp > video.first_pts:
            frames = video.frames_around(timestamp, end=timestamps[-1] + 1)
            upcoming = next(frames, None)
            position = timestamp
        while upcoming is not None and (upcoming.pts or 0) <= timestamp:
            on_screen = upcoming
            upcoming = next(frames, None)
            position = timestamp
        if on_screen.is_corrupt:
            raise damaged_error(video.path)
        yield on_screen


def read_audio(path: Path, rate: int, seconds: float) -> NDArray[Any]:
    """Return about the first `seconds` of a video's audio, as mono float32 samples at `rate` Hz.

    The array is empty if the video has no audio.
    """
    chunks: list[NDArray[Any]] = [np.zeros(0, np.float32)]
    if probe(path).has_audio:
        sample_count = 0
        with StreamReader(path, "audio") as audio:
            for frame in _decode_to_mono(audio, rate):
                chunks.append(frame.to_ndarray()[0])
                sample_count += frame.samples
                if sample_count >= rate * seconds:
                    break
    return np.concatenate(chunks)


def _decode_to_mono(audio: StreamReader, rate: int) -> Iterator[AudioFrame]:
    frames = (frame for packet in audio.from_start() for frame in audio.decoder.decode(packet))
    return resample(frames, "flt", "mono", rate)
