"""Measure how much the texture of a satellite sequence changes from scene to scene.

Texture is described by properties of the grey-level co-occurrence matrix (GLCM) of the hue, the
saturation and the value of the true-colour picture.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
from skimage.feature import graycomatrix, graycoprops

from vidi_tools.bench.arrays import Array
from vidi_tools.corpus.local.scenes import Scene
from vidi_tools.media.rasters import true_colour

_SIDE_PIXELS = 128
_GREY_LEVELS = 16
_GLCM_PROPERTIES = ("contrast", "dissimilarity", "homogeneity", "energy", "correlation")
_TEXTURE_LENGTH = 3 * len(_GLCM_PROPERTIES)
_MIN_VISIBLE_SHARE = 0.1  # of a scene, for it to be used
_MIN_SHARED_SHARE = 0.05  # visible in both of two scenes, for them to be compared

# These are on the scale of 0 to 255.
_WHITE_MAX_SATURATION = 25
_WHITE_MIN_VALUE = 180
_MIN_VALUE = 20
_MAX_VALUE = 245
_MIN_SATURATION = 8
_MAX_SATURATION = 245
_CLOUD_SHARE_OF_WHITE = 0.8


class _MaskedScene(NamedTuple):
    """A scene as a small HSV picture, with whether each pixel shows the ground."""

    hsv: Array
    is_visible: Array


def texture_change(scenes: Sequence[Scene]) -> Array:
    """Return the largest and then the mean change of each texture property: 30 values.

    Changes are between consecutive usable scenes, on the pixels that are visible in both.
    """
    masked_scenes = [_mask_scene(scene) for scene in scenes]
    usable = [scene for scene in masked_scenes if scene.is_visible.mean() > _MIN_VISIBLE_SHARE]
    changes: list[Array] = []
    for earlier, later in pairwise(usable):
        is_shared = earlier.is_visible & later.is_visible
        if is_shared.mean() > _MIN_SHARED_SHARE:
            difference = _texture(earlier.hsv, is_shared) - _texture(later.hsv, is_shared)
            changes.append(np.abs(difference))
    if not changes:
        return np.zeros(2 * _TEXTURE_LENGTH)
    largest: Array = np.max(changes, axis=0)
    mean: Array = np.mean(changes, axis=0)
    return np.concatenate([largest, mean])


def _mask_scene(scene: Scene) -> _MaskedScene:
    """Return a scene with its cloud and its pixels of extreme colour marked as hidden."""
    size = (_SIDE_PIXELS, _SIDE_PIXELS)
    rgb: Array = cv2.resize(true_colour(scene.path), size, interpolation=cv2.INTER_AREA)
    hsv: Array = cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV_FULL)
    saturation = hsv[..., 1]
    value = hsv[..., 2]

    # Cloud is whatever comes near the brightness of the scene's evenly white parts.
    is_white: Array = (saturation < _WHITE_MAX_SATURATION) & (value > _WHITE_MIN_VALUE)
    white_value = float(value[is_white].mean()) if is_white.any() else 255
    is_cloud: Array = rgb.min(axis=2) > _CLOUD_SHARE_OF_WHITE * white_value
    has_extreme_value: Array = (value < _MIN_VALUE) | (value > _MAX_VALUE)
    has_extreme_saturation: Array = (saturation < _MIN_SATURATION) | (saturation > _MAX_SATURATION)
    is_hidden: Array = is_cloud | has_extreme_value | has_extreme_saturation

    despeckled = cv2.medianBlur(is_hidden.astype(np.uint8), 3)
    grown: Array = cv2.dilate(despeckled, np.ones((3, 3), np.uint8))
    return _MaskedScene(hsv, is_visible=grown == 0)


def _texture(hsv: Array, is_visible: Array) -> Array:
    """Return the GLCM properties of the visible pixels, for each of the three channels."""
    properties = []
    for channel in hsv.transpose(2, 0, 1):
        # Hidden pixels get level 0, whose row and column are then cut from the matrix.
        levels = channel // (256 // _GREY_LEVELS) + 1
        masked_levels = np.where(is_visible, levels, 0).astype(np.uint8)
        glcm = graycomatrix(
            masked_levels,
            distances=[1],
            angles=[0, np.pi / 2],
            levels=_GREY_LEVELS + 1,
            symmetric=True,
        )
        properties += [graycoprops(glcm[1:, 1:], name).mean() for name in _GLCM_PROPERTIES]
    return np.array(properties)
