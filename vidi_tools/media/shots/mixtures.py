"""Find fades and dissolves between pictures that are still, or that move as a whole.

A frame in the middle of one is a mixture of two unlike pictures. Its gradients are about the
average of theirs, and so are weaker than those of a frame that motion has changed as much. The
search has three steps: find windows with a weak middle, which is cheap; confirm that the middle is
a mixture; and follow the transition outwards to its two ends.
"""

from collections.abc import Iterator

import numpy as np

from vidi_tools.media.shots.block import TRANSITION_DISTANCE, Block, Flags, Floats, mean_product
from vidi_tools.media.shots.window import Window, follow_progress, length_of_rise

_MAX_REACH_SECONDS = 1.5  # An end is at most this far from the middle.
_WINDOW_HALF_WIDTHS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)  # In frames.

# The change across a window is the energy of the difference of its two ends' gradients.
_MIN_CHANGE_ENERGY = 1
# These are shares of that change: by how much a middle frame's energy may exceed the average's,
# and by how much the frame may differ from the average, without and with a shift of the ends.
_MAX_EXCESS_ENERGY = 0.08
_MAX_MIXTURE_ERROR = 0.2
_MAX_ALIGNED_MIXTURE_ERROR = 0.1
_MIN_ALIGNED_DISTANCE = 0.9 * TRANSITION_DISTANCE

# A mixture goes on while, in each window's length, the gradients gain this share of their strength.
_MIN_STRENGTH_RATE = 0.2


def windows_with_weak_middle(block: Block, max_width: float) -> Iterator[Window]:
    """Yield the windows, narrowest first, whose ends are unlike and whose middle may mix them."""
    for half_width in _WINDOW_HALF_WIDTHS:
        width = 2 * half_width
        if width >= max_width:
            return
        stride = half_width // 4 + 1  # Wide windows one frame apart tell the same story.
        # These three slices hold all the windows of this width at once.
        firsts = slice(0, -width, stride)
        middles = slice(half_width, -half_width, stride)
        lasts = slice(width, None, stride)
        is_weak = _is_as_weak_as_average(block, middles, firsts, lasts)
        is_unlike: Flags = block.distance(firsts, lasts) > TRANSITION_DISTANCE
        numbers: list[int] = np.flatnonzero(is_weak & is_unlike).tolist()
        for number in numbers:
            yield Window(number * stride, number * stride + width)


def find_mixture(block: Block, window: Window, shot: Window) -> Window | None:
    """Return the frames on either side of the mixture at a window's middle, if there is one.

    `shot` holds the frames between the cuts around the window.
    """
    if not _middle_is_mixture(block, window):
        return None
    return _find_ends(block, window, shot)


def _is_as_weak_as_average(block: Block, middles: slice, firsts: slice, lasts: slice) -> Flags:
    """Return whether each middle frame has hardly more energy than the average of its two ends."""
    energy = block.gradient_energy
    end_energy: Floats = energy[firsts] + energy[lasts]
    cross_term: Floats = 2 * mean_product(block.gradients[firsts], block.gradients[lasts])
    change_energy: Floats = end_energy - cross_term  # That of first - last.
    average_energy: Floats = (end_energy + cross_term) / 4  # That of (first + last) / 2.
    excess_energy: Floats = energy[middles] - average_energy
    has_changed: Flags = change_energy > _MIN_CHANGE_ENERGY
    is_weak: Flags = excess_energy < _MAX_EXCESS_ENERGY * change_energy
    return has_changed & is_weak


def _middle_is_mixture(block: Block, window: Window) -> bool:
    """Return whether a window's middle is the average of its ends, as they are or after a pan."""
    if block.aligned_distance(window.first, window.last) <= _MIN_ALIGNED_DISTANCE:
        return False  # The ends are one picture, shifted.
    middle = block.gradients[window.middle]
    first = block.gradients[window.first]
    last = block.gradients[window.last]
    if _is_average(middle, first, last, _MAX_MIXTURE_ERROR):
        return True
    aligned_first = block.aligned_gradients(window.first, onto=window.middle)
    aligned_last = block.aligned_gradients(window.last, onto=window.middle)
    return _is_average(middle, aligned_first, aligned_last, _MAX_ALIGNED_MIXTURE_ERROR)


def _is_average(middle: Floats, first: Floats, last: Floats, tolerance: float) -> bool:
    """Return whether `middle` is near the average of the others. Places with NaN are left out."""
    error: Floats = middle - (first + last) / 2
    change: Floats = first - last
    error_energy = np.nansum(error**2)
    change_energy = np.nansum(change**2)
    return bool(error_energy < tolerance * change_energy)


def _find_ends(block: Block, window: Window, shot: Window) -> Window:
    """Return the last frame before, and the first after, the mixture at a window's middle."""
    reach = max(block.frames_in(_MAX_REACH_SECONDS), window.width // 2)
    earliest = max(window.middle - reach, shot.first)
    latest = min(window.middle + reach, shot.last)

    # Each frame is projected on the change across the window.
    change: Floats = block.gradients[window.last] - block.gradients[window.first]
    progress = mean_product(block.gradients[earliest : latest + 1], change)
    first, last = follow_progress(window, progress, earliest)

    # Motion hides the outer part of that progress, but not that the edges are still firming up.
    strength: Floats = np.sqrt(block.gradient_energy)
    full_strength = float(max(strength[window.first], strength[window.last]))
    min_step = _MIN_STRENGTH_RATE * full_strength / window.width
    first -= length_of_rise(strength[earliest : first + 1][::-1], min_step)
    last += length_of_rise(strength[last : latest + 1], min_step)
    return Window(first, last)
