"""Find where one picture gradually gives way to another, in any pattern and while both move.

However a wipe or a dissolve is shaped, it takes each pixel from one picture's level to the other's,
and not back. So its frames lie on a straight path: the differences of its steps add up to the
difference of its ends. Motion takes pixels up and down. Where its path is straight all the same,
as in a tilt from the sky to the ground, each step can be predicted by moving the frame before it.
"""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from vidi_tools.media.shots.block import Block, Flags, Floats, mean_product
from vidi_tools.media.shots.motion import is_motion, predict
from vidi_tools.media.shots.window import Window, follow_progress

_STEPS = 4  # A window is judged in this many equal steps.
_STEP_FRAMES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32)

_MIN_CHANGE_LEVELS = 6  # The two ends differ by more than this.
_MAX_STEP_SHARE = 0.55  # A step with more of the path than this is sudden, as a flash is.
# Straightness is the difference of the ends, as a share of the length of the path.
_MIN_STRAIGHTNESS = 0.7
# Fast motion bends the path of a dissolve. It is then known by its weak middle: an even mixture
# of two pictures has half of their gradient energy, however they move.
_MIN_WEAK_STRAIGHTNESS = 0.5
_MAX_WEAK_ENERGY_SHARE = 0.7

# Unrelated ends are this far apart as a whole, overlays included, and this far tile by tile.
_MIN_WHOLE_DISTANCE = 0.5
_MIN_TILE_DISTANCE = 0.67

_MAX_OCCLUSION_SECONDS = 2.5
_MAX_RETURN_DISTANCE = 0.3  # A frame this near to an earlier one shows the same picture again.


def straight_windows(block: Block, max_width: float) -> Iterator[Window]:
    """Yield the windows, narrowest first, across which the picture changes steadily one way."""
    for step in _STEP_FRAMES:
        width = _STEPS * step
        if width >= max_width:
            return
        # These slices hold all the windows of this width, one step apart.
        firsts = slice(0, -width, step)
        middles = slice(width // 2, -width // 2, step)
        lasts = slice(width, None, step)
        changes = block.difference(firsts, lasts)
        all_steps = block.difference(slice(0, -step, step), slice(step, None, step))
        steps: Floats = sliding_window_view(all_steps, _STEPS)
        paths: Floats = steps.sum(axis=1)

        energy = block.gradient_energy
        end_energy: Floats = (energy[firsts] + energy[lasts]) / 2
        is_weak: Flags = energy[middles] < _MAX_WEAK_ENERGY_SHARE * end_energy
        min_straightness: Floats = np.where(is_weak, _MIN_WEAK_STRAIGHTNESS, _MIN_STRAIGHTNESS)
        is_straight: Flags = changes > min_straightness * paths
        is_steady: Flags = steps.max(axis=1) < _MAX_STEP_SHARE * paths
        is_large: Flags = changes > _MIN_CHANGE_LEVELS
        numbers: list[int] = np.flatnonzero(is_straight & is_steady & is_large).tolist()
        for number in numbers:
            yield Window(number * step, number * step + width)


def find_replacement(block: Block, window: Window, shot: Window) -> Window | None:
    """Return the frames on either side of the replacement in a straight window, if there is one.

    `shot` holds the frames between the cuts around the window.
    """
    if not _ends_are_unrelated(block, window) or is_motion(block, window):
        return None
    ends = _find_ends(block, window, shot)
    return None if _is_occlusion(block, ends) else ends


def _ends_are_unrelated(block: Block, window: Window) -> bool:
    """Return whether a window's ends are unlike, however the one is moved onto the other."""
    # Each test costs several times as much as the one before it.
    if block.distance(window.first, window.last) <= _MIN_WHOLE_DISTANCE:
        return False
    if block.aligned_distance(window.first, window.last) <= _MIN_WHOLE_DISTANCE:
        return False
    return predict(block, window.first, window.last).distance > _MIN_TILE_DISTANCE


def _find_ends(block: Block, window: Window, shot: Window) -> Window:
    """Return the last frame before, and the first after, the replacement that a window shows."""
    # The window may hold only the main part of it, so the frames around it are looked at too.
    earliest = max(window.first - window.width, shot.first)
    latest = min(window.last + window.width, shot.last)
    pixels: Floats = block.pixels[earliest : latest + 1].astype(np.float32)
    levels: Floats = pixels.reshape(len(pixels), -1)
    progress = mean_product(levels, levels[-1] - levels[0])
    return follow_progress(window, progress, earliest)


def _is_occlusion(block: Block, ends: Window) -> bool:
    """Return whether one end of a change shows again beyond the other, as when a lorry passes."""
    reach = block.frames_in(_MAX_OCCLUSION_SECONDS)
    before = slice(max(ends.first - reach, 0), ends.first + 1)
    after = slice(ends.last, ends.last + reach + 1)
    distance_ahead = block.distance(ends.first, after).min()
    distance_back = block.distance(ends.last, before).min()
    return bool(min(distance_ahead, distance_back) < _MAX_RETURN_DISTANCE)
