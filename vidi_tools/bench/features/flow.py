"""Describe how things move in a clip, by a few statistics of optical flow.

The camera's own motion is removed. No statistic depends on where in the picture a thing is, on its
heading or on its looks, so they carry over from one camera to another.
"""

import math
from collections.abc import Sequence
from itertools import batched, pairwise
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from vidi_tools.bench.arrays import Array
from vidi_tools.media.frames import frames_at
from vidi_tools.media.probe import probe

VERSION = 1  # of the statistics; see `corpus.local.cache`
STATISTICS = (
    "camera speed",
    "moving area",
    "speed",
    "peak speed",
    "acceleration",
    "peak acceleration",
    "deformation",
    "unexplained change",
    "turning",
    "local disorder",
    "global disorder",
)
_SHORTER_SIDE_PIXELS = 160
_FPS = 10
_BURST_SECONDS = 2
_MAX_BURSTS = 3
_CAMERA_SAMPLE_STEP = 8  # Every eighth row and column of the flow estimates the camera's motion.
_CAMERA_TOLERANCE_PIXELS = 0.5
_CHANGE_WINDOW = (5, 5)
_MIN_CHANGE = 5  # in grey levels; less is taken for noise
_NEIGHBOURHOOD = (21, 21)
_PEAK_PERCENTILE = 95
_FLOOR = 0.01  # added before a logarithm or a division, so that a still clip has finite values


class _Step(NamedTuple):
    """The motion from one frame to the next. Vectors are x and y, in pixels."""

    targets: Array  # where each pixel goes, as (height, width, 2)
    velocity: Array  # the same less the camera's motion, as a shift; 0 where nothing changes
    camera_speed: float
    is_moving: Array  # (height, width)
    unexplained: Array  # the share of each pixel's change that remains after following the flow


def flow_statistics(path: Path) -> Array:
    """Return the `STATISTICS` of each moment in up to three bursts of 2 s, spread over a clip.

    The shape is (moments, statistics). An image has no moments.
    """
    rows = []
    bursts = _burst_times(path)
    if bursts:
        frames = frames_at(path, [time for burst in bursts for time in burst], _SHORTER_SIDE_PIXELS)
        greys = (cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in frames)
        for burst in batched(greys, len(bursts[0]), strict=True):
            rows += [_describe(step, following) for step, following in pairwise(_steps(burst))]
    return np.array(rows, np.float32).reshape(-1, len(STATISTICS))


def summarise(moments: Array) -> Array:
    """Return each statistic's mean and deviation over a clip's moments, or zeros for no moments."""
    if len(moments) == 0:
        return np.zeros(2 * len(STATISTICS), np.float32)
    return np.hstack([moments.mean(axis=0), moments.std(axis=0)])


def _burst_times(path: Path) -> list[list[float]]:
    """Return the times of each burst's frames. Bursts are of one length, and do not overlap."""
    media = probe(path)
    if media.is_image:
        return []
    count = min(max(int(media.duration / _BURST_SECONDS), 1), _MAX_BURSTS)
    stretch = media.duration / count
    seconds = min(stretch, _BURST_SECONDS)
    starts = [number * stretch + (stretch - seconds) / 2 for number in range(count)]
    frame_count = math.ceil(seconds * _FPS)
    return [[start + number / _FPS for number in range(frame_count)] for start in starts]


def _steps(greys: Sequence[Array]) -> list[_Step]:
    """Return the motion between each two successive frames that differ.

    Slow cameras repeat frames, which would look as if everything stopped and started again.
    """
    optical_flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    steps = []
    last = 0
    for current in range(1, len(greys)):
        if _change(greys[last], greys[current]).max() > _MIN_CHANGE:
            flow = optical_flow.calc(greys[last], greys[current], None)  # type: ignore[call-overload]
            steps.append(_step(greys[last], greys[current], flow, intervals=current - last))
            last = current
    return steps


