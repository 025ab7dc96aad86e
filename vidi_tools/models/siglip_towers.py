"""SigLIP's image and text encoders. They compute what those of transformers do."""

from typing import Any

from torch import Tensor, nn
from torch.nn.functional import embedding

from vidi_tools.errors import VidiError
from vidi_tools.models import SIGLIP
from vidi_tools.models.checkpoint import Checkpoint, linear_layer
from vidi_tools.models.hub import Weights
from vidi_tools.models.transformer import (
    BlockNames,
    Mlp,
    PatchEmbedding,
    Settings,
    as_sequence,
    attend,
    read_blocks,
)

_BLOCK_NAMES = BlockNames(
    blocks="encoder.layers",
    attention_norm="layer_norm1",
    query_key_value=("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
    attention_output="self_attn.out_proj",
    mlp_norm="layer_norm2",
)


def picture_side(weights: Weights) -> int:
    """Return the side, in pixels, of the square pictures that a SigLIP model takes."""
    model_type = weights.config.get("model_type")
    if model_type not in ("siglip", "siglip_vision_model"):
        raise VidiError(
            f"{weights.name} is another kind of model: its type is {model_type}. "
            f"Give a SigLIP of a fixed resolution, such as {SIGLIP}."
        )
    return int(_image_config(weights).get("image_size", 224))


class ImageTower(nn.Module):
    """Turns (batch, 3, side, side) pixels, from -1 to 1, into (batch, width) embeddings."""

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        checkpoint = Checkpoint.read(weights, "vision_model")
        settings = Settings.from_config(_image_config(weights))
        self.patches = PatchEmbedding(checkpoint.under("embeddings.patch_embedding"))
        self.positions = checkpoint.parameter("embeddings.position_embedding.weight")
        self.blocks = read_blocks(checkpoint, _BLOCK_NAMES, settings)
        self.norm = checkpoint.layer_norm("post_layernorm", settings.epsilon)
        self.pool = _AttentionPool(checkpoint.under("head"), settings)

    def forward(self, pixels: Tensor) -> Tensor:
        tokens = as_sequence(self.patches(pixels)) + self.positions
        embeddings: Tensor = self.pool(self.norm(self.blocks(tokens)))
        return embeddings


class TextTower(nn.Module):
    """Turns (batch, tokens) ids, padded to the trained length, into (batch, width) embeddings."""

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        checkpoint = Checkpoint.read(weights, "text_model")
        settings = Settings.from_config(weights.config.get("text_config", weights.config))
        self.vocabulary = checkpoint.parameter("embeddings.token_embedding.weight")
        self.positions = checkpoint.parameter("embeddings.position_embedding.weight")
        self.blocks = read_blocks(checkpoint, _BLOCK_NAMES, settings)
        self.norm = checkpoint.layer_norm("final_layer_norm", settings.epsilon)
        self.head = checkpoint.linear("head")

    def forward(self, token_ids: Tensor) -> Tensor:
        tokens = embedding(token_ids, self.vocabulary) + self.positions[: token_ids.shape[1]]
        last_token = self.blocks(tokens)[:, -1]
        embeddings: Tensor = self.head(self.norm(last_token))
        return embeddings


class _AttentionPool(nn.Module):
    """Pools tokens into one vector, by the attention of a learnt query."""

    def __init__(self, checkpoint: Checkpoint, settings: Settings) -> None:
        super().__init__()
        self._heads = settings.heads
        self.probe = checkpoint.parameter("probe")
        width = self.probe.shape[-1]
        weight = checkpoint.parameter("attention.in_proj_weight")
        bias = checkpoint.parameter("attention.in_proj_bias")
        self.query = linear_layer(weight[:width], bias[:width])
        self.key_value = linear_layer(weight[width:], bias[width:])
        self.output = checkpoint.linear("attention.out_proj")
        self.norm = checkpoint.layer_norm("layernorm", settings.epsilon)
        self.mlp = Mlp(checkpoint.under("mlp"))

    def forward(self, tokens: Tensor) -> Tensor:
        key, value = self.key_value(tokens).chunk(2, dim=-1)
        query = self.query(self.probe).expand(len(tokens), -1, -1)
        pooled: Tensor = self.output(attend(query, key, value, self._heads))[:, 0]
        refinement: Tensor = self.mlp(self.norm(pooled))
        return pooled.float() + refinement


def _image_config(weights: Weights) -> dict[str, Any]:
    return dict(weights.config.get("vision_config", weights.config))
