"""SIFT keypoints of a key frame, and the short binary code by which each can be searched for."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from vidi_tools.dedup.arrays import Array, resize, size_for_area

MAX_KEYPOINTS = 500
CODE_BITS = 40
# Logos, tickers and timestamps are mostly in the top and bottom seventh, which are left out.
MARGIN_SHARE = 1 / 7
_SIFT_PIXELS = 100_000
_PICTURE_PIXELS = 128 * 72
_CONTRAST_THRESHOLD = 0.02  # half of SIFT's usual, for night and fog

# A descriptor is a histogram of 4 rows, 4 columns and 8 gradient directions. Each bit of a code is
# the sign of one wave over that histogram, given as its frequency down, across and around (where a
# negative number means a sine). These are the waves that vary most on real footage, among those
# whose mean is about zero.
_CODE_WAVES = [
    *((0, 1, 1), (0, 0, -1), (1, 0, -1), (0, 3, 1), (0, 1, 2), (0, 0, -2), (2, 0, -1), (0, 1, 0)),
    *((1, 0, 2), (0, 1, -1), (1, 1, 1), (1, 0, -2), (0, 1, -2), (2, 1, -1), (1, 0, 1), (1, 2, 1)),
    *((1, 0, 0), (3, 0, -1), (1, 2, -1), (1, 1, -2), (1, 1, 2), (0, 2, -1), (2, 3, 1), (2, 2, -1)),
    *((3, 2, -1), (2, 1, 1), (3, 1, -1), (1, 3, 1), (0, 2, -2), (1, 1, 0), (0, 1, 3), (1, 2, 2)),
    *((2, 0, -2), (1, 2, -2), (2, 0, 1), (2, 1, 2), (0, 0, -3), (1, 0, -3), (2, 1, -2), (1, 0, 3)),
]
# A wave that sums to zero must give the same bit in whichever order the threads of BLAS add it up.
_ROUNDING_ERROR = 1e-6
_BIT_VALUES = 1 << np.arange(CODE_BITS - 1, -1, -1, dtype=np.uint64)
# A mirror reverses a descriptor's rows, and the sense of its directions.
_MIRRORED_BINS = np.arange(128).reshape(4, 4, 8)[::-1, :, -np.arange(8)].ravel()


@dataclass(frozen=True)
class View:
    """What a key frame shows, in a form that survives zoom, rotation and people passing by.

    Positions and sizes are in pixels of `picture`. The strongest keypoint comes first.
    """

    picture: Array  # uint8, about 128 by 72
    box: Array  # where that was in the frame: left, top, width and height, as shares of the frame
    points: Array  # (keypoints, 4): x, y, size, and angle in degrees
    descriptors: Array  # (keypoints, 128): RootSIFT, as uint8

    def mirrored(self) -> Self:
        """Return the view that the same frame would give if it were flipped left to right."""
        points = self.points.copy()
        points[:, 0] = self.picture.shape[1] - 1 - points[:, 0]
        points[:, 3] = 180 - points[:, 3]
        descriptors = self.descriptors[:, _MIRRORED_BINS]
        return type(self)(self.picture[:, ::-1], self.box, points, descriptors)

    def codes(self) -> Array:
        """Return a code of `CODE_BITS` bits for each keypoint. Like keypoints get like codes."""
        bits = self.descriptors.astype(np.float64) @ _PROJECTION > _ROUNDING_ERROR
        return np.asarray(bits @ _BIT_VALUES, np.uint64)


def detect_view(frame: Array, box: Array) -> View:
    """Return the view of one part of a grey uint8 frame. `box` is as in `View`."""
    left, top, width, height = (box * np.tile(frame.shape[::-1], 2)).round().astype(int).tolist()
    still = frame[top : top + max(height, 1), left : left + max(width, 1)]
    picture = resize(still, size_for_area(still, _PICTURE_PIXELS))
    large = resize(still, size_for_area(still, _SIFT_PIXELS))
    margin = round(len(large) * MARGIN_SHARE)
    band = cv2.createCLAHE(2, (4, 4)).apply(large[margin:-margin])
    sift = cv2.SIFT.create(MAX_KEYPOINTS, contrastThreshold=_CONTRAST_THRESHOLD)
    keypoints, descriptors = sift.detectAndCompute(band, None)
    if not keypoints:
        return View(picture, box, np.zeros((0, 4), np.float32), np.zeros((0, 128), np.uint8))
    strongest = np.argsort([-keypoint.response for keypoint in keypoints])[:MAX_KEYPOINTS]
    points = np.array([(*each.pt, each.size, each.angle) for each in keypoints], np.float32)
    points[:, 1] += margin
    scale = np.divide(picture.shape, large.shape)[::-1]
    points[:, :2] = (points[:, :2] + 0.5) * scale - 0.5
    points[:, 2] *= scale.mean()
    return View(picture, box, points[strongest], _root_sift(descriptors[strongest]))


def mirror_codes(codes: Array) -> Array:
    """Return the codes that the same keypoints have in a mirrored frame."""
    is_flipped = (_PROJECTION[_MIRRORED_BINS] * _PROJECTION).sum(0) < 0
    return np.asarray(codes ^ (is_flipped @ _BIT_VALUES))


def _root_sift(descriptors: Array) -> Array:
    """Return the square roots of the histograms' shares, which match better than the counts."""
    shares: Array = descriptors / (descriptors.sum(1, keepdims=True) + 1e-6)
    levels: Array = 510 * np.sqrt(shares)
    return levels.clip(0, 255).astype(np.uint8)


def _wave(down: int, across: int, around: int) -> Array:
    cells = (np.arange(4) + 0.5) * np.pi / 4
    directions = np.arange(8) * np.pi / 4 * abs(around)
    circular = np.sin(directions) if around < 0 else np.cos(directions)
    wave: Array = np.einsum("i,j,k->ijk", np.cos(down * cells), np.cos(across * cells), circular)
    return wave.ravel()


_PROJECTION = np.array([_wave(*frequencies) for frequencies in _CODE_WAVES], np.float32).T
