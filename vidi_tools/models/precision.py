"""Choose the numbers that a network computes in, and convert a frozen one's linear layers to them.

Those layers are nearly all the work of a transformer. What lies between them stays in float32.
"""

import os
from typing import Literal

import torch
from torch import Tensor, nn

from vidi_tools.errors import UsageError
from vidi_tools.models.devices import has_bfloat16
from vidi_tools.models.int8 import Int8Linear

type Precision = Literal["bfloat16", "int8", "float32"]

_VARIABLE = "VIDI_PRECISION"
_TYPICAL_TOKENS = 196  # oneDNN lays out weights for a number of rows, and takes any other too.


def offered_precisions(device: torch.device) -> list[Precision]:
    """Return the precisions that a device has fast instructions for, the best first."""
    offered: list[Precision] = []
    if has_bfloat16(device):
        offered.append("bfloat16")
    has_avx2 = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    if device.type == "cpu" and has_avx2 and torch.backends.mkldnn.is_available():  # type: ignore[no-untyped-call]
        offered.append("int8")
    return [*offered, "float32"]


def choose_precision(device: torch.device) -> Precision:
    """Return the precision that `VIDI_PRECISION` names, or else the best that a device offers."""
    offered = offered_precisions(device)
    wanted = os.environ.get(_VARIABLE) or offered[0]
    for precision in offered:
        if precision == wanted:
            return precision
    raise UsageError(
        f"{_VARIABLE} is {wanted!r}, which this {device.type} device does not offer. "
        f"Unset it, or use one of: {', '.join(offered)}."
    )


def training_autocast(device: torch.device) -> torch.autocast:
    """Return a context that computes in bfloat16 if that is the chosen precision, or in float32."""
    is_bfloat16 = choose_precision(device) == "bfloat16"
    return torch.autocast(device.type, torch.bfloat16, enabled=is_bfloat16)


def convert_linear_layers(network: nn.Module, precision: Precision) -> None:
    """Replace the linear layers of a network on the CPU with ones that compute in `precision`."""
    if precision == "float32":
        return
    convert = Int8Linear if precision == "int8" else _Bfloat16Linear
    for parent in list(network.modules()):
        for name, child in list(parent.named_children()):
            if type(child) is nn.Linear:  # A subclass may compute something else.
                setattr(parent, name, convert(child))


class _Bfloat16Linear(nn.Module):
    """Stands in for a linear layer. Autocast alone would cast and lay out the weights each time."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.weight = layer.weight  # Some models read its shape or type.
        self.bias = None if layer.bias is None else layer.bias.bfloat16()
        self._packed_weight = torch.ops.mkldnn._reorder_linear_weight(
            layer.weight.bfloat16(), _TYPICAL_TOKENS
        )

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = torch.ops.mkldnn._linear_pointwise(
            inputs.bfloat16(), self._packed_weight, self.bias, "none", [], ""
        )
        return outputs
