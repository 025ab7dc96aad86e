"""Embed clips with any frozen image or video encoder that transformers has."""

import inspect
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import normalize

from vidi_tools import jobs
from vidi_tools.corpus.local.cache import Cache
from vidi_tools.errors import VidiError
from vidi_tools.media.frames import sample_frames
from vidi_tools.models.caching import KeyedFile, fill_cache
from vidi_tools.models.devices import is_out_of_memory, single_threaded_torch
from vidi_tools.models.frozen import FrozenNetwork, Vectors, unit_vectors
from vidi_tools.models.hub import Weights, find_weights, first_line
from vidi_tools.models.pixels import resize_pictures
from vidi_tools.models.preprocessing import Preprocessing, config_for_clips, own_frame_count

VERSION = 1  # of the embeddings; see `corpus.local.cache`


class ClipEncoder:
    """A frozen encoder that gives a clip one unit vector. It is loaded only on a cache miss.

    A video model sees a clip's frames together. An image model's embeddings of them are averaged.
    """

    def __init__(self, root: Path, weights: str, device: str | None = None) -> None:
        """Find the model `weights`. Its caches are those of the corpus folder `root`."""
        self.weights = find_weights(weights)
        self._root = root
        self._device = device
        self._preprocessing = Preprocessing.read(self.weights)
        self._is_video_model = own_frame_count(self.weights) is not None
        self._networks: dict[int, FrozenNetwork] = {}  # by the number of frames

    def clips(self, files: Sequence[KeyedFile], frames: int, progress: jobs.Progress) -> Vectors:
        """Return the embedding of each file, from `frames` evenly spaced frames.

        `preprocessing.choose_frame_count` gives a number that the model can take.
        """
        network = self._network(frames)
        mark = f"{Path(self.weights.name).name} {self.weights.revision[:12]} {network.precision}"
        cache = Cache.for_method(self._root, "clip-embeddings", VERSION, mark, frames)

        def embed(path: Path) -> Vectors:
            shorter_side = round(self._preprocessing.size / self._preprocessing.framing.crop_share)
            pixels = self._pixels(sample_frames(path, lambda _: frames, shorter_side).pictures)
            if self._is_video_model:  # An image stands for every frame.
                pixels = pixels.expand(frames, -1, -1, -1)[None]
            return np.asarray(unit_vectors(network(pixels)).mean(axis=0))

        with single_threaded_torch():
            fill_cache(cache, files, embed, progress, "embedding")
        return unit_vectors(np.stack([cache.load(file.content) for file in files]))

    def _network(self, frames: int) -> FrozenNetwork:
        if frames not in self._networks:
            build = partial(_PooledEncoder, self.weights, frames)
            self._networks[frames] = FrozenNetwork(
                build, self._device, takes_clips=self._is_video_model
            )
        return self._networks[frames]

    def _pixels(self, pictures: Sequence[NDArray[Any]]) -> Tensor:
        """Return RGB pictures as the model takes them: (pictures, 3, size, size)."""
        steps = self._preprocessing
        crops = [steps.framing.crop(picture) for picture in pictures]
        levels = resize_pictures(crops, width=steps.size, height=steps.size) / 255
        if steps.is_bgr:
            levels = levels.flip(-1)
        normalised = (levels - torch.tensor(steps.mean)) / torch.tensor(steps.std)
        return normalised.permute(0, 3, 1, 2)


class _PooledEncoder(nn.Module):
    """Gives one vector for each picture or clip, whatever the form of the model's output."""

    def __init__(self, weights: Weights, frames: int) -> None:
        import transformers

        super().__init__()
        self._name = weights.name
        config = config_for_clips(weights, frames)
        model_class = transformers.MODEL_MAPPING.get(type(config), transformers.AutoModel)
        # A classifier's files have no pooling layer, which would count as missing weights.
        has_optional_pooler = "add_pooling_layer" in inspect.signature(model_class).parameters
        options = {"add_pooling_layer": False} if has_optional_pooler else {}
        self.model = weights.load(model_class, config=config, dtype=torch.float32, **options)
        self._has_class_token = any("cls_token" in name for name in self.model.state_dict())

    def forward(self, pixels: Tensor) -> Tensor:
        try:
            return self._pool(self._encode(pixels))
        except Exception as error:  # Each kind of model fails in its own way.
            if is_out_of_memory(error):
                raise
            raise VidiError(
                f"{self._name} is another kind of model: {first_line(error)} "
                "Give an image or video encoder."
            ) from None

    def _encode(self, pixels: Tensor) -> Any:
        # A model with a text encoder has one of the first two. The third skips V-JEPA's predictor.
        for name in ("get_video_features", "get_image_features", "get_vision_features"):
            if hasattr(self.model, name):
                return getattr(self.model, name)(pixels)
        return self.model(pixels)

    def _pool(self, output: Any) -> Tensor:
        """Return (inputs, features), from a model's output or its (inputs, tokens, width)."""
        pooled: Tensor | None = getattr(output, "pooler_output", None)
        if pooled is not None:
            return pooled.flatten(1)
        hidden: Tensor = getattr(output, "last_hidden_state", output).float()
        if hidden.ndim == 4:  # a convolutional network's feature map
            return hidden.mean(dim=(2, 3))
        if not self._has_class_token:
            return hidden.mean(dim=1)
        # Some models were trained on the class token, and others on the mean of the patches.
        return torch.cat([normalize(hidden[:, 0]), normalize(hidden[:, 1:].mean(dim=1))], dim=1)
