"""Erase captions, tickers and watermarks from a picture, so that a model judges the scene.

SigLIP reads: an ordinary street with the caption "CAR CRASH" is a car accident to it. A line of
text is found as a band that is dense with upright strokes and has few above and below it.
Lengths are in pixels of the picture that the model takes, which has a side of about 224.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

type Image = NDArray[np.uint8]


class _TextKind(NamedTuple):
    """What text of one contrast looks like. A step is a change of level from left to right."""

    faintest_step: int  # A step of this size is no stroke yet,
    step_range: int  # and one that is this much larger counts in full.
    min_density: float  # The share of a line's pixels that are strokes, less its surroundings'.
    line_heights: tuple[int, ...]


_KINDS_OF_TEXT = (
    _TextKind(15, 50, 0.16, (5, 7, 9, 13, 17, 23, 31)),  # captions
    _TextKind(6, 20, 0.3, (7, 9, 13)),  # faint watermarks
    _TextKind(80, 60, 0.2, (9, 13, 17, 23, 31)),  # outlined titles on a busy scene
)
_MIN_CELL_WIDTH = 12  # A line is at least three cells long.
_SURROUNDINGS_WEIGHT = 1.5
_MARGIN = 3  # The surroundings are measured this far from the line.
_LETTER_GAP = 11  # Strokes that are nearer than this are erased together.


def erase_text(picture: Image) -> Image:
    """Return an RGB picture with each line of text painted over in the colours around it."""
    steps_by_channel = cv2.convertScaleAbs(cv2.Sobel(picture, cv2.CV_16S, 1, 0, ksize=1))
    steps: Image = np.maximum.reduce(cv2.split(steps_by_channel)).astype(np.uint8)
    mask = np.bitwise_or.reduce([_find_letters(steps, kind) for kind in _KINDS_OF_TEXT])
    if not mask.any():
        return picture
    return np.asarray(cv2.inpaint(picture, mask, 1, cv2.INPAINT_NS), np.uint8)


def _find_letters(steps: Image, kind: _TextKind) -> Image:
    """Return a mask that is 1 on text, given how much each pixel changes from left to right."""
    strength = (steps.astype(np.float32) - kind.faintest_step) / kind.step_range
    strokes = (255 * strength.clip(0, 1)).astype(np.uint8)
    lines = np.bitwise_or.reduce(
        [_find_lines(strokes, height, kind.min_density) for height in kind.line_heights]
    )
    # The box around a line is loose, so only what lies between its strokes counts.
    is_stroke = (strokes > 127).astype(np.uint8)
    letters = cv2.morphologyEx(is_stroke & lines, cv2.MORPH_CLOSE, _box(_LETTER_GAP, 3))
    return np.asarray(cv2.dilate(letters, _box(3, 3)), np.uint8)


def _find_lines(strokes: Image, height: int, min_density: float) -> Image:
    """Return a mask that is 1 in a box around each line of text of about `height`."""
    cell_width = max(height // 2, _MIN_CELL_WIDTH)
    cell_density = cv2.blur(strokes, (cell_width, height), borderType=cv2.BORDER_CONSTANT)
    # The emptiest cell counts, so that a pole or a wheel is not taken for a word.
    density = cv2.erode(cell_density, _box(2 * cell_width + 1, 1))

    distance = height // 2 + _MARGIN
    row_density = cv2.blur(strokes, (3 * cell_width, 2), borderType=cv2.BORDER_CONSTANT)
    padded = np.pad(row_density, ((distance, distance), (0, 0)))
    surroundings = np.maximum(padded[: -2 * distance], padded[2 * distance :])

    excess = cv2.addWeighted(density, 1, surroundings, -_SURROUNDINGS_WEIGHT, 0)
    centres = (excess > 255 * min_density).astype(np.uint8)
    return np.asarray(cv2.dilate(centres, _box(5 * cell_width, height + 2)), np.uint8)


def _box(width: int, height: int) -> Image:
    return np.ones((height, width), np.uint8)
