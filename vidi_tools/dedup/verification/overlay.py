"""Lay the thumbnails of one clip over another's: find the zoom, shift and mirror between them.

Throughout, `a` and `b` are the two clips' thumbnails, and a position is (y, x) in shares of the
picture's height and width.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple, Self

import cv2
import numpy as np

from vidi_tools.dedup.arrays import Array

_COMPARED_ROWS = 0.14, 0.79  # below logos and above tickers
_COMPARED_COLUMNS = 0.02, 0.98
_MIN_SHARED_SIDE = 0.15
_MIN_SHARED_AREA = 0.25
_GRID_POINTS = 36 * 16
_FINE_BLUR, _COARSE_BLUR, _CONTRAST_BLUR = 0.6, 1.8, 3.0  # standard deviations, in grid steps
_FAINT_CONTRAST = 1.5  # grey levels; an edge below this counts for less
_ZOOMS = 0.91 ** np.arange(9)  # how much of the larger picture a crop may show


class Region(NamedTuple):
    """A rectangle of a picture, and the grid of points at which it is sampled."""

    box: Array  # ((top, bottom), (left, right)); a mirror has the right before the left
    grid: tuple[int, int]  # rows and columns


@dataclass(frozen=True)
class Overlay:
    """A position in `a` is at `zoom * position + shift` in `b`. A negative zoom is a mirror."""

    zoom: tuple[float, float] = (1, 1)
    shift: tuple[float, float] = (0, 0)

    @property
    def inverse(self) -> Self:
        """The overlay from `b` to `a`."""
        zoom_y, zoom_x = self.zoom
        shift_y, shift_x = self.shift
        return type(self)((1 / zoom_y, 1 / zoom_x), (-shift_y / zoom_y, -shift_x / zoom_x))

    @property
    def overlaps_enough(self) -> bool:
        """Whether the two pictures share enough to be judged by."""
        height, width = self._shared_size
        area_in_larger = height * width * max(abs(self.zoom[0] * self.zoom[1]), 1)
        return bool(min(height, width) > _MIN_SHARED_SIDE and area_in_larger > _MIN_SHARED_AREA)

    def regions(self, a: Array) -> tuple[Region, Region]:
        """Return what the two clips share, in `a` and in `b`, with one grid over both."""
        height, width = self._shared_size * a.shape[1:]
        rows = min(max(round((_GRID_POINTS * height / width) ** 0.5), 8), 48)
        grid = rows, _GRID_POINTS // rows
        shared_in_b = self._shared * np.array(self.zoom)[:, None] + np.array(self.shift)[:, None]
        return Region(self._shared, grid), Region(shared_in_b, grid)

    def shared_edges(self, a: Array, b: Array) -> tuple[Array, Array]:
        """Return the edge maps of each frame of `a` and of `b`, over what they share."""
        region_a, region_b = self.regions(a)
        return edge_maps(a, region_a), edge_maps(b, region_b)

    def refined(self, a: Array, b: Array) -> Self:
        """Return the overlay after one Lucas-Kanade step, given frames that are paired in time."""
        edges_a, edges_b = self.shared_edges(a, b)
        grid = edges_a.shape[1:]
        down, across = np.gradient(edges_a + edges_b, axis=(1, 2))
        y = np.linspace(-1, 1, grid[0], dtype=np.float32)[:, None]
        x = np.linspace(-1, 1, grid[1], dtype=np.float32)
        # How the edges change with a move down, a move across, and a stretch along each.
        jacobian: Array = np.stack([down, across, down * y, across * x]).reshape(4, -1) / 2
        hessian: Array = jacobian @ jacobian.T
        damping: Array = np.eye(4) * (0.02 * float(hessian.trace()) + 1e-6)
        error = (edges_a - edges_b).ravel()
        steps: Array = np.linalg.solve(hessian + damping, jacobian @ error)
        # The damped step falls short, so it is lengthened by half.
        move, stretch = 1.5 * steps.reshape(2, 2) * self._shared_size / grid
        centre = self._shared.mean(1)
        old_zoom: Array = np.array(self.zoom)
        zoom = old_zoom * (1 + 2 * stretch / self._shared_size)
        shift = old_zoom * (centre + move) + self.shift - zoom * centre
        return type(self)(tuple(zoom), tuple(shift))

    @cached_property
    def _shared(self) -> Array:
        """The part of `a` that both clips show, as ((top, bottom), (left, right))."""
        own: Array = np.array([_COMPARED_ROWS, _COMPARED_COLUMNS])
        of_b: Array = (own - np.array(self.shift)[:, None]) / np.array(self.zoom)[:, None]
        starts = np.maximum(own[:, 0], of_b.min(1))
        ends = np.minimum(own[:, 1], of_b.max(1))
        return np.column_stack([starts, ends])

    @property
    def _shared_size(self) -> Array:
        return np.asarray(self._shared[:, 1] - self._shared[:, 0])


IDENTITY = Overlay()
MIRROR = Overlay((1, -1), (0, 1))


class TemplateMatch(NamedTuple):
    """Where one picture fits best within another."""

    score: float  # a correlation, up to 1
    overlay: Overlay


def match_template(part: Array, wholes: Array) -> TemplateMatch:
    """Return the best fit of one thumbnail, at any zoom and mirrored or not, in any of several."""
    count, height, width = wholes.shape
    # Stacked into one tall picture, all the frames take one call.
    stacked = np.concatenate([_local_detail(frame) for frame in wholes])
    full_scale = min(height / part.shape[0], width / part.shape[1])
    best = TemplateMatch(0.0, IDENTITY)
    for zoom in _ZOOMS.tolist():
        rows, columns = (max(round(side * zoom * full_scale), 8) for side in part.shape)
        scaled = cv2.resize(part, (columns, rows), interpolation=cv2.INTER_LINEAR)
        top, bottom = (round(rows * share) for share in _COMPARED_ROWS)
        left = columns // 8
        template = _local_detail(scaled)[top:bottom, left : columns - left]
        for direction in 1, -1:
            scores = cv2.matchTemplate(stacked, template[:, ::direction], cv2.TM_CCORR_NORMED)
            _, score, _, (x, y) = cv2.minMaxLoc(scores)
            score *= 0.6 + 0.4 * zoom  # A small part fits somewhere by chance more easily.
            if score > best.score:
                frame = min((y + (bottom - top) // 2) // height, count - 1)
                origin_x = x - left + (columns if direction < 0 else 0)
                shift = (y - frame * height - top) / height, origin_x / width
                scale = rows / height, direction * columns / width
                best = TemplateMatch(score, Overlay(scale, shift))
    return best


def _local_detail(picture: Array) -> Array:
    """Return one picture's detail divided by the contrast nearby, on its own pixels."""
    pixels = picture.astype(np.float32)
    detail: Array = cv2.GaussianBlur(pixels, (5, 5), 1) - cv2.blur(pixels, (7, 7))
    contrast: Array = cv2.blur(np.abs(detail), (11, 11))
    return np.asarray(detail / (contrast + _FAINT_CONTRAST))