def _step(grey: Array, next_grey: Array, flow: Array, intervals: int) -> _Step:
    """Split the flow between two frames into the motion of the camera and that of things."""
    height, width = grey.shape
    pixels = np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)
    targets = pixels + flow
    camera_targets = _camera_targets(pixels, targets)
    change = _change(grey, _look_up(next_grey, camera_targets))
    is_moving = change > _MIN_CHANGE
    return _Step(
        targets=targets,
        velocity=np.where(is_moving[..., None], targets - camera_targets, 0) / intervals,
        camera_speed=float(_length(camera_targets - pixels).mean()) / intervals,
        is_moving=is_moving,
        unexplained=_change(grey, _look_up(next_grey, targets)) / np.maximum(change, _MIN_CHANGE),
    )


def _camera_targets(pixels: Array, targets: Array) -> Array:
    """Return where each pixel would go by the pan, zoom and roll that most of them share."""
    grid = np.s_[::_CAMERA_SAMPLE_STEP, ::_CAMERA_SAMPLE_STEP]
    matrix, _ = cv2.estimateAffinePartial2D(
        pixels[grid].reshape(-1, 2),
        targets[grid].reshape(-1, 2),
        ransacReprojThreshold=_CAMERA_TOLERANCE_PIXELS,
    )
    return pixels if matrix is None else cv2.transform(pixels, matrix)


def _describe(step: _Step, following: _Step) -> list[float]:
    """Return the `STATISTICS` of the pixels that move. Those with a unit are logarithms."""
    moving = step.is_moving
    if not moving.any():
        return _row([step.camera_speed], [])
    velocity = step.velocity[moving]
    next_velocity = _look_up(following.velocity, step.targets)[moving]
    speeds = _length(step.velocity)
    speed = speeds[moving]
    acceleration = _length(next_velocity - velocity)
    gradients = np.concatenate(np.gradient(step.velocity, axis=(0, 1)), axis=2)
    magnitudes = [
        step.camera_speed,
        100 * moving.mean(),
        speed.mean(),
        np.percentile(speed, _PEAK_PERCENTILE),
        acceleration.mean(),
        np.percentile(acceleration, _PEAK_PERCENTILE),
        _length(gradients[moving]).mean(),
    ]
    local_velocity = cv2.blur(step.velocity, _NEIGHBOURHOOD)[moving]
    local_speed = cv2.blur(speeds, _NEIGHBOURHOOD)[moving]
    shares = [
        step.unexplained[moving].mean(),
        _cancelled(velocity + next_velocity, speed + _length(next_velocity)),
        _cancelled(local_velocity, local_speed),
        _cancelled(velocity.mean(axis=0), speed.mean()),
    ]
    return _row(magnitudes, shares)


def _row(magnitudes: Sequence[float], shares: Sequence[float]) -> list[float]:
    """Return the logarithms of the magnitudes and then the shares, with zeros for what is left."""
    values = [*(math.log1p(magnitude / _FLOOR) for magnitude in magnitudes), *shares]
    return values + [0.0] * (len(STATISTICS) - len(values))


def _cancelled(vector_sums: Array, length_sums: Array) -> float:
    """Return the share of some vectors' length that is lost in their sums: 0 if they agree."""
    total = length_sums.mean()
    return float((total - _length(vector_sums).mean()) / (total + _FLOOR))


def _change(grey: Array, other: Array) -> Array:
    """Return the mean difference of two frames around each pixel, in grey levels."""
    return cv2.blur(cv2.absdiff(grey, other).astype(np.float32), _CHANGE_WINDOW)


def _look_up(picture: Array, positions: Array) -> Array:
    """Return a picture's value at each of `positions`, which is (height, width, 2)."""
    x, y = cv2.split(positions)
    return cv2.remap(picture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _length(vectors: Array) -> Array:
    return np.asarray(np.sqrt(np.einsum("...i,...i", vectors, vectors)))
