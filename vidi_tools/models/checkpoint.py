"""Read a pretrained model's tensors without transformers, which takes seconds to import."""

import pickle
from dataclasses import dataclass, replace
from typing import Self

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from vidi_tools.errors import VidiError
from vidi_tools.models.hub import TORCH_WEIGHTS_FILE, Weights


@dataclass(frozen=True)
class Checkpoint:
    """The tensors of a model whose names start with a prefix. They are read only when used."""

    _model_name: str
    _tensors: dict[str, Tensor]
    _prefix: str = ""

    @classmethod
    def read(cls, weights: Weights, module: str) -> Self:
        """Return the tensors of `module`, whether it was saved alone or in a larger model.

        No code that comes with the model is run.
        """
        tensors: dict[str, Tensor] = {}
        try:
            for shard in sorted(weights.folder.glob("model*.safetensors")):
                tensors |= load_file(shard)
            if not tensors:
                tensors = torch.load(weights.folder / TORCH_WEIGHTS_FILE, "cpu", weights_only=True)
        except OSError, EOFError, RuntimeError, SafetensorError, pickle.UnpicklingError:
            raise VidiError(
                f"cannot load {weights.name}: its weights are missing or damaged. "
                f"Get the model again, into {weights.folder}."
            ) from None
        whole = cls(weights.name, tensors)
        return whole.under(module) if whole.has(module) else whole

    def under(self, name: str) -> Self:
        """Return the part of the checkpoint that belongs to the module `name`."""
        return replace(self, _prefix=f"{self._prefix}{name}.")

    def has(self, name: str) -> bool:
        """Return whether there is a module called `name`."""
        return any(key.startswith(f"{self._prefix}{name}.") for key in self._tensors)

    def parameter(self, name: str) -> nn.Parameter:
        """Return a tensor in float32. Raise VidiError if the model has none of that name."""
        key = self._prefix + name
        if key not in self._tensors:
            raise VidiError(f"{self._model_name} is another kind of model: it has no {key}.")
        return nn.Parameter(self._tensors[key].float(), requires_grad=False)

    def linear(self, name: str) -> nn.Linear:
        """Return the linear layer `name`."""
        weight = self.parameter(f"{name}.weight")
        bias = self._tensors.get(f"{self._prefix}{name}.bias", torch.zeros(len(weight)))
        return linear_layer(weight, bias.float())

    def layer_norm(self, name: str, epsilon: float) -> nn.LayerNorm:
        """Return the layer normalisation `name`."""
        weight = self.parameter(f"{name}.weight")
        layer = nn.LayerNorm(len(weight), epsilon)
        layer.weight = weight
        layer.bias = self.parameter(f"{name}.bias")
        return layer


def linear_layer(weight: Tensor, bias: Tensor) -> nn.Linear:
    """Return a frozen linear layer that shares the memory of its (outputs, inputs) weights."""
    layer = nn.Linear(weight.shape[1], weight.shape[0], device="meta")
    layer.weight = nn.Parameter(weight, requires_grad=False)
    layer.bias = nn.Parameter(bias, requires_grad=False)
    return layer
