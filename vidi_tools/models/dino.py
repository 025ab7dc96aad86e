"""DINOv2, an image encoder that gives two views of one scene nearly the same vector."""

import math
from functools import partial
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import interpolate, normalize

from vidi_tools.models.checkpoint import Checkpoint
from vidi_tools.models.frozen import FrozenNetwork, Vectors
from vidi_tools.models.hub import Weights
from vidi_tools.models.transformer import (
    BlockNames,
    PatchEmbedding,
    Settings,
    as_sequence,
    read_blocks,
)

_IMAGENET_MEAN = torch.tensor([0.485, 0.456, 0.406])[:, None, None]
_IMAGENET_STD = torch.tensor([0.229, 0.224, 0.225])[:, None, None]
_BLOCK_NAMES = BlockNames(
    blocks="encoder.layer",
    attention_norm="norm1",
    query_key_value=(
        "attention.attention.query",
        "attention.attention.key",
        "attention.attention.value",
    ),
    attention_output="attention.output.dense",
    mlp_norm="norm2",
)


class Dino:
    """Embeds grey pictures. The model loads on first use, and threads may share it."""

    def __init__(self, weights: Weights, device: str | None = None) -> None:
        self._network = FrozenNetwork(partial(_SceneEncoder, weights), device)

    def __call__(self, pictures: NDArray[Any]) -> Vectors:
        """Return a vector of length 1 for each of (pictures, height, width), of levels 0 to 255."""
        grey = torch.from_numpy(pictures).float()[:, None] / 255
        return self._network((grey - _IMAGENET_MEAN) / _IMAGENET_STD)


class Dinov2(nn.Module):
    """Turns (batch, 3, height, width) pixels into tokens, of which the class token is the first."""

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        settings = Settings.from_config(weights.config)
        checkpoint = Checkpoint.read(weights, "dinov2")
        self.patches = PatchEmbedding(checkpoint.under("embeddings.patch_embeddings.projection"))
        self.class_token = checkpoint.parameter("embeddings.cls_token")
        self.positions = checkpoint.parameter("embeddings.position_embeddings")
        self.blocks = read_blocks(checkpoint, _BLOCK_NAMES, settings)
        self.norm = checkpoint.layer_norm("layernorm", settings.epsilon)
        self._positions_by_size: dict[torch.Size, Tensor] = {}

    def forward(self, pixels: Tensor) -> Tensor:
        grid = self.patches(pixels)
        patches = as_sequence(grid) + self._patch_positions(grid.shape[2:])
        class_token = (self.class_token + self.positions[:, :1]).expand(len(pixels), -1, -1)
        tokens: Tensor = self.norm(self.blocks(torch.cat([class_token, patches], dim=1)))
        return tokens

    def _patch_positions(self, size: torch.Size) -> Tensor:
        """Return the position embeddings, resampled to a grid of (rows, columns)."""
        if size not in self._positions_by_size:
            trained = self.positions[:, 1:]
            side = math.isqrt(trained.shape[1])
            grid = trained.transpose(1, 2).reshape(1, -1, side, side)
            self._positions_by_size[size] = as_sequence(interpolate(grid, size, mode="bicubic"))
        return self._positions_by_size[size]


class _SceneEncoder(Dinov2):
    """Gives the direction halfway between the class token and the mean of the patches."""

    def forward(self, pixels: Tensor) -> Tensor:
        tokens = super().forward(pixels)
        class_token = normalize(tokens[:, 0])
        mean_patch = normalize(tokens[:, 1:].mean(1))
        return normalize(class_token + mean_patch)
