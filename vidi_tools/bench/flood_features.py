"""What the two flood baselines measure on a sequence."""

from collections.abc import Sequence
from datetime import date, timedelta
from itertools import pairwise

import cv2
import numpy as np
from skimage.feature import graycomatrix, graycoprops

from vidi_tools.corpus.local.scenes import Scene
from vidi_tools.media.rasters import Raster, read_bands, true_colour
from vidi_tools.records.patches import CLOUD_CLASSES, SHADOW_CLASS

WATER_LEVELS = (0.0, 0.2)  # of MNDWI
_HIDDEN = (0, 1, SHADOW_CLASS, *CLOUD_CLASSES, 11)  # 11 is snow, which the index takes for water
_ONSET = timedelta(5)  # A map's date is that of its image, and the water may have come earlier.
_SIDE, _GREYS = 128, 16
_PROPERTIES = ("contrast", "dissimilarity", "homogeneity", "energy", "correlation")


def water_index(green: Raster, swir: Raster) -> Raster:
    """MNDWI, which is above 0 on open water."""
    green, swir = green.astype(np.float32), swir.astype(np.float32)
    return np.asarray((green - swir) / np.maximum(green + swir, 1))


def new_water(scenes: Sequence[Scene], day: date) -> Raster:
    """For each of `WATER_LEVELS`, the largest share of the patch that is wet and is usually dry."""
    clear, wet = [], []
    for scene in scenes:
        green, swir, classes = read_bands(scene.path, "B03", "B11", "SCL")
        clear.append(~np.isin(classes, _HIDDEN))
        wet.append((water_index(green, swir) > np.array(WATER_LEVELS)[:, None, None]) & clear[-1])
    early = np.array([scene.time.date() < day - _ONSET for scene in scenes])
    seen, water = np.stack(clear), np.stack(wet)
    # Dry before the event; or, where cloud hid all of that, on most days.
    dry = np.where(seen[early].any(0), ~water[early].any(0), 2 * water.sum(0) < seen.sum(0))
    # A lone pixel is noise.
    speck = np.ones((3, 3), np.uint8)
    shares = [
        [
            cv2.morphologyEx(level.astype(np.uint8), cv2.MORPH_OPEN, speck).mean()
            for level in each & dry
        ]
        for each in water[~early]
    ]
    return np.asarray(np.reshape(shares, (-1, len(WATER_LEVELS))).max(0, initial=0))


def texture_change(scenes: Sequence[Scene], day: date) -> Raster:
    """The most and the mean by which co-occurrence in H, S and V changes between two scenes."""
    views = [view for view in map(_masked_hsv, scenes) if view[1].mean() > 0.1]
    changes = [
        np.abs(_texture(a, shown) - _texture(b, shown))
        for (a, in_a), (b, in_b) in pairwise(views)
        if (shown := in_a & in_b).mean() > 0.05
    ] or [np.zeros(3 * len(_PROPERTIES))]
    return np.concatenate([np.max(changes, 0), np.mean(changes, 0)])


def _masked_hsv(scene: Scene) -> tuple[Raster, Raster]:
    picture = cv2.resize(true_colour(scene.path), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    hsv = cv2.cvtColor(picture, cv2.COLOR_RGB2HSV_FULL)
    saturation, value = hsv[..., 1], hsv[..., 2]
    # Cloud is whatever comes near the brightness of the scene's evenly white parts.
    white = value[(saturation < 25) & (value > 180)]
    is_cloud = picture.min(2) > 0.8 * (white.mean() if white.size else 255)
    hidden = is_cloud | (value < 20) | (value > 245) | (saturation < 8) | (saturation > 245)
    grown = cv2.dilate(cv2.medianBlur(hidden.astype(np.uint8), 3), np.ones((3, 3), np.uint8))
    return hsv, grown == 0


def _texture(hsv: Raster, shown: Raster) -> Raster:
    # Hidden pixels get grey 0, whose row and column are then cut from the matrix.
    bands = np.where(shown, hsv.transpose(2, 0, 1) // (256 // _GREYS) + 1, 0).astype(np.uint8)
    matrices = (
        graycomatrix(band, [1], [0, np.pi / 2], _GREYS + 1, symmetric=True)[1:, 1:]
        for band in bands
    )
    return np.array(
        [graycoprops(matrix, name).mean() for matrix in matrices for name in _PROPERTIES]
    )
