"""Turn RGB pictures into the batches of pixels that image models take."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from vidi_tools.models.hub import Weights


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
