"""Lay one film over another: find the zoom, shift and mirror, and read both on one grid."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

import cv2
import numpy as np

from vidi_tools.dedup.borders import Array

_ZOOMS = 0.91 ** np.arange(9)  # how much of the larger picture the smaller one shows
_MIDDLE = 0.14, 0.79  # of the height: below logos and above tickers
_GRID_POINTS = 36 * 16
_FINE, _COARSE, _NEARBY = 0.6, 1.8, 3.0  # blurs, in steps of the grid
_CONTRAST = 1.5  # levels; a fainter edge counts for less


@dataclass(frozen=True)
class Overlay:
    """Where a point of `a` is in `b`: `zoom * point + shift`, as (y, x) in shares of a side."""

    zoom: tuple[float, float] = (1, 1)
    shift: tuple[float, float] = (0, 0)

    @property
    def inverse(self) -> Self:
        """From `b` to `a`."""
        (zy, zx), (y, x) = self.zoom, self.shift
        return type(self)((1 / zy, 1 / zx), (-y / zy, -x / zx))

    @cached_property
    def common(self) -> Array:
        """The part of `a` that both show: the first and last y, then x."""
        limits = np.array([_MIDDLE, (0.02, 0.98)])
        theirs = np.sort((limits - np.array(self.shift)[:, None]) / np.array(self.zoom)[:, None])
        return np.column_stack([np.maximum(limits, theirs)[:, 0], np.minimum(limits, theirs)[:, 1]])

    @property
    def is_ample(self) -> bool:
        """Whether they have enough in common to go by."""
        sides = np.diff(self.common)[:, 0]
        return bool(sides.min() > 0.15 and sides.prod() * max(abs(np.prod(self.zoom)), 1) > 0.25)

    def edges(self, a: Array, b: Array) -> tuple[Array, Array]:
        """The edges of both films' frames, over what they have in common."""
        height, width = np.diff(self.common)[:, 0] * a.shape[1:]
        rows = int(np.clip(round((_GRID_POINTS * height / width) ** 0.5), 8, 48))
        grid = rows, _GRID_POINTS // rows
        in_b = self.common * np.array(self.zoom)[:, None] + np.array(self.shift)[:, None]
        return _edges(a, self.common, grid), _edges(b, in_b, grid)

    def refined(self, a: Array, b: Array) -> Self:
        """One Lucas-Kanade step, on frames that are paired in time."""
        first, second = self.edges(a, b)
        down, across = np.gradient(first + second, axis=(1, 2))
        y, x = (np.linspace(-1, 1, side, dtype=np.float32) for side in first.shape[1:])
        slopes = np.stack([down, across, down * y[:, None], across * x]).reshape(4, -1) / 2
        normal = slopes @ slopes.T
        steps = np.linalg.solve(
            normal + np.eye(4) * (0.02 * np.trace(normal) + 1e-6), slopes @ (first - second).ravel()
        )
        sides, middle = np.diff(self.common)[:, 0], self.common.mean(1)
        move, stretch = 1.5 * steps.reshape(2, 2) * sides / first.shape[1:]
        zoom = np.array(self.zoom) * (1 + 2 * stretch / sides)
        shift = np.array(self.zoom) * (middle + move) + self.shift - zoom * middle
        return type(self)(tuple(zoom), tuple(shift))


WHOLE = Overlay(), Overlay((1, -1), (0, 1))  # plain, and mirrored


def _edges(frames: Array, box: Array, grid: tuple[int, int]) -> Array:
    """Each frame's detail on a grid, divided by the contrast nearby so that grading drops out."""
    (fine_y, coarse_y), (fine_x, coarse_x) = map(
        _samplers, box, grid, frames.shape[1:], strict=True
    )
    pixels = frames.astype(np.float32)
    detail = fine_y @ pixels @ fine_x.T - coarse_y @ pixels @ coarse_x.T
    nearby = _blur(grid[0]) @ np.abs(detail) @ _blur(grid[1]).T
    return np.asarray(detail / (nearby + _CONTRAST))


def _samplers(ends: Array, steps: int, size: int) -> Array:
    """Matrices that blur a line of pixels, finely and coarsely, and read it at even steps."""
    places = ((np.arange(size) + 0.5) / size - ends[0]) / (ends[1] - ends[0]) * steps
    distance = places - np.arange(0.5, steps)[:, None]
    weights = np.exp(-0.5 * (distance / np.array([_FINE, _COARSE])[:, None, None]) ** 2) + 1e-12
    # What only one film shows must not be blurred in.
    pixel = abs(places[1] - places[0])
    weights *= np.clip(np.minimum(places, steps - places) / pixel + 0.5, 0, 1)
    return np.asarray(weights / weights.sum(-1, keepdims=True), np.float32)


@lru_cache
def _blur(steps: int) -> Array:
    weights = np.exp(-0.5 * (np.subtract.outer(np.arange(steps), np.arange(steps)) / _NEARBY) ** 2)
    return np.asarray(weights / weights.sum(-1, keepdims=True), np.float32)


def search(part: Array, whole: Array) -> tuple[float, Overlay, int]:
    """How well a picture fits within any of some frames; where; and in which."""
    count, height, width = whole.shape
    # One tall picture of all the frames takes one call.
    tall = np.concatenate([_sketch(frame) for frame in whole])
    fits = min(height / part.shape[0], width / part.shape[1])
    best = 0.0, WHOLE[0], 0
    for zoom in _ZOOMS * fits:
        rows, columns = (max(round(side * zoom), 8) for side in part.shape)
        sketch = _sketch(cv2.resize(part, (columns, rows), interpolation=cv2.INTER_LINEAR))
        top, bottom, left = round(rows * _MIDDLE[0]), round(rows * _MIDDLE[1]), columns // 8
        middle = sketch[top:bottom, left : columns - left]
        for sign in 1, -1:
            scores = cv2.matchTemplate(tall, middle[:, ::sign], cv2.TM_CCORR_NORMED)
            _, score, _, (x, y) = cv2.minMaxLoc(scores)
            # A small part fits somewhere by chance more easily.
            if (score := score * (0.6 + 0.4 * zoom / fits)) > best[0]:
                frame = min((y + (bottom - top) // 2) // height, count - 1)
                shift = (
                    (y - frame * height - top) / height,
                    (x - left + (sign < 0) * columns) / width,
                )
                best = score, Overlay((rows / height, sign * columns / width), shift), frame
    return best


def _sketch(picture: Array) -> Array:
    pixels = picture.astype(np.float32)
    detail = cv2.GaussianBlur(pixels, (5, 5), 1) - cv2.blur(pixels, (7, 7))
    return np.asarray(detail / (cv2.blur(np.abs(detail), (11, 11)) + _CONTRAST))
