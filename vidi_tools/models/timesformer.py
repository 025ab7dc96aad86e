"""TimeSformer with divided space-time attention. Without its temporal parts, it is a ViT.

It computes the same features as the model of transformers, with fused attention and less work. In
each block, a patch first attends to the same place in the other frames, and then to the other
places in its own frame. A place is a position in the grid of patches, and `width` is the length of
a token. The names of the submodules are keys of the state dicts that runs store.
"""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

_MAX_DROP_PATH_RATE = 0.1  # The rate rises evenly, from 0 in the first block to this in the last.


class _Attention(nn.Module):
    """Multi-head self-attention. The caller applies the output projection, `out`."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(width, 3 * width)
        self.out = nn.Linear(width, width)

    def forward(self, tokens: Tensor, query_count: int | None = None) -> Tensor:
        """Attend within each sequence of (sequences, length, width) tokens.

        With `query_count`, return the result for only that many first tokens of each sequence.
        """
        qkv = self.qkv(tokens).unflatten(-1, (3, self.heads, -1))
        query, key, value = qkv.permute(2, 0, 3, 1, 4)  # Each is (sequences, heads, length, -1).
        attended = functional.scaled_dot_product_attention(query[:, :, :query_count], key, value)
        return attended.transpose(1, 2).flatten(2)


class _Block(nn.Module):
    """One layer: temporal attention if it has any, spatial attention, and an MLP."""

    def __init__(
        self, config: Mapping[str, Any], has_temporal_attention: bool, drop_path_rate: float
    ) -> None:
        super().__init__()
        width = config["hidden_size"]
        heads = config["num_attention_heads"]
        epsilon = config["layer_norm_eps"]
        self.has_temporal_attention = has_temporal_attention
        self.drop_path_rate = drop_path_rate
        self.layernorm_before = nn.LayerNorm(width, epsilon)
        self.layernorm_after = nn.LayerNorm(width, epsilon)
        self.space = _Attention(width, heads)
        self.widen = nn.Linear(width, config["intermediate_size"])  # The two layers of the MLP.
        self.narrow = nn.Linear(config["intermediate_size"], width)
        if has_temporal_attention:
            self.time_layernorm = nn.LayerNorm(width, epsilon)
            self.time = _Attention(width, heads)
            self.time_dense = nn.Linear(width, width)

    def forward(self, class_token: Tensor, patches: Tensor, is_last: bool) -> tuple[Tensor, Tensor]:
        """Return the new (clips, width) class token and (clips, frames, places, width) patches.

        After the last block only the class token is read, so that block leaves the patches undone.
        """
        if self.has_temporal_attention:
            patches = patches + self._drop_path(self._attend_in_time(patches))
        attended = self._attend_in_space(class_token, patches, only_class_token=is_last)
        attended = self._drop_path(attended)
        class_token = class_token + attended[:, :, 0].mean(dim=1)  # The mean over the frames.
        class_token = self._add_mlp(class_token)
        if not is_last:
            patches = self._add_mlp(patches + attended[:, :, 1:])
        return class_token, patches

    def _attend_in_time(self, patches: Tensor) -> Tensor:
        """Return what temporal attention adds to the patches."""
        clips, frames, places, width = patches.shape
        sequences = self.time_layernorm(patches).transpose(1, 2).reshape(-1, frames, width)
        # `time.out` and `time_dense` are two linear maps in a row. Their product is cheaper to
        # form than it is to apply both.
        weight = self.time_dense.weight @ self.time.out.weight
        bias = self.time_dense(self.time.out.bias)
        attended = functional.linear(self.time(sequences), weight, bias)
        return attended.view(clips, places, frames, width).transpose(1, 2)

    def _attend_in_space(
        self, class_token: Tensor, patches: Tensor, only_class_token: bool
    ) -> Tensor:
        """Return what spatial attention adds, as (clips, frames, tokens, width).

        The first token of each frame is its copy of the class token, and the patches follow.
        """
        clips, frames = patches.shape[:2]
        class_token_copies = class_token[:, None, None].expand(-1, frames, 1, -1)
        tokens = torch.cat([class_token_copies, patches], dim=2)
        sequences = self.layernorm_before(tokens).flatten(0, 1)
        attended = self.space(sequences, query_count=1 if only_class_token else None)
        projected: Tensor = self.space.out(attended).unflatten(0, (clips, frames))
        return projected

    def _add_mlp(self, tokens: Tensor) -> Tensor:
        hidden = functional.gelu(self.widen(self.layernorm_after(tokens)))
        return tokens + self._drop_path(self.narrow(hidden))

    def _drop_path(self, residual: Tensor) -> Tensor:
        """Apply stochastic depth: in training, zero some clips' residuals and scale up the rest."""
        if not self.training or not self.drop_path_rate:
            return residual
        keep_rate = 1 - self.drop_path_rate
        one_for_each_clip = (len(residual),) + (1,) * (residual.ndim - 1)
        keep = residual.new_empty(one_for_each_clip).bernoulli_(keep_rate)
        return residual * (keep / keep_rate)


class TimeSformer(nn.Module):
    """The TimeSformer backbone for clips of `frames` frames, or a ViT if `frames` is None."""

    def __init__(self, config: Mapping[str, Any], frames: int | None) -> None:
        super().__init__()
        patch_size = config["patch_size"]
        depth = config["num_hidden_layers"]
        self.width = config["hidden_size"]
        self.places = (config["image_size"] // patch_size) ** 2
        self.patches = nn.Conv2d(3, self.width, kernel_size=patch_size, stride=patch_size)
        self.cls_token = nn.Parameter(torch.zeros(1, 1, self.width))
        self.position_embeddings = nn.Parameter(torch.zeros(1, 1 + self.places, self.width))
        self.time_embeddings = nn.Parameter(torch.zeros(1, frames, self.width)) if frames else None
        self.blocks = nn.ModuleList()
        for number in range(depth):
            # A ViT is trained without drop path.
            rate = _MAX_DROP_PATH_RATE * number / max(depth - 1, 1) if frames else 0.0
            block = _Block(config, has_temporal_attention=bool(frames), drop_path_rate=rate)
            self.blocks.append(block)
        self.norm = nn.LayerNorm(self.width, config["layer_norm_eps"])

    def forward(self, pixels: Tensor) -> Tensor:
        """Return (clips, width) features for normalised (clips, frames, 3, size, size) pixels."""
        patches = self._embed_patches(pixels)
        class_token = self.cls_token + self.position_embeddings[:, :1]
        class_token = class_token[0].expand(len(pixels), -1)
        for number, block in enumerate(self.blocks, start=1):
            class_token, patches = block(class_token, patches, is_last=number == len(self.blocks))
        features: Tensor = self.norm(class_token)
        return features

    def _embed_patches(self, pixels: Tensor) -> Tensor:
        """Return the patches' tokens, with place and time, as (clips, frames, places, width)."""
        clips, frames = pixels.shape[:2]
        grids = self.patches(pixels.flatten(0, 1))  # (clips * frames, width, rows, columns)
        tokens = grids.flatten(2).transpose(1, 2) + self.position_embeddings[:, 1:]
        patches: Tensor = tokens.unflatten(0, (clips, frames))
        if self.time_embeddings is not None:
            patches = patches + self.time_embeddings[:, :, None]
        return patches
