"""Find the lines of text in a picture, in any script, without reading them.

A line of text is a wide, low patch of strong edges that stands apart from other edges.
The sizes here suit a picture whose shorter side is about 224 pixels.
"""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

_MIN_DETAIL_CONTRAST = 14  # Weaker edges are compression noise.
_MIN_STROKE_CONTRAST = 40
_STROKE_CONTRAST_SHARE = 0.3  # of the picture's strongest edge
_LETTER_GAP = 9  # pixels
_MIN_LINE_HEIGHT = 5
_MAX_LINE_HEIGHT = 60
_MIN_LINE_ASPECT = 1.3
_MIN_LINE_FILL = 0.45
_MIN_STROKES_ACROSS = 2.5  # The least number of strokes that a line's busiest row crosses.
_MIN_INK_EVENNESS = 0.65  # The faintest third of a line has this share of the boldest's contrast.
_MAX_THIRD_COLOUR = 0.05  # The variance across the two colours' line, over that along it.
_HALO = 3  # Compression leaves ripples up to this many pixels from a letter.

# Logos, clocks and tickers lie above and below these shares of the picture's height.
_MIDDLE_TOP = 0.2
_MIDDLE_BOTTOM = 0.72


class Lettering(NamedTuple):
    """The text in one picture."""

    mask: NDArray[np.bool_]  # (height, width), true in and around the lines of text
    share: float  # of the detail in the picture or in its middle, whichever share is smaller


def find_lettering(picture: NDArray[Any]) -> Lettering:
    """Return the text in a picture of (height, width, 3) bytes."""
    by_channel = cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    red, green, blue = cv2.split(by_channel)
    contrast = cv2.max(cv2.max(red, green), blue)
    strokes = contrast > max(_MIN_STROKE_CONTRAST, _STROKE_CONTRAST_SHARE * int(contrast.max()))
    gap = np.ones((1, _LETTER_GAP), np.uint8)
    patches = cv2.morphologyEx(strokes.astype(np.uint8), cv2.MORPH_CLOSE, gap)
    _, _, boxes, _ = cv2.connectedComponentsWithStats(patches)

    mask = np.zeros(contrast.shape, bool)
    for left, top, width, height, area in boxes[1:].tolist():
        has_shape_of_line = (
            _MIN_LINE_HEIGHT <= height <= _MAX_LINE_HEIGHT
            and width >= _MIN_LINE_ASPECT * height
            and area >= _MIN_LINE_FILL * width * height
        )
        if has_shape_of_line and _looks_written(picture[top : top + height, left : left + width]):
            rows = slice(max(0, top - _HALO), top + height + _HALO)
            columns = slice(max(0, left - _HALO), left + width + _HALO)
            mask[rows, columns] = True

    middle = slice(round(_MIDDLE_TOP * len(mask)), round(_MIDDLE_BOTTOM * len(mask)))
    if not mask[middle].any():
        return Lettering(mask, share=0.0)
    detail = contrast > _MIN_DETAIL_CONTRAST
    share_of_whole = mask[detail].mean()
    share_of_middle = np.count_nonzero((mask & detail)[middle]) / max(1, detail[middle].sum())
    return Lettering(mask, share=float(min(share_of_whole, share_of_middle)))


def _looks_written(patch: NDArray[Any]) -> bool:
    """Return whether a patch has many strokes of one ink, as flames and street lights do not."""
    grey = cv2.cvtColor(patch, cv2.COLOR_RGB2GRAY)
    height, width = grey.shape
    _, ink = cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)
    turns_by_row = np.count_nonzero(ink[:, 1:] != ink[:, :-1], axis=1)
    if turns_by_row.max() / 2 < max(_MIN_STROKES_ACROSS, width / height):
        return False
    contrasts = [int(np.ptp(third)) for third in np.array_split(grey, 3, axis=1)]
    return min(contrasts) >= _MIN_INK_EVENNESS * max(contrasts) and _has_two_colours(patch)


def _has_two_colours(patch: NDArray[Any]) -> bool:
    """Return whether a patch only mixes two colours. A flame runs through red, yellow and white."""
    _, _, variances = cv2.PCACompute2(patch.reshape(-1, 3).astype(np.float32), np.empty(0))
    return bool(variances[1, 0] <= _MAX_THIRD_COLOUR * variances[0, 0])
