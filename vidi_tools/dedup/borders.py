"""Find the footage itself inside bars, or inside a blurred frame."""

from itertools import product
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Box = tuple[slice, slice]

_SMALLEST = 0.22  # the share of a side that the footage fills, at least
_BLACK = 19
_SOFT = 0.9  # levels of fine detail
_EDGE_SHARE = 0.25  # of a side along which an inset's edge must show


def content_box(frames: Array) -> Box:
    """The rows and columns of grey frames that hold the footage."""
    sample = frames[:: max(len(frames) // 12, 1)].astype(np.float32)
    top, left = 0, 0
    # Footage in a frame may have had bars before, and may have been given more since.
    for step in _inside_bars, _inset, _inside_bars:
        rows, columns = step(sample)
        sample = sample[:, rows, columns]
        top, left = top + rows.start, left + columns.start
    return slice(top, top + sample.shape[1]), slice(left, left + sample.shape[2])


def _inside_bars(frames: Array) -> Box:
    """Black bars on opposite sides. Those of another colour are found as an inset's frame."""

    def inner(lines: Array) -> slice:
        size = lines.shape[1]
        busy = np.flatnonzero((lines.max(0) > _BLACK).mean(1) > 0.03)
        if not busy.size:
            return slice(0, size)
        margins = int(busy[0]), size - 1 - int(busy[-1])
        # Where one side seems wider, that is a dark part of the footage.
        bar = min(margins) + bool(min(margins))
        return slice(bar, size - bar) if size - 2 * bar >= _SMALLEST * size else slice(0, size)

    columns = inner(frames.transpose(0, 2, 1))
    return inner(frames[:, :, columns]), columns


def _inset(frames: Array) -> Box:
    """The box with straight, lasting edges that has a softer picture around it than within."""
    _, height, width = frames.shape
    best, box = 0.0, (slice(0, height), slice(0, width))
    if min(height, width) < 24:
        return box
    across, down = _ridges(frames), _ridges(frames.transpose(0, 2, 1))
    detail = np.mean([np.abs(cv2.Laplacian(frame, cv2.CV_32F)) for frame in frames], 0)
    for (left, right), (top, bottom) in product(_sides(across), _sides(down)):
        # How far each side stands out from the lines just outside it, as texture does not.
        edges = [_line(across[top:bottom], x) for x in (left, right) if 0 < x < width]
        edges += [_line(down[left:right], y) for y in (top, bottom) if 0 < y < height]
        if not edges or sum(edges) <= best or np.mean(edges) < _EDGE_SHARE or min(edges) < 0:
            continue
        # The plainer the edges, the less the blur has to show.
        allowance = 1 if np.mean(edges) < 2 * _EDGE_SHARE else 2.5
        if _is_soft_around(detail / allowance, top, bottom, left, right):
            best = sum(edges)
            box = (_within(top, bottom, height), _within(left, right, width))
    return box


def _line(ridges: Array, at: int) -> float:
    outside = (
        ridges[:, max(at - 8, 0) : at - 2]
        if 2 * at < ridges.shape[1]
        else ridges[:, at + 3 : at + 9]
    )
    return float(ridges[:, at].mean() - outside.mean())


def _is_soft_around(detail: Array, top: int, bottom: int, left: int, right: int) -> bool:
    """Whether the picture beside each side of a box is blurred. A ticker may cross part of it."""
    rows, columns = slice(top, bottom + 1), slice(left, right + 1)
    beside = [detail[rows, : max(left - 2, 0)], detail[rows, right + 3 :]]
    beside += [detail[: max(top - 2, 0), columns], detail[bottom + 3 :, columns]]
    limit = max(0.25 * float(np.percentile(detail[rows, columns], 70)), _SOFT)
    shares = [(side < limit).mean() for side in beside if side.size]
    return bool(np.mean(sorted(shares)[len(shares) // 4 :]) > 0.72)


def _ridges(frames: Array) -> Array:
    """Where the change from one column to the next stands out from that beside it."""
    change = np.pad(np.abs(frames[:, :, 2:] - frames[:, :, :-2]).mean(0), ((0, 0), (4, 4)), "edge")
    beside = np.minimum(change[:, :-6], change[:, 6:])
    return np.asarray(change[:, 3:-3] > 2.5 * beside + 1)


def _sides(ridges: Array) -> list[tuple[int, int]]:
    """Likely pairs of an inset's opposite edges. Insets are centred; the whole is one choice."""
    size, share = ridges.shape[1], ridges.mean(0)
    margins = np.arange(4, int(size * (1 - _SMALLEST) / 2))
    strength = share[margins] + share[size - 1 - margins]
    return [(0, size), *((int(m), size - 1 - int(m)) for m in margins[np.argsort(-strength)[:6]])]


def _within(first: int, last: int, size: int) -> slice:
    return slice(first + 2, last - 1) if first else slice(0, size)
