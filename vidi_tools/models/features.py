"""The features of any image network that transformers has."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from vidi_tools.media.frames import sample_frames
from vidi_tools.models.hub import Weights, autocast, find_weights


def as_input(weights: Weights, pictures: list[NDArray[Any]], size: tuple[int, int]) -> torch.Tensor:
    """RGB pictures at a width and height, in the levels that a model was trained on."""
    resized = np.stack(
        [cv2.resize(picture, size, interpolation=cv2.INTER_AREA) for picture in pictures]
    )
    mean, spread = map(torch.tensor, weights.pixels)
    return ((torch.from_numpy(resized) / 255 - mean) / spread).permute(0, 3, 1, 2)


class FeatureExtractor:
    """Call it with a file, for a row a frame. Threads may share it."""

    def __init__(self, name: str, frames: int, device: str | None) -> None:
        self._weights, self._frames = find_weights(name), frames
        self.name = Path(name).name
        self.mark = f"{self.name} {self._weights.revision[:12]} {frames}"
        is_vit = self._weights.config.get("model_type") == "vit"
        self._model = self._weights.lazily(
            "AutoModel", device, **{"add_pooling_layer": False} if is_vit else {}
        )

    def __call__(self, path: Path) -> NDArray[Any]:
        model, size = self._model(), self._weights.size
        pixels = as_input(
            self._weights, sample_frames(path, lambda _: self._frames, size)[1], (size, size)
        )
        with torch.inference_mode(), autocast(model.device):
            hidden = model(pixels.to(model.device)).last_hidden_state.float()
        # The mean of a feature map, or a transformer's class token.
        return np.asarray((hidden.mean((2, 3)) if hidden.ndim == 4 else hidden[:, 0]).cpu())
