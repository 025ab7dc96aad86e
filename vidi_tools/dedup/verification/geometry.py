"""Decide whether two views show the same place, from their keypoints and then from their pixels.

Keypoints that agree on one zoom, rotation and shift show that two frames share *something*. That
may be only a logo or a watermark, so the pictures must also agree over much of their overlap,
unless the camera has moved and the keypoints are spread over the picture.

A *view* is a key frame's small picture with its keypoints. Coordinates *in shares* run from 0 to 1.
"""

from dataclasses import dataclass
from math import atan2, degrees, hypot
from typing import NamedTuple

import cv2
import numpy as np

from vidi_tools.dedup.arrays import Array, unit_rows
from vidi_tools.dedup.fingerprint.keypoints import MARGIN_SHARE, View

_RATIO_TEST = 0.85  # A match's distance must be below this share of the next best's.
_RANSAC_TOLERANCE = 1.3  # pixels of a view's picture
_MIN_INLIERS = 6  # Unrelated frames reach 3.
_MAX_ZOOM = 5.0
_MAX_SIZE_ERROR = 0.6  # octaves between a keypoint's change of size and the zoom
_MAX_ANGLE_ERROR = 30  # degrees between a keypoint's turn and the rotation
_SAME_SPOT = 0.02  # shares of the screen
_DETAIL_BLURS = 1.3, 3.5  # pixels; the detail that is compared lies between these two scales
_FAINT_CONTRAST = 0.7  # grey levels
_WINDOW = (17, 17)  # pixels over which the detail is correlated
_MIN_OVERLAP = 0.2  # as a share of the narrower view
_MIN_LAYOUT_CORRELATION = 0.3
# A logo stays in its spot on the screen, so views that match in place must agree more widely.
_MIN_MEDIAN_IF_MOVED = 0.3
# Repeated shapes, such as tiles or windows, can by chance give inliers in one small patch.
_SMALL_PATCH = 0.2  # of the width and of the height
_MIN_MEDIAN_IF_ONE_PATCH = 0.55
_MIN_MEAN_IN_PLACE = 0.39
_CORRELATION_CAP = 0.6  # before that mean is taken, so that a logo cannot carry it
# Where the camera has moved, so many keypoints over so much of each side are proof enough.
_WIDESPREAD_INLIERS = 15
_WIDESPREAD_SIDE = 0.25
_FLIP = np.array([[-1, 0, 1], [0, 1, 0], [0, 0, 1]])


@dataclass(frozen=True)
class Alignment:
    """How the view `a` lies in the view `b`."""

    transform: Array  # 3 by 3, from (x, y) in `a` to (x, y) in `b`, as shares of the whole frames
    agreement: float  # the median correlation of the pictures' detail, up to 1


class _KeypointFit(NamedTuple):
    """A zoom, rotation and shift between two pictures, and the matches that it explains."""

    matrix: Array  # 2 by 3, in pixels
    is_inlier: Array


def align_views(a: View, b: View, mirrored: bool = False) -> Alignment | None:
    """Return how two views overlap, or None unless they show the same place.

    With `mirrored`, `a` is tried flipped left to right.
    """
    view_a = a.mirrored() if mirrored else a
    points_a, points_b = _match_descriptors(view_a, b)
    # A logo that both views bear may win the first fit, which leaves the second for the scene.
    for _ in range(2):
        fit = _fit_similarity(points_a, points_b)
        if fit is None:
            break
        transform: Array = np.vstack([fit.matrix, (0, 0, 1)]) @ shares_to_pixels(a.picture)
        transform = np.linalg.inv(shares_to_pixels(b.picture)) @ transform
        if mirrored:
            transform = transform @ _FLIP
        in_frames: Array = box_to_frame(b.box) @ transform @ np.linalg.inv(box_to_frame(a.box))
        is_in_place = _is_identity(transform) or _is_identity(in_frames)
        correlations = _local_correlations(view_a.picture, b.picture, fit.matrix)
        median = float(np.median(correlations))
        if is_in_place:
            agrees = float(correlations.clip(0, _CORRELATION_CAP).mean()) > _MIN_MEAN_IN_PLACE
        else:
            spots = points_a[fit.is_inlier, :2] / a.picture.shape[::-1]
            is_one_patch = np.ptp(spots, axis=0).max() < _SMALL_PATCH
            needed = _MIN_MEDIAN_IF_ONE_PATCH if is_one_patch else _MIN_MEDIAN_IF_MOVED
            agrees = median > needed or _is_widespread(spots)
        if agrees:
            return Alignment(in_frames, max(median, 0))
        points_a, points_b = points_a[~fit.is_inlier], points_b[~fit.is_inlier]
    return None


def box_to_frame(box: Array) -> Array:
    """Return the 3 by 3 matrix from (x, y) in shares of a box to shares of its frame."""
    left, top, width, height = box.tolist()
    return np.array([[width, 0, left], [0, height, top], [0, 0, 1]])


def shares_to_pixels(picture: Array) -> Array:
    """Return the 3 by 3 matrix from (x, y) in shares of a picture's sides to its pixels."""
    height, width = picture.shape
    return np.array([[width, 0, -0.5], [0, height, -0.5], [0, 0, 1]])


