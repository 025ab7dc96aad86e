"""DINOv2, an image encoder that gives two views of one scene nearly the same vector."""

from typing import Any

import torch
from numpy.typing import NDArray
from torch.nn.functional import normalize

from vidi_tools.models.devices import autocast
from vidi_tools.models.hub import Weights

_IMAGENET_MEAN = torch.tensor([0.485, 0.456, 0.406])[:, None, None]
_IMAGENET_STD = torch.tensor([0.229, 0.224, 0.225])[:, None, None]


class Dino:
    """Embeds grey pictures. The model loads on first use, and threads may share it."""

    def __init__(self, weights: Weights, device: str | None = None) -> None:
        self._model = weights.load_lazily("Dinov2Model", device)

    def __call__(self, pictures: NDArray[Any]) -> NDArray[Any]:
        """Return a vector of length 1 for each of (pictures, height, width), of levels 0 to 255."""
        grey = torch.from_numpy(pictures).float()[:, None] / 255
        pixels = (grey - _IMAGENET_MEAN) / _IMAGENET_STD
        model = self._model()
        with torch.inference_mode(), autocast(model.device):
            tokens = model(pixels.to(model.device)).last_hidden_state.float()
        class_token = normalize(tokens[:, 0])
        mean_patch = normalize(tokens[:, 1:].mean(1))
        return normalize(class_token + mean_patch).cpu().numpy()
