"""TimeSformer with divided space-time attention, and the ViT that it is without time.

It gives the logits of transformers' model, with fused attention and less work.
"""

import re
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

_DROP_PATH = 0.1  # by the last block
# From the names in ViT and TimeSformer files to ours. The first that matches counts.
_NAMES = {
    r"embeddings\.patch_embeddings\.projection": "patches",
    r"embeddings\.(cls_token|position_embeddings|time_embeddings)": r"\1",
    r"layernorm": "norm",
    r"#temporal_attention\.attention\.qkv": "#time.qkv",
    r"#temporal_attention\.output\.dense": "#time.out",
    r"#temporal_(layernorm|dense)": r"#time_\1",
    r"#attention\.attention\.(qkv|query|key|value)": r"#space.\1",
    r"#attention\.output\.dense": "#space.out",
    r"#(layernorm_before|layernorm_after)": r"#\1",
    r"#intermediate\.dense": "#widen",
    r"#output\.dense": "#narrow",
}


class _Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads, self.qkv, self.out = heads, nn.Linear(width, 3 * width), nn.Linear(width, width)

    def forward(self, tokens: Tensor, queries: int | None = None) -> Tensor:
        """Mix rows of tokens, for only the first `queries` of each. `out` is still to come."""
        query, key, value = (
            self.qkv(tokens).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        )
        mixed = functional.scaled_dot_product_attention(query[:, :, :queries], key, value)
        return mixed.transpose(1, 2).flatten(2)


class _Block(nn.Module):
    def __init__(self, config: Mapping[str, Any], has_time: bool, drop_path: float) -> None:
        super().__init__()
        width, heads = config["hidden_size"], config["num_attention_heads"]
        self.has_time, self.drop_path = has_time, drop_path
        self.layernorm_before = nn.LayerNorm(width, config["layer_norm_eps"])
        self.layernorm_after = nn.LayerNorm(width, config["layer_norm_eps"])
        self.space = _Attention(width, heads)
        self.widen = nn.Linear(width, config["intermediate_size"])
        self.narrow = nn.Linear(config["intermediate_size"], width)
        if has_time:
            self.time_layernorm = nn.LayerNorm(width, config["layer_norm_eps"])
            self.time, self.time_dense = _Attention(width, heads), nn.Linear(width, width)

    def forward(self, summary: Tensor, patches: Tensor, is_last: bool) -> tuple[Tensor, Tensor]:
        """`summary` is the class token; `patches` are (clips, frames, places, width)."""
        clips, frames, places, width = patches.shape
        if self.has_time:
            rows = self.time_layernorm(patches).transpose(1, 2).reshape(-1, frames, width)
            # Two linear maps in a row are one, which is cheaper to form than to apply both.
            weight = self.time_dense.weight @ self.time.out.weight
            mixed = functional.linear(self.time(rows), weight, self.time_dense(self.time.out.bias))
            patches = patches + self._drop(mixed.view(clips, places, frames, width).transpose(1, 2))
        rows = torch.cat([summary[:, None, None].expand(-1, frames, 1, -1), patches], 2)
        # After the last block only the class token is read.
        mixed = self.space(self.layernorm_before(rows).flatten(0, 1), 1 if is_last else None)
        mixed = self._drop(self.space.out(mixed).unflatten(0, (clips, frames)))
        summary = self._feed(summary + mixed[:, :, 0].mean(1))
        return summary, patches if is_last else self._feed(patches + mixed[:, :, 1:])

    def _feed(self, tokens: Tensor) -> Tensor:
        wide = functional.gelu(self.widen(self.layernorm_after(tokens)))
        return tokens + self._drop(self.narrow(wide))

    def _drop(self, change: Tensor) -> Tensor:
        if not self.training or not self.drop_path:
            return change
        keep = change.new_empty(len(change), *[1] * (change.ndim - 1)).bernoulli_(
            1 - self.drop_path
        )
        return change * (keep / (1 - self.drop_path))


class TimeSformer(nn.Module):
    """From (clips, frames, 3, size, size) to features. With `frames=None` it is a ViT."""

    def __init__(self, config: Mapping[str, Any], frames: int | None) -> None:
        super().__init__()
        self.width, patch, depth = (
            config["hidden_size"],
            config["patch_size"],
            config["num_hidden_layers"],
        )
        self.places = (config["image_size"] // patch) ** 2
        self.patches = nn.Conv2d(3, self.width, patch, patch)
        self.cls_token = nn.Parameter(torch.zeros(1, 1, self.width))
        self.position_embeddings = nn.Parameter(torch.zeros(1, 1 + self.places, self.width))
        self.time_embeddings = nn.Parameter(torch.zeros(1, frames, self.width)) if frames else None
        rates = [_DROP_PATH * n / max(depth - 1, 1) if frames else 0.0 for n in range(depth)]
        self.blocks = nn.ModuleList(_Block(config, bool(frames), rate) for rate in rates)
        self.norm = nn.LayerNorm(self.width, config["layer_norm_eps"])

    def forward(self, pixels: Tensor) -> Tensor:
        patches = self.patches(pixels.flatten(0, 1)).flatten(2).transpose(1, 2)
        patches = (patches + self.position_embeddings[:, 1:]).unflatten(0, pixels.shape[:2])
        if self.time_embeddings is not None:
            patches = patches + self.time_embeddings[:, :, None]
        summary = (self.cls_token + self.position_embeddings[:, :1])[0].expand(len(pixels), -1)
        for number, block in enumerate(self.blocks, 1):
            summary, patches = block(summary, patches, number == len(self.blocks))
        features: Tensor = self.norm(summary)
        return features

    def start_from(self, file: Mapping[str, Tensor]) -> None:
        """Take the tensors of a ViT's or a TimeSformer's file. One that is lacking is an error."""
        state = {new: tensor for name, tensor in file.items() if (new := _our_name(name))}
        for query in [name for name in state if ".query." in name]:
            parts = [state.pop(query.replace("query", part)) for part in ("query", "key", "value")]
            state[query.replace("query", "qkv")] = torch.cat(parts)
        if self.time_embeddings is not None and "time_embeddings" in state:
            frames = self.time_embeddings.shape[1]
            state["time_embeddings"] = functional.interpolate(
                state["time_embeddings"].mT, frames
            ).mT
        elif self.time_embeddings is not None:
            # Time starts as a copy of space whose output is zero, so nothing changes at first.
            for name, tensor in self.state_dict().items():
                twin = name.replace(".time.", ".space.").replace(
                    "time_layernorm", "layernorm_before"
                )
                if "time" in name:
                    state[name] = state.get(twin, torch.zeros_like(tensor))
        self.load_state_dict(state)


def _our_name(name: str) -> str | None:
    name = re.sub(r"^(vit|timesformer)\.", "", name)
    block = re.match(r"encoder\.layer\.(\d+)\.", name)
    name = "#" + name[block.end() :] if block else name
    for theirs, ours in _NAMES.items():
        if found := re.match(theirs, name):
            return (found.expand(ours) + name[found.end() :]).replace(
                "#", f"blocks.{block and block[1]}."
            )
    return None
