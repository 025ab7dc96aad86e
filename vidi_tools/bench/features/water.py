"""Find the new water in a satellite sequence.

Water is found by MNDWI, the modified normalised difference water index, and by how much darker the
ground has become in short-wave infrared (SWIR), which water absorbs.
"""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from typing import NamedTuple

import cv2
import numpy as np

from vidi_tools.bench.arrays import Array
from vidi_tools.corpus.local.scenes import Scene
from vidi_tools.media.rasters import read_bands
from vidi_tools.records.patches import HIDDEN_CLASSES

WATER_THRESHOLDS = (0.0, 0.2)  # A pixel whose MNDWI is above the threshold counts as wet.

# New water has less than this share of the pixel's mean SWIR before the event. Haze and thin cloud
# raise the index too, but darken nothing.
_MAX_RELATIVE_SWIR = 0.7
# A flood map has the date of its image, and the water may have come this much earlier.
_ONSET_MARGIN = timedelta(days=5)
_SPECKLE_KERNEL = np.ones((3, 3), np.uint8)  # Smaller patches of water are noise.


class _Sequence(NamedTuple):
    """The measurements of a sequence. The first three are (scenes, height, width)."""

    mndwi: Array
    is_visible: Array
    has_darkened: Array  # only for the scenes from the event on
    is_before: Array  # whether each scene is from before the event


def water_index(green: Array, swir: Array) -> Array:
    """Return MNDWI, from the green and the short-wave infrared band. Open water is above 0."""
    green = green.astype(np.float32)
    swir = swir.astype(np.float32)
    total = np.maximum(green + swir, 1)
    return np.asarray((green - swir) / total)


def new_water_shares(scenes: Sequence[Scene], event_day: date) -> Array:
    """Return, for each of `WATER_THRESHOLDS`, the largest share of a scene that is new water."""
    shares = [
        max((mask.mean() for mask in masks), default=0.0)
        for masks in new_water_masks(scenes, event_day)
    ]
    return np.array(shares)


def new_water_masks(scenes: Sequence[Scene], event_day: date) -> Iterator[list[Array]]:
    """Yield, for each of `WATER_THRESHOLDS`, the new water in each scene from the event on."""
    sequence = _read_sequence(scenes, event_day)
    for threshold in WATER_THRESHOLDS:
        yield [_without_speckle(mask) for mask in _new_water(sequence, threshold)]


def _read_sequence(scenes: Sequence[Scene], event_day: date) -> _Sequence:
    bands = [read_bands(scene.path, "B03", "B11", "SCL") for scene in scenes]
    green, swir, scene_classes = np.stack(bands, axis=1)
    is_visible = np.all([scene_classes != hidden for hidden in HIDDEN_CLASSES], axis=0)
    is_before = np.array([scene.time.date() < event_day - _ONSET_MARGIN for scene in scenes])

    was_visible = is_visible[is_before]
    swir_total = swir[is_before].sum(axis=0, where=was_visible, dtype=np.float32)
    visible_count = was_visible.sum(axis=0, dtype=np.float32)
    # Where the ground was never seen before the event, the index decides alone.
    mean_swir = np.where(visible_count > 0, swir_total / np.maximum(visible_count, 1), np.inf)
    has_darkened = swir[~is_before] < _MAX_RELATIVE_SWIR * mean_swir
    return _Sequence(water_index(green, swir), is_visible, has_darkened, is_before)


def _new_water(sequence: _Sequence, threshold: float) -> Array:
    """Return whether each pixel is under water but usually dry, in each scene from the event on."""
    is_wet = (sequence.mndwi > threshold) & sequence.is_visible
    is_water = is_wet[~sequence.is_before] & sequence.has_darkened
    return np.asarray(is_water & _usually_dry(sequence, is_wet))


def _usually_dry(sequence: _Sequence, is_wet: Array) -> Array:
    """Return whether each pixel is usually dry, with the shape (height, width).

    That means dry in every scene before the event. For a pixel that was hidden in all of those, it
    means dry in most of the scenes in which it is visible.
    """
    was_visible_before: Array = sequence.is_visible[sequence.is_before].any(axis=0)
    was_wet_before: Array = is_wet[sequence.is_before].any(axis=0)
    wet_count: Array = is_wet.sum(axis=0, dtype=np.uint16)
    visible_count: Array = sequence.is_visible.sum(axis=0, dtype=np.uint16)
    is_mostly_dry = 2 * wet_count < visible_count
    return np.where(was_visible_before, ~was_wet_before, is_mostly_dry)


def _without_speckle(mask: Array) -> Array:
    """Return a mask without its isolated pixels."""
    opened: Array = cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, _SPECKLE_KERNEL)
    return opened.astype(bool)
