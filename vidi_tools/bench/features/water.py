"""Measure how much new water a satellite sequence shows.

Water is found by MNDWI, the modified normalised difference water index.
"""

from collections.abc import Sequence
from datetime import date, timedelta

import cv2
import numpy as np

from vidi_tools.bench.arrays import Array
from vidi_tools.corpus.local.scenes import Scene
from vidi_tools.media.rasters import read_bands
from vidi_tools.records.patches import HIDDEN_CLASSES

WATER_THRESHOLDS = (0.0, 0.2)  # A pixel whose MNDWI is above the threshold counts as wet.

# A flood map has the date of its image, and the water may have come this much earlier.
_ONSET_MARGIN = timedelta(days=5)
_SPECKLE_KERNEL = np.ones((3, 3), np.uint8)  # Smaller patches of water are noise.


def water_index(green: Array, swir: Array) -> Array:
    """Return MNDWI, from the green and the short-wave infrared band. Open water is above 0."""
    green = green.astype(np.float32)
    swir = swir.astype(np.float32)
    total = np.maximum(green + swir, 1)
    return np.asarray((green - swir) / total)


def new_water_shares(scenes: Sequence[Scene], event_day: date) -> Array:
    """Return, for each of `WATER_THRESHOLDS`, the share of the patch that is newly under water.

    That is the largest share, in any scene from the event on, that is wet but usually dry.
    """
    thresholds = np.array(WATER_THRESHOLDS).reshape(-1, 1, 1)
    visible_masks: list[Array] = []
    wet_masks: list[Array] = []
    for scene in scenes:
        green, swir, scene_classes = read_bands(scene.path, "B03", "B11", "SCL")
        visible_mask = ~np.isin(scene_classes, HIDDEN_CLASSES)
        is_over_threshold: Array = water_index(green, swir) > thresholds
        visible_masks.append(visible_mask)
        wet_masks.append(is_over_threshold & visible_mask)
    is_visible = np.stack(visible_masks)  # (scenes, height, width)
    is_wet = np.stack(wet_masks)  # (scenes, thresholds, height, width)
    is_before = np.array([scene.time.date() < event_day - _ONSET_MARGIN for scene in scenes])

    is_usually_dry = _usually_dry(is_visible, is_wet, is_before)
    largest_shares: Array = np.zeros(len(WATER_THRESHOLDS))
    for is_wet_in_scene in is_wet[~is_before]:
        shares = [_share_without_speckle(mask) for mask in is_wet_in_scene & is_usually_dry]
        largest_shares = np.maximum(largest_shares, shares)
    return largest_shares


def _usually_dry(is_visible: Array, is_wet: Array, is_before: Array) -> Array:
    """Return whether each pixel is usually dry, with the shape (thresholds, height, width).

    That means dry in every scene before the event. For a pixel that was hidden in all of those, it
    means dry in most of the scenes in which it is visible.
    """
    was_visible_before: Array = is_visible[is_before].any(axis=0)
    was_wet_before: Array = is_wet[is_before].any(axis=0)
    wet_count: Array = is_wet.sum(axis=0)
    visible_count: Array = is_visible.sum(axis=0)
    is_mostly_dry = 2 * wet_count < visible_count
    return np.where(was_visible_before, ~was_wet_before, is_mostly_dry)


def _share_without_speckle(mask: Array) -> float:
    """Return the share of a mask's pixels that are set, after removing isolated ones."""
    opened: Array = cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, _SPECKLE_KERNEL)
    return float(opened.mean())