def _match_descriptors(a: View, b: View) -> tuple[Array, Array]:
    """Return the points of `a` and of `b` that are each other's clear nearest neighbours."""
    if min(len(a.points), len(b.points)) < _MIN_INLIERS:
        return a.points[:0], b.points[:0]
    cosines: Array = _unit_descriptors(a) @ _unit_descriptors(b).T
    rows = np.arange(len(cosines))
    nearest = cosines.argmax(1)
    best = cosines[rows, nearest]
    is_mutual = best >= cosines.max(0)[nearest]
    cosines[rows, nearest] = 0
    # For unit vectors, the squared distance is 2 * (1 - cosine).
    is_clear = 1 - best < _RATIO_TEST**2 * (1 - cosines.max(1))
    kept = is_mutual & is_clear
    return a.points[kept], b.points[nearest[kept]]


def _unit_descriptors(view: View) -> Array:
    descriptors = view.descriptors.astype(np.float32)
    lengths: Array = np.linalg.norm(descriptors, axis=1, keepdims=True)
    return np.asarray(descriptors / (lengths + 1e-6))


def _fit_similarity(points_a: Array, points_b: Array) -> _KeypointFit | None:
    """Return the zoom, rotation and shift that enough matched points agree on, by RANSAC."""
    if len(points_a) < _MIN_INLIERS:
        return None
    similarity, ransac_inliers = cv2.estimateAffinePartial2D(
        points_a[:, :2].copy(),
        points_b[:, :2].copy(),
        ransacReprojThreshold=_RANSAC_TOLERANCE,
        maxIters=500,
    )
    if similarity is None:
        return None
    zoom = hypot(similarity[0, 0], similarity[1, 0])
    if not 1 / _MAX_ZOOM < zoom < _MAX_ZOOM:
        return None
    rotation = degrees(atan2(similarity[1, 0], similarity[0, 0]))
    size_error: Array = np.log2(points_b[:, 2] / points_a[:, 2] / zoom)
    angle_error: Array = (points_b[:, 3] - points_a[:, 3] - rotation + 180) % 360 - 180
    is_inlier = ransac_inliers[:, 0] > 0
    is_inlier &= abs(size_error) < _MAX_SIZE_ERROR
    is_inlier &= abs(angle_error) < _MAX_ANGLE_ERROR
    # SIFT can give one spot several keypoints, which count once.
    spots = set(map(tuple, points_a[is_inlier, :2].round().tolist()))
    return _KeypointFit(similarity, is_inlier) if len(spots) >= _MIN_INLIERS else None


def _is_identity(transform: Array) -> bool:
    return bool(abs(transform - np.eye(3)).max() < _SAME_SPOT)


def _is_widespread(spots: Array) -> bool:
    """Return whether points, in shares of a picture's sides, cover more than a logo could."""
    if len(spots) < _WIDESPREAD_INLIERS:
        return False
    low, high = np.percentile(spots, [10, 90], axis=0)
    return bool((high - low).min() > _WIDESPREAD_SIDE)


def _local_correlations(a: Array, b: Array, similarity: Array) -> Array:
    """Return how well the detail of two aligned pictures agrees around each pixel that they share.

    That is a single 0 if they share too little, or if their light and dark areas lie differently.
    """
    zoom = hypot(similarity[0, 0], similarity[1, 0])
    if zoom > 1:  # Compare on the pixels of the picture that shows things smaller.
        a, b = b, a
        similarity = cv2.invertAffineTransform(similarity)
        zoom = 1 / zoom
    size = b.shape[::-1]
    overlap = (cv2.warpAffine(_central_band(a), similarity, size) > 0.5) & (_central_band(b) > 0)
    if overlap.sum() < _MIN_OVERLAP * a.size * zoom**2:
        return np.zeros(1)
    warped = cv2.warpAffine(_blur(a, 0.7 / zoom), similarity, size, borderMode=cv2.BORDER_REPLICATE)
    target = _blur(b, 0.7)
    layouts = np.stack([_blur(picture, 2)[overlap] for picture in (warped, target)])
    layouts = unit_rows(layouts - layouts.mean(1, keepdims=True))
    if layouts[0] @ layouts[1] < _MIN_LAYOUT_CORRELATION:
        return np.zeros(1)
    detail_a = _detail(warped, zoom)
    detail_b = _detail(target, zoom)
    shared: Array = cv2.blur(detail_a * detail_b, _WINDOW)
    energy: Array = cv2.blur(detail_a**2 + detail_b**2, _WINDOW)
    return np.asarray(2 * shared[overlap] / (energy[overlap] + 0.05))


def _detail(picture: Array, zoom: float) -> Array:
    """Return a picture's detail divided by the contrast nearby, at a finer scale if it is small."""
    fine, coarse = (_blur(picture, sigma * zoom**0.5) for sigma in _DETAIL_BLURS)
    detail: Array = fine - coarse
    contrast: Array = cv2.blur(abs(detail), (9, 9))
    return np.asarray(detail / (contrast + _FAINT_CONTRAST))


def _blur(picture: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(picture.astype(np.float32), (0, 0), sigma)


def _central_band(picture: Array) -> Array:
    """Return a mask that is 0 in the top and bottom margins of a picture, and 1 between them."""
    mask = np.zeros(picture.shape, np.float32)
    margin = round(len(picture) * MARGIN_SHARE)
    mask[margin:-margin] = 1
    return mask
