"""Extract features from a clip's frames with any image model that transformers has."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from vidi_tools.media.frames import sample_frames
from vidi_tools.models.devices import autocast
from vidi_tools.models.hub import find_weights
from vidi_tools.models.pixels import preprocess

VERSION = 1  # of the features; see `corpus.local.cache`


class FeatureExtractor:
    """A frozen image model that turns a video or an image into features. Threads may share it."""

    def __init__(self, name: str, frames: int, device: str | None) -> None:
        """Find the model `name`, which will see `frames` evenly spaced frames of each video."""
        self._weights = find_weights(name)
        self._frames = frames
        self.name = Path(name).name
        # The settings that the features depend on, for the name of a cache.
        self.mark = f"{self.name} {self._weights.revision[:12]} {frames}"
        # A ViT classifier's files have no pooling layer, which would count as missing weights.
        is_vit = self._weights.config.get("model_type") == "vit"
        options = {"add_pooling_layer": False} if is_vit else {}
        self._model = self._weights.load_lazily("AutoModel", device, **options)

    def __call__(self, path: Path) -> NDArray[Any]:
        """Return a file's features, as (frames, features)."""
        model = self._model()
        side = self._weights.image_size
        pictures = sample_frames(path, lambda _: self._frames, side).pictures
        pixels = preprocess(self._weights, pictures, width=side, height=side)
        with torch.inference_mode(), autocast(model.device):
            hidden = model(pixels.to(model.device)).last_hidden_state.float()
        # A convolutional network gives a map to average, and a transformer a class token.
        is_feature_map = hidden.ndim == 4
        features = hidden.mean(dim=(2, 3)) if is_feature_map else hidden[:, 0]
        return np.asarray(features.cpu())
