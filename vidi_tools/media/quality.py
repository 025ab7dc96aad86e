"""Measure whether a clip or a shot is fit to look at, from a few of its frames.

Incidents are often filmed at night, in fog or through smoke. So each measure asks whether anything
in the picture can be made out, and not how the picture looks on average.
"""

import enum
import itertools
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from vidi_tools.media.lettering import text_share

# Pictures are measured with a shorter side of this many pixels, so larger ones gain nothing.
PICTURE_SIDE = 224

_BLACK_BELOW = 24
_DARK_BELOW = 48
_BRIGHT_ABOVE = 215
_BLANK_BELOW = 6
_FROZEN_BELOW = 3.0
_BLURRED_ABOVE = 2.8
_TEXT_ABOVE = 0.75
_TINY_BELOW = 100

_REBLUR_SIGMA = 2.0
_MAX_BLUR = 10.0


class Defect(enum.StrEnum):
    """A reason why footage is of no use. The gravest comes first."""

    BLACK = "black"
    BLANK = "blank"  # One colour, other than black or white.
    DARK = "dark"
    BRIGHT = "bright"
    TEXT = "text"
    FROZEN = "frozen"
    BLURRED = "blurred"
    TINY = "tiny"


@dataclass(frozen=True, slots=True)
class Quality:
    """The measures of one clip or shot. Grey levels run from 0 to 255."""

    highlight: int  # The grey level of the brightest spot in any frame.
    shadow: int  # The grey level of the darkest spot in any frame.
    motion: float | None  # The largest local change between frames. None for one picture.
    blur: float  # The width of the sharpest edges, in pixels of a picture of `PICTURE_SIDE`.
    text: float  # The share of the picture's detail that is lettering.
    side: int  # The source's shorter side, in pixels.

    @property
    def defects(self) -> tuple[Defect, ...]:
        """The defects that the measures show, the gravest first. Usable footage has none."""
        found = []
        if self.highlight < _BLACK_BELOW:
            found.append(Defect.BLACK)
        elif self.highlight < _DARK_BELOW:
            found.append(Defect.DARK)
        elif self.shadow > _BRIGHT_ABOVE:
            found.append(Defect.BRIGHT)
        elif self.highlight - self.shadow < _BLANK_BELOW:
            found.append(Defect.BLANK)
        elif self.text > _TEXT_ABOVE:
            found.append(Defect.TEXT)
        else:
            if self.motion is not None and self.motion < _FROZEN_BELOW:
                found.append(Defect.FROZEN)
            if self.blur > _BLURRED_ABOVE:
                found.append(Defect.BLURRED)
        if self.side < _TINY_BELOW:
            found.append(Defect.TINY)
        return tuple(found)


def measure_quality(pictures: Sequence[NDArray[Any]], size: tuple[int, int]) -> Quality:
    """Return the quality of a clip or a shot, from one or more frames that are spread over it.

    `pictures` are (height, width, 3) RGB bytes, and four are enough. Pass no frame twice: that
    would look frozen, as a single picture never does. `size` is the source's width and height.
    """
    greys = [_grey(picture) for picture in pictures]
    spots = [cv2.blur(grey, (3, 3)) for grey in greys]
    changes = [_change(before, after) for before, after in itertools.pairwise(greys)]
    return Quality(
        highlight=max(int(spot.max()) for spot in spots),
        shadow=min(int(spot.min()) for spot in spots),
        motion=round(max(changes), 1) if changes else None,
        blur=round(min(_edge_width(grey) for grey in greys), 2),
        text=round(statistics.median_low(text_share(grey) for grey in greys), 2),
        side=min(size),
    )


def _grey(picture: NDArray[Any]) -> NDArray[Any]:
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    scale = PICTURE_SIDE / min(grey.shape)
    return cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def _change(before: NDArray[Any], after: NDArray[Any]) -> float:
    if before.shape != after.shape:
        return 255.0
    difference = cv2.subtract(before, after, dtype=cv2.CV_32F)
    return float(np.abs(cv2.blur(difference, (5, 5))).max())


def _edge_width(grey: NDArray[Any]) -> float:
    sharp = _steepest_slope(grey.astype(np.float32))
    reblurred = _steepest_slope(cv2.GaussianBlur(grey.astype(np.float32), (0, 0), _REBLUR_SIGMA))
    if sharp <= reblurred:
        return _MAX_BLUR
    return min(_MAX_BLUR, _REBLUR_SIGMA * reblurred / (sharp**2 - reblurred**2) ** 0.5)


def _steepest_slope(grey: NDArray[Any]) -> float:
    return float(cv2.magnitude(cv2.Sobel(grey, -1, 1, 0), cv2.Sobel(grey, -1, 0, 1)).max())
