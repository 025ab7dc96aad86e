"""A few frames of a video or an image, as upright RGB pictures; and its sound."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from av import AudioResampler, VideoFrame
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from vidi_tools.media.picture import normalise_frames
from vidi_tools.media.probe import probe
from vidi_tools.media.reader import Reader, damaged_error
from vidi_tools.media.video import Video

_WORTH_A_SEEK = 5  # seconds


def sample_frames(
    path: Path, count: Callable[[float], int], side: int
) -> tuple[float, list[NDArray[Any]]]:
    """The duration, and the middle frame of each of `count(duration)` equal stretches.

    The shorter side of each picture is `side`. An image gives one picture.
    """
    media = probe(path)
    number = 1 if media.is_image else count(media.duration)
    times = [(place + 0.5) * media.duration / number for place in range(number)]
    return media.duration, list(frames_at(path, times, side))


def frames_at(path: Path, times: Sequence[float], side: int) -> Iterator[NDArray[Any]]:
    """The frame that is on screen at each of some rising times."""
    scaler = VideoReformatter()
    with Video(path) as video:
        ticks = [video.origin + int(Fraction(time) / video.tick) for time in times]
        for frame in normalise_frames(video, _on_screen(video, ticks)):
            scale = side / min(frame.width, frame.height)
            width, height = round(frame.width * scale), round(frame.height * scale)
            small = scaler.reformat(
                frame, width, height, "rgb24", interpolation="BICUBIC", threads=1
            )
            yield small.to_ndarray()


def _on_screen(video: Video, ticks: Sequence[int]) -> Iterator[VideoFrame]:
    frames: Iterator[VideoFrame] = iter(())
    shown, upcoming, reached = video.first_frame, None, None
    for tick in ticks:
        if tick > video.origin and (
            reached is None or (tick - reached) * video.tick > _WORTH_A_SEEK
        ):
            frames, reached = video.frames_around(tick - 2 * video.usual_gap, ticks[-1] + 1), tick
            upcoming = next(frames, None)
        while upcoming is not None and (upcoming.pts or 0) <= tick:
            shown, upcoming, reached = upcoming, next(frames, None), tick
        if shown.is_corrupt:
            raise damaged_error(video.path)
        yield shown


def read_audio(path: Path, rate: int, seconds: float) -> NDArray[Any]:
    """A file's first seconds of sound, as one channel. Empty if it has none."""
    parts, resampler = [np.zeros(0, np.float32)], AudioResampler("flt", "mono", rate)
    if probe(path).has_audio:
        with Reader(path, "audio") as sound:
            frames = (
                frame for packet in sound.from_start() for frame in sound.decoder.decode(packet)
            )
            count = 0
            for frame in chain.from_iterable(map(resampler.resample, frames)):
                parts.append(frame.to_ndarray()[0])
                if (count := count + frame.samples) >= rate * seconds:
                    break
    return np.concatenate(parts)
