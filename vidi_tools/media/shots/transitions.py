"""Find gradual transitions: fades and dissolves.

A frame in the middle of one is a mixture of two unlike pictures. Its gradients are about the
average of theirs, and so are weaker than those of a frame that motion has changed as much. The
search has three steps: find windows with a weak middle, which is cheap; confirm that the middle is
a mixture; and follow the transition outwards to its two ends.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vidi_tools.media.shots.block import TRANSITION_DISTANCE, Block, Flags, Floats, mean_product
from vidi_tools.media.shots.flashes import FLASH_LEVELS, is_transient

_MAX_TRANSITION_SECONDS = 3.0
_MIN_TRANSITION_LEVELS = 2.5  # The two ends of a transition differ by more than this.
_MAX_BRIDGED_SECONDS = 0.4
_WINDOW_HALF_WIDTHS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)  # In frames.

# The change across a window is the energy of the difference of its two ends' gradients.
_MIN_CHANGE_ENERGY = 1
# These are shares of that change: by how much a middle frame's energy may exceed the average's,
# and by how much the frame may differ from the average, without and with a shift of the ends.
_MAX_EXCESS_ENERGY = 0.08
_MAX_MIXTURE_ERROR = 0.2
_MAX_ALIGNED_MIXTURE_ERROR = 0.1
_MIN_ALIGNED_DISTANCE = 0.9 * TRANSITION_DISTANCE

# A transition goes on while, in each window's length, it makes this share of the window's
# progress, or the gradients gain this share of their full strength.
_MIN_PROGRESS_RATE = 0.3
_MIN_STRENGTH_RATE = 0.2


class _Window(NamedTuple):
    """The frames of a block from `first` to `last`, both included."""

    first: int
    last: int

    @property
    def middle(self) -> int:
        return (self.first + self.last) // 2

    @property
    def width(self) -> int:
        return self.last - self.first


def find_transitions(block: Block, is_cut: Flags) -> Flags:
    """Return, for each frame of a block, whether it is part of a fade or a dissolve."""
    shot_numbers: NDArray[Any] = np.cumsum(is_cut, dtype=np.int_)
    in_transition: Flags = np.zeros(block.size, bool)
    for window in _windows_with_weak_middle(block):
        spans_a_cut = shot_numbers[window.first] != shot_numbers[window.last]
        if in_transition[window.middle] or spans_a_cut:
            continue
        if not _middle_is_mixture(block, window):
            continue
        ends = _find_ends(block, window, shot_numbers)
        if _is_lasting_change(block, ends):
            in_transition[ends.first + 1 : ends.last] = True
    return _bridge_short_gaps(block, in_transition, is_cut)


def _windows_with_weak_middle(block: Block) -> Iterator[_Window]:
    """Yield the windows, narrowest first, whose ends are unlike and whose middle may mix them."""
    max_width = min(block.size, _MAX_TRANSITION_SECONDS * block.fps)
    for half_width in _WINDOW_HALF_WIDTHS:
        width = 2 * half_width
        if width >= max_width:
            return
        # These three slices hold all the windows of this width at once.
        firsts = slice(0, -width)
        middles = slice(half_width, -half_width)
        lasts = slice(width, None)
        is_weak = _is_as_weak_as_average(block, middles, firsts, lasts)
        is_unlike: Flags = block.distance(firsts, lasts) > TRANSITION_DISTANCE
        starts: list[int] = np.flatnonzero(is_weak & is_unlike).tolist()
        stride = half_width // 4 + 1  # Wide windows one frame apart tell the same story.
        for start in starts:
            if start % stride == 0:
                yield _Window(start, start + width)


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


def _middle_is_mixture(block: Block, window: _Window) -> bool:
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


def _find_ends(block: Block, window: _Window, shot_numbers: NDArray[Any]) -> _Window:
    """Return the last frame before, and the first after, the transition at a window's middle."""
    middle = window.middle
    reach = block.frames_in(_MAX_TRANSITION_SECONDS / 2)
    frames_of_shot = np.flatnonzero(shot_numbers == shot_numbers[middle])
    earliest = max(middle - reach, int(frames_of_shot[0]))
    latest = min(middle + reach, int(frames_of_shot[-1]))

    # Project each frame on the change across the window, over which progress therefore rises by 1.
    change: Floats = block.gradients[window.last] - block.gradients[window.first]
    projections = mean_product(block.gradients[earliest : latest + 1], change)
    progress: Floats = projections / mean_product(change, change)
    progress_before: Floats = progress[: middle - earliest]
    progress_after: Floats = progress[middle - earliest + 1 :]
    min_step = _MIN_PROGRESS_RATE / window.width
    first = middle - 1 - _length_of_rise(-progress_before[::-1], min_step)
    last = middle + 1 + _length_of_rise(progress_after, min_step)

    # Motion hides the outer part of that progress, but not that the edges are still firming up.
    strength: Floats = np.sqrt(block.gradient_energy)
    full_strength = float(max(strength[window.first], strength[window.last]))
    min_step = _MIN_STRENGTH_RATE * full_strength / window.width
    first -= _length_of_rise(strength[earliest : first + 1][::-1], min_step)
    last += _length_of_rise(strength[last : latest + 1], min_step)
    return _Window(first, last)


def _length_of_rise(values: Floats, min_step: float) -> int:
    """Return for how many steps the values keep growing by `min_step` a step, on average."""
    required: Floats = min_step * np.arange(len(values))
    surplus: Floats = values - required
    return int(surplus.argmax())


def _is_lasting_change(block: Block, ends: _Window) -> bool:
    """Return whether the picture changes visibly between two frames, and not just in a flash."""
    luma: Floats = block.mean_luma[ends.first : ends.last + 1]
    peaks_inside = luma.max() > max(luma[0], luma[-1]) + FLASH_LEVELS
    # A bright peak is a flash or a fade through white. The change up to the peak tells which.
    changed_frame = ends.first + int(luma.argmax()) if peaks_inside else ends.last
    if block.difference(ends.first, changed_frame) <= _MIN_TRANSITION_LEVELS:
        return False
    return not is_transient(block, ends.first, changed_frame)


def _bridge_short_gaps(block: Block, in_transition: Flags, is_cut: Flags) -> Flags:
    """Return `in_transition`, extended over short gaps to the next transition or cut.

    The moment between two fades, or between a fade and a cut, is no shot.
    """
    max_gap = block.frames_in(_MAX_BRIDGED_SECONDS)
    bridged = in_transition.copy()
    edit_frames: list[int] = np.flatnonzero(in_transition | is_cut).tolist()
    for before, after in pairwise(edit_frames):
        if after - before <= max_gap and (in_transition[before] or in_transition[after]):
            bridged[before:after] = True
    return bridged
