"""Name a stretch of a block's frames, and follow a gradual change in it out to its two ends."""

from typing import NamedTuple

import numpy as np

from vidi_tools.media.shots.block import Floats

# A change goes on while, in each window's length, it makes this share of the window's progress.
_MIN_PROGRESS_RATE = 0.3


class Window(NamedTuple):
    """The frames of a block from `first` to `last`, both included."""

    first: int
    last: int

    @property
    def middle(self) -> int:
        return (self.first + self.last) // 2

    @property
    def width(self) -> int:
        return self.last - self.first


def follow_progress(window: Window, progress: Floats, earliest: int) -> Window:
    """Return the last frame before, and the first after, the change at a window's middle.

    `progress` rises with the change. It has a value for each frame from `earliest` on.
    """
    window_progress = abs(progress[window.last - earliest] - progress[window.first - earliest])
    min_step = _MIN_PROGRESS_RATE * window_progress / window.width
    before: Floats = progress[: window.middle - earliest]
    after: Floats = progress[window.middle - earliest + 1 :]
    first = window.middle - 1 - length_of_rise(-before[::-1], min_step)
    last = window.middle + 1 + length_of_rise(after, min_step)
    return Window(first, last)


def length_of_rise(values: Floats, min_step: float) -> int:
    """Return for how many steps the values keep growing by `min_step` a step, on average."""
    required: Floats = min_step * np.arange(len(values))
    surplus: Floats = values - required
    return int(surplus.argmax())
