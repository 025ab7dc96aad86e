"""Tell a change of shot from a change that passes, such as lightning or debris flying by."""

import numpy as np

from vidi_tools.media.shots.block import (
    CUT_DISTANCE,
    NEIGHBOUR_SECONDS,
    TRANSITION_DISTANCE,
    Block,
    Flags,
    Floats,
)

FLASH_LEVELS = 10  # A flash changes the mean luma by at least this much.
_MAX_FLASH_SECONDS = 1.0
_RECOVERY_FACTOR = 5  # A change is over once it has shrunk by this factor.


def is_transient(block: Block, first: int, last: int) -> bool:
    """Return whether the change from frame `first` to frame `last` does not last.

    That is so if some frame at or before `first` looks like some frame at or after `last`.
    """
    before, after = _frames_to_compare(block, first, last)
    limit = max(CUT_DISTANCE, float(block.distance(first, last)) / 2)
    for earlier in range(before.start, before.stop):
        if block.distance(earlier, after).min() < limit:
            return True

    # Motion or darkness can hide the edges. Then look at where the light first returns.
    luma_jump = abs(block.mean_luma[last] - block.mean_luma[first])
    if luma_jump < FLASH_LEVELS:
        return False
    pair = _closest_pair_of_like_colour(block, before, after, luma_jump / _RECOVERY_FACTOR)
    if pair is None:
        return False
    earlier, later = pair
    if block.difference(earlier, later) < block.difference(first, last) / _RECOVERY_FACTOR:
        return True
    return block.aligned_distance(earlier, later) < TRANSITION_DISTANCE


def _frames_to_compare(block: Block, first: int, last: int) -> tuple[slice, slice]:
    """Return the frames that lead up to `first`, and those that follow from `last`."""
    # Only a picture that is brighter than those around it may last as long as lightning does.
    bright_side = block.frames_in(_MAX_FLASH_SECONDS)
    dark_side = block.frames_in(NEIGHBOUR_SECONDS)
    brightens = block.mean_luma[last] > block.mean_luma[first]
    frames_back = dark_side if brightens else bright_side
    frames_ahead = bright_side if brightens else dark_side
    before = slice(max(first - frames_back, 0), first + 1)
    after = slice(last, last + frames_ahead + 1)
    return before, after


def _closest_pair_of_like_colour(
    block: Block, before: slice, after: slice, tolerance: float
) -> tuple[int, int] | None:
    """Return a frame of `before` and one of `after` whose mean colours match, or None.

    Colours match if Y, U and V each differ by less than `tolerance` levels. Of several such pairs,
    the one whose frames are closest in time is returned.
    """
    colour_changes: Floats = block.mean_colour[before, None] - block.mean_colour[after]
    largest_changes: Floats = np.abs(colour_changes).max(axis=-1)
    matches: Flags = largest_changes < tolerance  # (frames before, frames after)
    if not matches.any():
        return None
    rows, columns = np.nonzero(matches)
    closest = (columns - rows).argmin()
    return before.start + int(rows[closest]), after.start + int(columns[closest])
