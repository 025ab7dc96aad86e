"""Turn RGB pictures into the batches of pixels that image models take."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from vidi_tools.models.hub import Weights


def crop_square(picture: NDArray[Any], share: float | None, position: float = 0.5) -> NDArray[Any]:
    """Return a square whose side is `share` of a picture's shorter side, or with None all of it.

    `position` moves the square along the longer side, from 0 at its start to 1 at its end.
    """
    if share is None:
        return picture
    height, width = picture.shape[:2]
    shorter_side = min(height, width)
    side = round(share * shorter_side)
    margin = (shorter_side - side) // 2
    top = margin + int(position * (height - shorter_side))
    left = margin + int(position * (width - shorter_side))
    return picture[top : top + side, left : left + side]


def resize_pictures(pictures: Sequence[NDArray[Any]], width: int, height: int) -> torch.Tensor:
    """Stretch RGB pictures to one size, and return them as (pictures, height, width, 3) bytes."""
    resized = [
        cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA) for picture in pictures
    ]
    return torch.from_numpy(np.stack(resized))


def preprocess(
    weights: Weights, pictures: Sequence[NDArray[Any]], width: int, height: int
) -> torch.Tensor:
    """Return RGB pictures as (pictures, 3, height, width), normalised as a model was trained."""
    normalisation = weights.normalisation
    levels = resize_pictures(pictures, width, height) / 255
    normalised = (levels - torch.tensor(normalisation.mean)) / torch.tensor(normalisation.std)
    return normalised.permute(0, 3, 1, 2)
