"""Find the footage itself inside black bars, or inside the blurred frame that uploaders add."""

from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from vidi_tools.dedup.arrays import Array

_SAMPLED_FRAMES = 12
_MIN_SIDE_SHARE = 0.22  # The footage fills at least this much of the width, and of the height.
_BLACK_LEVEL = 19
_MAX_LIT_SHARE = 0.03  # A line of a bar may have this share of brighter pixels.
_MIN_FRAMED_SIDE = 24  # pixels; a smaller picture is not searched for a frame
_MIN_EDGE_SHARE = 0.25  # A frame's edge must show along this much of its side.
_BLURRED_DETAIL = 0.9  # grey levels; less fine detail than this always counts as blurred
_MIN_BLURRED_SHARE = 0.72  # of the picture around framed footage
_MARGINS_TRIED = 6


class Box(NamedTuple):
    """A rectangle of a picture. `picture[box]` crops to it."""

    rows: slice
    columns: slice


class _Edges(NamedTuple):
    """The row or column on which each edge of a possible frame lies."""

    top: int
    bottom: int
    left: int
    right: int


class ContentBoxes(NamedTuple):
    """Where the footage is. The second box lies within the first, and is less certain."""

    inside_bars: Box
    inside_frame: Box


def find_content(frames: Array) -> ContentBoxes:
    """Return the parts of some grey frames, as (frames, height, width), that hold the footage."""
    sample = frames[:: max(len(frames) // _SAMPLED_FRAMES, 1)].astype(np.float32)
    top = left = 0
    boxes = []
    # Framed footage may have had bars before it was framed, and may have been given more since.
    for find_box in _inside_bars, _inside_frame, _inside_bars:
        box = find_box(sample)
        sample = sample[:, box.rows, box.columns]
        top += box.rows.start
        left += box.columns.start
        boxes.append(Box(slice(top, top + sample.shape[1]), slice(left, left + sample.shape[2])))
    return ContentBoxes(boxes[0], boxes[-1])


def _inside_bars(frames: Array) -> Box:
    """Return the box within black bars. Bars of another colour are found as a frame."""
    columns = _rows_between_bars(frames.transpose(0, 2, 1))
    return Box(_rows_between_bars(frames[:, :, columns]), columns)


def _rows_between_bars(frames: Array) -> slice:
    """Return the rows that are left when equal black bars are cut from the top and the bottom."""
    height = frames.shape[1]
    is_lit = frames.max(0) > _BLACK_LEVEL
    lit_rows = np.flatnonzero(is_lit.mean(1) > _MAX_LIT_SHARE)
    if not lit_rows.size:
        return slice(0, height)
    # Where one bar seems wider than the other, the rest of it is a dark part of the footage.
    bar = min(int(lit_rows[0]), height - 1 - int(lit_rows[-1]))
    if bar:
        bar += 1  # The row beside a bar is half dark.
    if height - 2 * bar < _MIN_SIDE_SHARE * height:
        return slice(0, height)
    return slice(bar, height - bar)


def _inside_frame(frames: Array) -> Box:
    """Return the centred box that has straight, lasting edges and a blurred picture around it.

    That is the whole picture if there is no such box.
    """
    _, height, width = frames.shape
    box = Box(slice(0, height), slice(0, width))
    if min(height, width) < _MIN_FRAMED_SIDE:
        return box
    vertical = _vertical_edges(frames)
    horizontal = _vertical_edges(frames.transpose(0, 2, 1))
    details = [np.abs(cv2.Laplacian(frame, cv2.CV_32F)) for frame in frames]
    detail: Array = np.mean(details, 0)
    best_total = 0.0
    for (left, right), (top, bottom) in product(_likely_sides(vertical), _likely_sides(horizontal)):
        strengths = [
            *(_edge_strength(vertical[top:bottom], x) for x in (left, right) if 0 < x < width),
            *(_edge_strength(horizontal[left:right], y) for y in (top, bottom) if 0 < y < height),
        ]
        if sum(strengths) <= best_total or min(strengths) < 0:
            continue
        mean_strength = sum(strengths) / len(strengths)
        if mean_strength < _MIN_EDGE_SHARE:
            continue
        # The plainer the edges, the less blur is asked for.
        tolerance = 1 if mean_strength < 2 * _MIN_EDGE_SHARE else 2.5
        if _is_blurred_around(detail / tolerance, _Edges(top, bottom, left, right)):
            best_total = sum(strengths)
            box = Box(_between(top, bottom, height), _between(left, right, width))
    return box


def _vertical_edges(frames: Array) -> Array:
    """Return a mask of the pixels where, on average over time, one column differs from the next.

    The difference must stand out from that three columns to the side, as texture does not.
    """
    difference: Array = np.abs(frames[:, :, 2:] - frames[:, :, :-2])
    gradient: Array = np.pad(difference.mean(0), ((0, 0), (4, 4)), "edge")
    beside: Array = np.minimum(gradient[:, :-6], gradient[:, 6:])
    return np.asarray(gradient[:, 3:-3] > 2.5 * beside + 1)


def _likely_sides(edges: Array) -> list[tuple[int, int]]:
    """Return the likeliest left and right columns of a centred box, after the picture's own."""
    width = edges.shape[1]
    edge_share = edges.mean(0)
    margins = np.arange(4, int(width * (1 - _MIN_SIDE_SHARE) / 2))
    strength = edge_share[margins] + edge_share[width - 1 - margins]
    strongest = margins[np.argsort(-strength)[:_MARGINS_TRIED]].tolist()
    return [(0, width), *((margin, width - 1 - margin) for margin in strongest)]


def _edge_strength(edges: Array, column: int) -> float:
    """Return the share of a column that is an edge, less that of the columns just outside it."""
    is_left_side = 2 * column < edges.shape[1]
    if is_left_side:
        outside = edges[:, max(column - 8, 0) : column - 2]
    else:
        outside = edges[:, column + 3 : column + 9]
    return float(edges[:, column].mean() - outside.mean())


def _is_blurred_around(detail: Array, edges: _Edges) -> bool:
    """Return whether the picture beside a box has much less fine detail than that within it."""
    rows = slice(edges.top, edges.bottom + 1)
    columns = slice(edges.left, edges.right + 1)
    sides = [
        detail[rows, : max(edges.left - 2, 0)],
        detail[rows, edges.right + 3 :],
        detail[: max(edges.top - 2, 0), columns],
        detail[edges.bottom + 3 :, columns],
    ]
    within = float(np.percentile(detail[rows, columns], 70))
    limit = max(within / 4, _BLURRED_DETAIL)
    shares = sorted(float((side < limit).mean()) for side in sides if side.size)
    shares = shares[len(shares) // 4 :]  # A ticker may cross one side of four.
    return sum(shares) / len(shares) > _MIN_BLURRED_SHARE


def _between(first: int, last: int, size: int) -> slice:
    """Return the lines between two edges, without those that the edges blur."""
    return slice(first + 2, last - 1) if first else slice(0, size)