def edge_maps(frames: Array, region: Region) -> Array:
    """Return each frame's detail within a region, as (frames, *grid).

    The detail is a difference of Gaussians. It is divided by the contrast nearby, so that a change
    of brightness or contrast drops out.
    """
    box, grid = region
    fine_y, coarse_y = _resamplers(box[0], grid[0], frames.shape[1])
    fine_x, coarse_x = _resamplers(box[1], grid[1], frames.shape[2])
    pixels = frames.astype(np.float32)
    detail: Array = fine_y @ pixels @ fine_x.T - coarse_y @ pixels @ coarse_x.T
    magnitude: Array = np.abs(detail)
    contrast: Array = _blur_matrix(grid[0]) @ magnitude @ _blur_matrix(grid[1]).T
    return np.asarray(detail / (contrast + _FAINT_CONTRAST))


def _resamplers(ends: Array, steps: int, size: int) -> Array:
    """Return a fine and a coarse matrix, each (steps, size), that blur a line and sample it.

    The samples lie evenly between `ends`, which are shares of the line's `size` pixels.
    """
    pixel_centres: Array = (np.arange(size) + 0.5) / size
    in_steps: Array = (pixel_centres - ends[0]) / (ends[1] - ends[0]) * steps
    distance: Array = in_steps - np.arange(0.5, steps)[:, None]
    widths: Array = np.array([_FINE_BLUR, _COARSE_BLUR])[:, None, None]
    weights: Array = np.exp(-0.5 * (distance / widths) ** 2) + 1e-12
    # What lies beyond the ends is in one clip only, and must not be blurred in.
    pixel_width = abs(in_steps[1] - in_steps[0])
    depth_inside: Array = np.minimum(in_steps, steps - in_steps) / pixel_width
    weights *= (depth_inside + 0.5).clip(0, 1)
    return np.asarray(weights / weights.sum(-1, keepdims=True), np.float32)


@lru_cache
def _blur_matrix(steps: int) -> Array:
    distance: Array = np.subtract.outer(np.arange(steps), np.arange(steps))
    weights: Array = np.exp(-0.5 * (distance / _CONTRAST_BLUR) ** 2)
    return np.asarray(weights / weights.sum(-1, keepdims=True), np.float32)
