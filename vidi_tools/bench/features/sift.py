"""Describe a clip's appearance by SIFT descriptors on a dense grid."""

from itertools import product
from pathlib import Path

import cv2
import numpy as np

from vidi_tools.bench.arrays import Array
from vidi_tools.media.frames import sample_frames

VERSION = 1  # of the descriptors; see `corpus.local.cache`
_KEY_FRAMES = 4
_SHORTER_SIDE_PIXELS = 144
_GRID_STEP_PIXELS = 12
_KEYPOINT_SIZES = (3, 6)  # in pixels; a descriptor spans six times its keypoint's size
_OPENCV_SIFT_NORM = 512  # the length of OpenCV's descriptors


def dense_sift(path: Path) -> Array:
    """Return the SIFT descriptors of a clip's key frames, with the shape (points, 130).

    A row has the point's y and x, as shares of the height and the width, and then its 128 values.
    """
    sift = cv2.SIFT.create()
    _, frames = sample_frames(path, lambda _: _KEY_FRAMES, _SHORTER_SIDE_PIXELS)
    rows = []
    for frame in frames:
        grey = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)
        height, width = grey.shape
        keypoints, values = sift.compute(grey, _grid_keypoints(height, width))
        points = [keypoint.pt for keypoint in keypoints]
        positions = np.array([(y / height, x / width) for x, y in points])
        rows.append(np.hstack([positions, values / _OPENCV_SIFT_NORM]))
    return np.vstack(rows).astype(np.float16)


def _grid_keypoints(height: int, width: int) -> list[cv2.KeyPoint]:
    """Return an upright keypoint of each size at the centre of each cell of the grid."""
    margin = _GRID_STEP_PIXELS // 2
    ys = range(margin, height, _GRID_STEP_PIXELS)
    xs = range(margin, width, _GRID_STEP_PIXELS)
    return [cv2.KeyPoint(x, y, size, 0) for size, y, x in product(_KEYPOINT_SIZES, ys, xs)]
