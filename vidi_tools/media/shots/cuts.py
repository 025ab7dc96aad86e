"""Find hard cuts: sudden, lasting changes of the picture that no shift of the camera explains."""

from collections.abc import Iterable

import numpy as np

from vidi_tools.media.shots.block import CUT_DISTANCE, NEIGHBOUR_SECONDS, Block, Flags, Floats
from vidi_tools.media.shots.flashes import is_transient

# Coding noise differs by up to this many levels, and by one more for every so many of mean luma.
_NOISE_LEVELS = 0.8
_LUMA_PER_NOISE_LEVEL = 70

_MIN_NEIGHBOURS_EACH_SIDE = 4
_MIN_TYPICAL_DIFFERENCE = 0.01  # In levels. It avoids a division by zero in a still picture.
_MIN_UNEXPLAINED_SHARE = 0.55  # Of a cut's distance, this much remains after the best shift.
_CLEAR_DIFFERENCE_RATIO = 2.5  # A difference of this many times the neighbours' stands out.
_CALM_DIFFERENCE_RATIO = 4  # The same, if only the neighbours on one side are counted.
# Amid shaking, a cut needs this distance, and an aligned one this far above the neighbours'.
_SHAKY_CUT_DISTANCE = 0.7
_SHAKY_CUT_MARGIN = 0.3


def find_cuts(block: Block) -> Flags:
    """Return, for each frame of a block, whether it is the first frame after a cut."""
    # Each frame is compared with the one before it. The first has none, and gets 0.
    previous_frames = slice(0, -1)
    frames = slice(1, None)
    distances: Floats = np.zeros(block.size)
    distances[frames] = block.distance(previous_frames, frames)
    differences: Floats = np.zeros(block.size)
    differences[frames] = block.difference(previous_frames, frames)

    noise: Floats = _NOISE_LEVELS + block.mean_luma / _LUMA_PER_NOISE_LEVEL
    is_visible: Flags = differences > noise
    is_unlike: Flags = distances > CUT_DISTANCE
    candidates: list[int] = np.flatnonzero(is_visible & is_unlike).tolist()

    is_cut: Flags = np.zeros(block.size, bool)
    for frame in candidates:
        if _stands_out(block, frame, distances[frame], differences):
            is_cut[frame] = not is_transient(block, frame - 1, frame)
    return is_cut


def _stands_out(block: Block, frame: int, distance: float, differences: Floats) -> bool:
    """Return whether the change into `frame` is more than the motion around it accounts for.

    `distance` is that of `frame` from the frame before it, and `differences` has the difference of
    every frame from the frame before it.
    """
    neighbours = _neighbours(block, frame)
    typical_difference = _second_largest(differences[neighbours])
    difference_ratio = differences[frame] / max(typical_difference, _MIN_TYPICAL_DIFFERENCE)
    if difference_ratio < 1:
        return False
    aligned_distance = block.aligned_distance(frame - 1, frame)
    if aligned_distance < _MIN_UNEXPLAINED_SHARE * distance:
        return False
    if difference_ratio > _CLEAR_DIFFERENCE_RATIO:
        return True
    # A shaking camera changes the pixels as much as a cut does, but a shift explains it.
    if distance <= _SHAKY_CUT_DISTANCE:
        return False
    if aligned_distance > _SHAKY_CUT_DISTANCE and _has_calm_side(frame, neighbours, differences):
        return True
    neighbour_distances = [block.aligned_distance(other - 1, other) for other in neighbours]
    return aligned_distance > _SHAKY_CUT_MARGIN + _second_largest(neighbour_distances)


def _has_calm_side(frame: int, neighbours: list[int], differences: Floats) -> bool:
    """Return whether the change into `frame` stands out from all before it, or from all after it.

    A cut may join a calm shot to one that is fast, flickers, or soon ends in another cut.
    """
    before = [other for other in neighbours if other < frame]
    after = [other for other in neighbours if other > frame]
    calm_limit = differences[frame] / _CALM_DIFFERENCE_RATIO
    return any(
        len(side) >= _MIN_NEIGHBOURS_EACH_SIDE and differences[side].max() < calm_limit
        for side in (before, after)
    )


def _neighbours(block: Block, frame: int) -> list[int]:
    """Return the other frames near `frame`, less the block's first, which follows no frame."""
    reach = max(block.frames_in(NEIGHBOUR_SECONDS), _MIN_NEIGHBOURS_EACH_SIDE)
    nearby = range(max(frame - reach, 1), min(frame + reach + 1, block.size))
    return [other for other in nearby if other != frame]


def _second_largest(values: Iterable[float]) -> float:
    """Return the second largest value, or 0. The largest is ignored as it may be another cut."""
    return float(sorted([0, 0, *values])[-2])
