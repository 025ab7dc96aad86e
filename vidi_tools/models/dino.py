"""DINOv2, which gives two views of one scene nearly the same vector."""

from typing import Any

import torch
from numpy.typing import NDArray
from torch.nn.functional import normalize

from vidi_tools.models.hub import Weights, autocast

_MEAN, _SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Dino:
    """Call it with grey pictures, of levels 0 to 255. Threads may share it."""

    def __init__(self, weights: Weights, device: str | None = None) -> None:
        self._model = weights.lazily("Dinov2Model", device)

    def __call__(self, pictures: NDArray[Any]) -> NDArray[Any]:
        """One unit vector for each picture."""
        grey = torch.from_numpy(pictures).float()[:, None] / 255
        pixels = (grey - torch.tensor(_MEAN)[:, None, None]) / torch.tensor(_SPREAD)[:, None, None]
        model = self._model()
        with torch.inference_mode(), autocast(model.device):
            tokens = model(pixels.to(model.device)).last_hidden_state.float()
        return normalize(normalize(tokens[:, 0]) + normalize(tokens[:, 1:].mean(1))).cpu().numpy()
