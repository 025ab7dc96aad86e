"""Tell which frames of a video show something new, so that a model can skip the others."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

_GRID_SIDE = 32  # A picture is averaged into this many cells each way, which removes its noise.
_CHANGED_LEVELS = 12  # A cell has changed if one of its colours has moved this far, of 255.
_MIN_CHANGED_SHARE = 0.02  # A picture is new if this share of its cells has changed.


class NoveltyFilter:
    """Takes the frames of one video in order, and says which of them show something new.

    A frame is compared with the last new one, and not with its neighbour, so slow changes add up.
    """

    def __init__(self) -> None:
        self._last_new_cells: NDArray[Any] | None = None

    def is_new(self, picture: NDArray[Any]) -> bool:
        """Return whether a picture differs from the last one that was new. The first always does.

        The picture is (height, width, 3) RGB bytes, or (height, width) grey ones, of any size.
        """
        cells = cv2.resize(picture, (_GRID_SIDE, _GRID_SIDE), interpolation=cv2.INTER_AREA)
        if self._last_new_cells is not None:
            differences = np.atleast_3d(cv2.absdiff(cells, self._last_new_cells))
            has_changed = differences.max(axis=2) >= _CHANGED_LEVELS
            if has_changed.mean() < _MIN_CHANGED_SHARE:
                return False
        self._last_new_cells = cells
        return True


class NewFrames(NamedTuple):
    """The pictures that show something new, and which of them stands for each frame."""

    pictures: list[NDArray[Any]]
    stand_ins: list[int]  # For each frame, an index into `pictures`.


def drop_repeats(frames: Iterable[NDArray[Any]]) -> NewFrames:
    """Return the frames of one video, without those that show nothing new."""
    novelty = NoveltyFilter()
    pictures = []
    stand_ins = []
    for frame in frames:
        if novelty.is_new(frame):
            pictures.append(frame)
        stand_ins.append(len(pictures) - 1)
    return NewFrames(pictures, stand_ins)
