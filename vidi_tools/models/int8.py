"""A linear layer that multiplies 8-bit integers, for x86 CPUs. It needs no calibration.

A few channels of a transformer are far larger than the rest, which would then round to zero: with
a scale for each token alone, SigLIP's cosine to float32 falls to 0.89. So inputs and weights are
first rotated by one Hadamard matrix, as in QuaRot (Ashkboos et al., 2024). That leaves their
product as it was, and spreads each outlier over a group of channels.
"""

import math
from functools import cache

import torch
from torch import Tensor, nn

_GROUP_SIZE = 32  # Larger groups cost more, and are no more exact.
# Without VNNI, a CPU adds pairs of products in 16 bits, which weights of 8 bits would overflow.
_MAX_WEIGHT = 63
_MAX_INPUT = 127
_ZERO_POINT = 128  # The kernel takes unsigned inputs.
_OFFSET = _ZERO_POINT + 0.5  # With the half, a cast to an integer rounds.
_MIN_MAGNITUDE = 1e-12  # This keeps the scale of a row of zeros from being zero.


class Int8Linear(nn.Module):
    """Stands in for a linear layer. Each token has its own scale, so none affects another."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.weight = layer.weight  # Some models read its shape or type.
        self.bias = torch.zeros(layer.out_features) if layer.bias is None else layer.bias
        rotated = _rotate(layer.weight)
        scales = _largest_magnitudes(rotated) / _MAX_WEIGHT
        integers = rotated.div_(scales).round_().to(torch.int8)
        self._packed_weight = torch.ops.onednn.qlinear_prepack(integers, None)
        self._weight_scales = scales.flatten()
        self._weight_zero_points = torch.zeros(layer.out_features, dtype=torch.long)

    def forward(self, inputs: Tensor) -> Tensor:
        rotated = _rotate(inputs.reshape(-1, inputs.shape[-1]))
        scales = _largest_magnitudes(rotated) / _MAX_INPUT
        levels = rotated.mul_(1 / scales).add_(_OFFSET)
        integers = levels.to(torch.int16).to(torch.uint8)  # Two casts are faster than one.
        # `torch._int_mm` is simpler, but it is not known to be fast on a CPU without VNNI.
        products = torch.ops.onednn.qlinear_pointwise(
            qx=integers,
            x_scale=1.0,
            x_zero_point=_ZERO_POINT,
            qw=self._packed_weight,
            w_scale=self._weight_scales,
            w_zero_point=self._weight_zero_points,
            bias=None,
            output_scale=1.0,
            output_zero_point=0,
            output_dtype=torch.float32,
            post_op_name="none",
            post_op_args=[],
            post_op_algorithm="",
        )
        outputs = torch.addcmul(self.bias, products, scales, out=products)
        return outputs.view(*inputs.shape[:-1], -1)


def _largest_magnitudes(rows: Tensor) -> Tensor:
    """Return the largest absolute value of each row, as (rows, 1)."""
    largest = torch.maximum(rows.amax(dim=1, keepdim=True), -rows.amin(dim=1, keepdim=True))
    return largest.clamp_(min=_MIN_MAGNITUDE)


def _rotate(rows: Tensor) -> Tensor:
    """Return (rows, channels), with each group of channels multiplied by a Hadamard matrix."""
    size = math.gcd(rows.shape[1], _GROUP_SIZE)
    groups = rows.reshape(-1, size)
    rotated: Tensor = torch.ops.mkldnn._linear_pointwise(
        groups, _packed_hadamard(size), None, "none", [], ""
    )
    return rotated.view(rows.shape)


@cache
def _packed_hadamard(size: int) -> Tensor:
    """Return an orthogonal Hadamard matrix, in oneDNN's layout. `size` is a power of two."""
    matrix = torch.ones(1, 1)
    while len(matrix) < size:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), matrix)
    # Without mixed signs, inputs that are all positive would add up in one channel.
    signs = torch.randn(size, generator=torch.Generator().manual_seed(0)).sign()
    packed: Tensor = torch.ops.mkldnn._reorder_linear_weight(matrix * signs / math.sqrt(size))
    return packed
