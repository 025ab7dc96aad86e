"""Decode a clip into small grey frames at a fixed rate, whatever its own size and rate."""

from collections.abc import Iterator
from itertools import groupby, islice
from typing import NamedTuple

import cv2
import numpy as np
from av import VideoFrame

from vidi_tools.dedup.arrays import Array, resize
from vidi_tools.media.picture import normalise_frames
from vidi_tools.media.video import Video

FRAME_RATE = 5  # sampled frames a second
# A long clip is cut into overlapping segments, so that no step's cost grows with its length.
SEGMENT_FRAMES = 64 * FRAME_RATE
OVERLAP_FRAMES = 2 * FRAME_RATE
SEGMENT_STRIDE = SEGMENT_FRAMES - OVERLAP_FRAMES
KEY_FRAME_PHASE = FRAME_RATE // 2  # Of each second's frames, this one may become a key frame.
_SMALL_SIDE = 256  # pixels on the longer side
_STILL_SIDE = 640


class Sample(NamedTuple):
    """One moment of a clip."""

    small: Array  # float32, blurred over time
    still: Array  # uint8, larger and sharp: the latest frame that may become a key frame


def sample_segments(video: Video) -> Iterator[list[Sample]]:
    """Yield the samples of each segment of a video, `FRAME_RATE` of them a second."""
    samples = _halve_rate(_sample_at_double_rate(video))
    segment = list(islice(samples, SEGMENT_FRAMES))
    yield segment
    while more := list(islice(samples, SEGMENT_STRIDE)):
        segment = segment[-OVERLAP_FRAMES:] + more
        yield segment


def _sample_at_double_rate(video: Video) -> Iterator[Sample]:
    """Yield the mean frame of each tenth of a second. A tenth with no frame repeats the last."""
    tenths_per_tick = float(video.time_base * 2 * FRAME_RATE)

    def tenth_of(frame: VideoFrame) -> int:
        return int(((frame.pts or 0) - video.first_pts) * tenths_per_tick + 1e-6)

    sample = None
    next_tenth = next_still = 0
    frames = normalise_frames(video.decode(video.from_start()))
    for tenth, members in groupby(frames, tenth_of):
        if sample:
            yield from [sample] * (tenth - next_tenth)
        pictures = [_luma(frame) for frame in members]
        if sample and tenth < next_still:
            still = sample.still
        else:
            still = resize(pictures[0], _fit_within(pictures[0], _STILL_SIDE, enlarge=False))
            seconds_passed = (tenth - 2 * KEY_FRAME_PHASE) // (2 * FRAME_RATE) + 1
            next_still = 2 * (seconds_passed * FRAME_RATE + KEY_FRAME_PHASE)
        sample = Sample(_shrink_mean(pictures), still)
        next_tenth = tenth + 1
        yield sample


def _halve_rate(samples: Iterator[Sample]) -> Iterator[Sample]:
    """Yield every other sample, blurred with its neighbours.

    A copy's frames fall at other moments than the original's, and the blur hides that.
    """
    before = None
    for middle in samples:
        after = next(samples, middle)
        neighbours = after.small + (before or middle).small
        yield Sample(cv2.addWeighted(middle.small, 0.5, neighbours, 0.25, 0), middle.still)
        before = after


def _luma(frame: VideoFrame) -> Array:
    """Return the grey plane of a YUV frame, without copying it."""
    plane = frame.planes[0]
    rows = np.frombuffer(plane, np.uint8).reshape(plane.height, -1)
    return rows[:, : plane.width]


def _shrink_mean(pictures: list[Array]) -> Array:
    """Return the mean of some pictures as float32, with `_SMALL_SIDE` pixels on its longer side."""
    width, height = _fit_within(pictures[0], _SMALL_SIDE, enlarge=True)
    total = np.zeros((height, width), np.float32)
    for picture in pictures:
        # Two quick steps come close to one slow area average.
        doubled = cv2.resize(picture, (2 * width, 2 * height), interpolation=cv2.INTER_LINEAR)
        cv2.accumulate(cv2.resize(doubled, (width, height), interpolation=cv2.INTER_AREA), total)
    total /= len(pictures)
    return total


def _fit_within(picture: Array, side: int, enlarge: bool) -> tuple[int, int]:
    """Return the width and height at which a picture's longer side is `side` pixels."""
    height, width = picture.shape
    scale = side / max(height, width)
    if not enlarge:
        scale = min(scale, 1)
    return max(round(width * scale), 1), max(round(height * scale), 1)
