"""Load the tensors of a ViT or a TimeSformer of transformers into our own `TimeSformer`."""

import re
from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn import functional

from vidi_tools.models.timesformer import TimeSformer

# The name that a module or parameter has in the files of transformers, and the name it has here.
_TOP_LEVEL_NAMES = {
    "embeddings.patch_embeddings.projection": "patches",
    "embeddings.cls_token": "cls_token",
    "embeddings.position_embeddings": "position_embeddings",
    "embeddings.time_embeddings": "time_embeddings",
    "layernorm": "norm",
}
_NAMES_IN_BLOCK = {
    "temporal_layernorm": "time_layernorm",
    "temporal_attention.attention.qkv": "time.qkv",
    "temporal_attention.output.dense": "time.out",
    "temporal_dense": "time_dense",
    "layernorm_before": "layernorm_before",
    "attention.attention.qkv": "space.qkv",
    # A ViT has these three in place of qkv. They are joined after renaming.
    "attention.attention.query": "space.query",
    "attention.attention.key": "space.key",
    "attention.attention.value": "space.value",
    "attention.output.dense": "space.out",
    "layernorm_after": "layernorm_after",
    "intermediate.dense": "widen",
    "output.dense": "narrow",
}


def load_pretrained(network: TimeSformer, tensors: Mapping[str, Tensor]) -> None:
    """Set the network's parameters from the tensors of a ViT's or a TimeSformer's file.

    Tensors that the network has no use for, such as the classifier's, are ignored. A missing one
    raises an error.
    """
    state = {}
    for name, tensor in tensors.items():
        if our_name := _translate_name(name):
            state[our_name] = tensor
    _join_qkv(state)
    if network.time_embeddings is not None:
        if "time_embeddings" in state:
            frames = network.time_embeddings.shape[1]
            state["time_embeddings"] = _resize_time_embeddings(state["time_embeddings"], frames)
        else:
            state |= _initial_temporal_parameters(network, state)
    network.load_state_dict(state)


def _translate_name(name: str) -> str | None:
    """Return our name for a tensor of a file of transformers, or None if we have no such tensor."""
    name = re.sub(r"^(vit|timesformer)\.", "", name)
    block = re.fullmatch(r"encoder\.layer\.(?P<number>\d+)\.(?P<rest>.*)", name)
    if block is None:
        return _replace_prefix(name, _TOP_LEVEL_NAMES)
    name_in_block = _replace_prefix(block["rest"], _NAMES_IN_BLOCK)
    return f"blocks.{block['number']}.{name_in_block}" if name_in_block else None


def _replace_prefix(name: str, replacements: Mapping[str, str]) -> str | None:
    """Return `name` with the first matching prefix replaced, or None if no prefix matches."""
    for old, new in replacements.items():
        if name.startswith(old):
            return new + name.removeprefix(old)
    return None


def _join_qkv(state: dict[str, Tensor]) -> None:
    """Replace a ViT's separate query, key and value projections with one that does all three."""
    query_names = [name for name in state if ".query." in name]
    for name in query_names:
        parts = [state.pop(name.replace("query", part)) for part in ("query", "key", "value")]
        state[name.replace("query", "qkv")] = torch.cat(parts)


def _resize_time_embeddings(embeddings: Tensor, frames: int) -> Tensor:
    """Resize (1, any number, width) embeddings to (1, frames, width), by nearest neighbour."""
    resized: Tensor = functional.interpolate(embeddings.mT, size=frames, mode="nearest")
    return resized.mT


def _initial_temporal_parameters(
    network: TimeSformer, vit_state: Mapping[str, Tensor]
) -> dict[str, Tensor]:
    """Return the parameters that make a TimeSformer of a ViT, without changing its output at first.

    Temporal attention and its layer norm start as copies of the spatial ones. The time embeddings
    and `time_dense` have no spatial twin, and start at zero.
    """
    parameters = {}
    for name, tensor in network.state_dict().items():
        if "time" in name:
            twin = name.replace(".time.", ".space.").replace("time_layernorm", "layernorm_before")
            parameters[name] = vit_state.get(twin, torch.zeros_like(tensor))
    return parameters
