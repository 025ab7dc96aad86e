"""Find gradual transitions: fades, dissolves and wipes."""

from itertools import pairwise

import numpy as np

from vidi_tools.media.shots.block import Block, Flags, Floats
from vidi_tools.media.shots.flashes import FLASH_LEVELS, is_transient
from vidi_tools.media.shots.mixtures import find_mixture, windows_with_weak_middle
from vidi_tools.media.shots.replacements import find_replacement, straight_windows
from vidi_tools.media.shots.window import Window

_MAX_TRANSITION_SECONDS = 3.0
_MIN_TRANSITION_LEVELS = 2.5  # The two ends of a transition differ by more than this.
_MAX_BRIDGED_SECONDS = 0.4


def find_transitions(block: Block, is_cut: Flags) -> Flags:
    """Return, for each frame of a block, whether it is part of a fade, a dissolve or a wipe."""
    shots = _shot_of_each_frame(is_cut)
    in_transition: Flags = np.zeros(block.size, bool)
    max_width = min(block.size, _MAX_TRANSITION_SECONDS * block.fps)

    def mark(ends: Window | None) -> None:
        if ends is not None and _is_lasting_change(block, ends):
            in_transition[ends.first + 1 : ends.last] = True

    for window in windows_with_weak_middle(block, max_width):
        shot = shots[window.first]
        if window.last <= shot.last and not in_transition[window.middle]:
            mark(find_mixture(block, window, shot))
    for window in straight_windows(block, max_width):
        shot = shots[window.first]
        # A wide window is straight around any transition in it, wherever that is.
        if window.last <= shot.last and not in_transition[window.first : window.last].any():
            mark(find_replacement(block, window, shot))
    return _bridge_short_gaps(block, in_transition, is_cut)


def _shot_of_each_frame(is_cut: Flags) -> list[Window]:
    """Return, for each frame, the frames from the cut before it up to the cut after it."""
    cuts: list[int] = np.flatnonzero(is_cut).tolist()
    shots: list[Window] = []
    for start, stop in pairwise([0, *cuts, len(is_cut)]):
        shots += [Window(start, stop - 1)] * (stop - start)
    return shots


def _is_lasting_change(block: Block, ends: Window) -> bool:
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
