"""Array helpers that the steps of `dedup` share."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]


def unit_rows(pictures: Array, noise: float = 1e-3) -> Array:
    """Return each picture flattened to a vector of length 1, so that dot products are cosines.

    A picture whose values are hardly above `noise` gives a shorter vector, and so matches nothing.
    """
    rows = pictures.reshape(len(pictures), -1)
    energy: Array = np.einsum("ij,ij->i", rows, rows) + noise**2 * rows.shape[1]
    lengths: Array = np.sqrt(energy)
    return rows / lengths[:, None]


def size_for_area(picture: Array, pixels: int, shortest: int = 16) -> tuple[int, int]:
    """Return the width and height at which a picture has about `pixels` pixels."""
    height, width = picture.shape
    scale = (pixels / (height * width)) ** 0.5
    return max(round(width * scale), shortest), max(round(height * scale), shortest)


def resize(picture: Array, size: tuple[int, int]) -> Array:
    """Return a grey picture at another (width, height), without aliasing if it shrinks."""
    shrinks = size[0] * size[1] < picture.size
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)
