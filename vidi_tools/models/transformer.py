"""The transformer encoder that SigLIP and DINOv2 share, for inference only."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from vidi_tools.errors import VidiError
from vidi_tools.models.checkpoint import Checkpoint, linear_layer

# The tanh form approximates GELU to 0.0005, and torch's CPU kernel for it is four times as slow.
_GELU_NAMES = ("gelu", "gelu_pytorch_tanh")


class Settings(NamedTuple):
    """The settings of an encoder, apart from the shapes of its tensors."""

    blocks: int
    heads: int
    epsilon: float  # of the layer normalisations

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Settings:
        """Read them from a transformers config, which leaves out the values that are defaults."""
        activation = config.get("hidden_act", "gelu")
        if activation not in _GELU_NAMES:
            raise VidiError(f"vidi cannot run a model that uses {activation}. Give another model.")
        return cls(
            blocks=config.get("num_hidden_layers", 12),
            heads=config.get("num_attention_heads", 12),
            epsilon=config.get("layer_norm_eps", 1e-6),
        )


class BlockNames(NamedTuple):
    """What one family of models calls its list of blocks, and the parts of each."""

    blocks: str
    attention_norm: str
    query_key_value: tuple[str, str, str]
    attention_output: str
    mlp_norm: str


class _Block(nn.Module):
    """Self-attention and then an MLP, each on normalised tokens and with a skip connection."""

    def __init__(self, checkpoint: Checkpoint, names: BlockNames, settings: Settings) -> None:
        super().__init__()
        self._heads = settings.heads
        self.attention_norm = checkpoint.layer_norm(names.attention_norm, settings.epsilon)
        projections = [checkpoint.linear(name) for name in names.query_key_value]
        self.query_key_value = linear_layer(
            torch.cat([projection.weight for projection in projections]),
            torch.cat([projection.bias for projection in projections]),
        )
        self.attention_output = checkpoint.linear(names.attention_output)
        self.mlp_norm = checkpoint.layer_norm(names.mlp_norm, settings.epsilon)
        self.mlp = Mlp(checkpoint.under("mlp"))
        self.attention_scale = _layer_scale(checkpoint, "layer_scale1")
        self.mlp_scale = _layer_scale(checkpoint, "layer_scale2")

    def forward(self, tokens: Tensor) -> Tensor:
        """Transform (batch, tokens, width). The sum of the skip connections stays in float32."""
        query, key, value = self.query_key_value(self.attention_norm(tokens)).chunk(3, dim=-1)
        attended = self.attention_output(attend(query, key, value, self._heads))
        tokens = tokens.addcmul(attended, self.attention_scale)
        return tokens.addcmul(self.mlp(self.mlp_norm(tokens)), self.mlp_scale)


class Mlp(nn.Module):
    """Two linear layers with a GELU between them, or with SwiGLU, as in the largest DINOv2."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__()
        self._is_gated = checkpoint.has("weights_in")
        self.widen = checkpoint.linear("weights_in" if self._is_gated else "fc1")
        self.narrow = checkpoint.linear("weights_out" if self._is_gated else "fc2")

    def forward(self, tokens: Tensor) -> Tensor:
        hidden = self.widen(tokens)
        if self._is_gated:
            gate, hidden = hidden.chunk(2, dim=-1)
            hidden = functional.silu(gate) * hidden
        else:
            hidden = functional.gelu(hidden)
        output: Tensor = self.narrow(hidden)
        return output


class PatchEmbedding(nn.Module):
    """Turns (batch, 3, height, width) pixels into (batch, width, rows, columns) tokens."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__()
        self.weight = checkpoint.parameter("weight")
        self.bias = checkpoint.parameter("bias")

    def forward(self, pixels: Tensor) -> Tensor:
        return functional.conv2d(pixels, self.weight, self.bias, stride=self.weight.shape[-1])


def read_blocks(checkpoint: Checkpoint, names: BlockNames, settings: Settings) -> nn.Sequential:
    """Return all the blocks of an encoder."""
    parts = [checkpoint.under(f"{names.blocks}.{number}") for number in range(settings.blocks)]
    return nn.Sequential(*(_Block(part, names, settings) for part in parts))


def attend(query: Tensor, key: Tensor, value: Tensor, heads: int) -> Tensor:
    """Return multi-head attention. The arguments and the result are (batch, tokens, width)."""
    query, key, value = (
        torch.unflatten(tensor, -1, (heads, -1)).transpose(1, 2) for tensor in (query, key, value)
    )
    return functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)


def as_sequence(grid: Tensor) -> Tensor:
    """Return (batch, width, rows, columns) tokens as (batch, tokens, width)."""
    return grid.flatten(2).transpose(1, 2).contiguous()


def _layer_scale(checkpoint: Checkpoint, name: str) -> nn.Parameter:
    """Return the factors on a branch of a block, which are 1 in a model without LayerScale."""
    if checkpoint.has(name):
        return checkpoint.parameter(f"{name}.lambda1")
    return nn.Parameter(torch.ones(1), requires_grad=False)
