"""Measure whether a clip or a shot is fit to look at, from a few of its frames.

Incidents are often filmed at night, in fog or through smoke. So each measure asks whether anything
in any frame can be made out, and not how the frames look on average.
"""

import math
import statistics
from collections.abc import Iterable
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from vidi_tools.media.lettering import find_lettering
from vidi_tools.records.picture_quality import Defect, Quality

__all__ = ["PICTURE_SIDE", "Defect", "Quality", "measure_quality"]

# Pictures are measured with a shorter side of this many pixels, so larger ones gain nothing.
PICTURE_SIDE = 224

_SPOT = (3, 3)  # Levels are averaged over this many pixels, so that noise is no highlight.
_MOVING_SPOT = (5, 5)
_BAR_BELOW = 20  # A row or a column with no level above this is part of a black bar.
_BAR_FRINGE = 5  # pixels beside a bar that its edge may reach
_MIN_VIEW_SHARE = 0.25  # Less than this between "bars" is a light in the night.
_REBLUR_SIGMA = 2.0
_STEEPEST_PIXELS = 30  # Edges are judged by this many pixels, so that no stray one decides.
_MAX_BLUR = 10.0


class _FrameMeasures(NamedTuple):
    """The measures of `Quality` that one frame gives."""

    highlight: int
    shadow: int
    contrast: int
    blur: float
    text: float


def measure_quality(pictures: Iterable[NDArray[Any]], size: tuple[int, int]) -> Quality:
    """Return the quality of a clip or a shot, from one or more frames that are spread over it.

    `pictures` are (height, width, 3) RGB bytes. Four are enough, unless a flash of lightning may
    lie between them. A single picture is never frozen, but one that is passed twice is. `size` is
    the source's width and height.
    """
    frames = []
    changes = []
    first_spots = None
    for picture in map(_shrink, pictures):
        frames.append(_measure_frame(picture))
        spots = cv2.boxFilter(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), cv2.CV_32F, _MOVING_SPOT)
        if first_spots is None:
            first_spots = spots
        elif spots.shape == first_spots.shape:
            # Slow drift, as of smoke, shows against the first frame but not against the last.
            changes.append(cv2.norm(spots, first_spots, cv2.NORM_INF))
    if not frames:
        raise ValueError("Quality cannot be measured without a picture.")
    return Quality(
        highlight=max(frame.highlight for frame in frames),
        shadow=min(frame.shadow for frame in frames),
        contrast=max(frame.contrast for frame in frames),
        motion=round(max(changes), 1) if changes else None,
        blur=round(min(frame.blur for frame in frames), 2),
        text=round(statistics.median_low(frame.text for frame in frames), 2),
        side=min(size),
    )


def _shrink(picture: NDArray[Any]) -> NDArray[Any]:
    scale = PICTURE_SIDE / min(picture.shape[:2])
    if scale >= 1:
        return picture
    return cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def _measure_frame(picture: NDArray[Any]) -> _FrameMeasures:
    lettering = find_lettering(picture)
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    scene = _between_bars(np.where(lettering.mask, 0, grey)) & ~lettering.mask
    if not scene.any():
        scene = ~scene
    # Each colour counts alone, since a red or a blue light is dim in grey.
    ranges = [
        cv2.minMaxLoc(channel, scene.view(np.uint8))[:2]
        for channel in cv2.split(cv2.blur(picture, _SPOT))
    ]
    return _FrameMeasures(
        highlight=round(max(highest for _, highest in ranges)),
        shadow=round(min(lowest for lowest, _ in ranges)),
        contrast=round(max(highest - lowest for lowest, highest in ranges)),
        blur=_edge_width(grey, scene),
        text=lettering.share,
    )


def _between_bars(grey: NDArray[Any]) -> NDArray[np.bool_]:
    """Return a mask of the picture without its letterbox or pillarbox bars."""
    mask = np.zeros(grey.shape, bool)
    mask[_lit_span(grey.max(axis=1)), _lit_span(grey.max(axis=0))] = True
    return mask


def _lit_span(brightest: NDArray[Any]) -> slice:
    """Return the rows or columns between black bars, given the brightest level of each."""
    lit = np.flatnonzero(brightest > _BAR_BELOW)
    if len(lit) < _MIN_VIEW_SHARE * len(brightest):
        return slice(None)
    return slice(lit[0] + _BAR_FRINGE, lit[-1] + 1 - _BAR_FRINGE)


def _edge_width(grey: NDArray[Any], scene: NDArray[np.bool_]) -> float:
    """Return the sigma, in pixels, of the Gaussian blur that the scene's strongest edges show.

    Blurring again flattens a sharp edge much and a soft one little, whatever its contrast (Zhuo
    and Sim's gradient ratio). So fog, which lowers only the contrast, is not taken for blur.
    """
    levels = grey.astype(np.float32)
    slopes = _slopes(levels)[scene]
    reblurred_slopes = _slopes(cv2.GaussianBlur(levels, (0, 0), _REBLUR_SIGMA))[scene]
    count = min(_STEEPEST_PIXELS, len(slopes))
    steepest = np.argpartition(slopes, -count)[-count:]
    before = float(slopes[steepest].mean())
    after = float(reblurred_slopes[steepest].mean())
    if before <= after:
        return _MAX_BLUR
    return min(_MAX_BLUR, _REBLUR_SIGMA * after / math.sqrt(before**2 - after**2))


def _slopes(levels: NDArray[Any]) -> NDArray[Any]:
    return cv2.magnitude(cv2.Sobel(levels, -1, 1, 0), cv2.Sobel(levels, -1, 0, 1))
