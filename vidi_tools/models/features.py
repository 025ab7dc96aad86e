"""Extract features from a clip's frames with any image model that transformers has."""

from functools import partial
from pathlib import Path

from torch import Tensor, nn

from vidi_tools.media.frames import sample_frames
from vidi_tools.media.novelty import drop_repeats
from vidi_tools.models.dino import Dinov2
from vidi_tools.models.frozen import FrozenNetwork, Vectors
from vidi_tools.models.hub import Weights, find_weights
from vidi_tools.models.pixels import preprocess

VERSION = 1  # of the features; see `corpus.local.cache`


class FeatureExtractor:
    """A frozen image model that turns a video or an image into features. Threads may share it."""

    def __init__(self, name: str, frames: int, device: str | None) -> None:
        """Find the model `name`, which will see `frames` evenly spaced frames of each video."""
        self._weights = find_weights(name)
        self._frames = frames
        self.name = Path(name).name
        is_dino = self._weights.config.get("model_type") == "dinov2"
        encoder = _DinoEncoder if is_dino else _TransformersEncoder
        self._network = FrozenNetwork(partial(encoder, self._weights), device)
        # The settings that the features depend on, for the name of a cache.
        self.mark = f"{self.name} {self._weights.revision[:12]} {self._network.precision} {frames}"

    def __call__(self, path: Path) -> Vectors:
        """Return a file's features, as (frames, features)."""
        side = self._weights.image_size
        frames = drop_repeats(sample_frames(path, lambda _: self._frames, side).pictures)
        pixels = preprocess(self._weights, frames.pictures, width=side, height=side)
        return self._network(pixels)[frames.stand_ins]


class _DinoEncoder(Dinov2):
    """Gives DINOv2's class token."""

    def forward(self, pixels: Tensor) -> Tensor:
        return super().forward(pixels)[:, 0]


class _TransformersEncoder(nn.Module):
    """Gives the class token of a transformer, or the mean of a convolutional network's map."""

    def __init__(self, weights: Weights) -> None:
        from transformers import AutoModel

        super().__init__()
        # A ViT classifier's files have no pooling layer, which would count as missing weights.
        is_vit = weights.config.get("model_type") == "vit"
        options = {"add_pooling_layer": False} if is_vit else {}
        self.model = weights.load(AutoModel, **options).float()

    def forward(self, pixels: Tensor) -> Tensor:
        hidden: Tensor = self.model(pixels).last_hidden_state.float()
        is_feature_map = hidden.ndim == 4
        return hidden.mean(dim=(2, 3)) if is_feature_map else hidden[:, 0]
