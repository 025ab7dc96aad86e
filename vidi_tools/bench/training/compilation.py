"""Run a network through `torch.compile`, or as it is where that does not work."""

import os
from collections.abc import Callable

import torch
from torch import Tensor, nn

from vidi_tools.models.hub import first_line


class OptionallyCompiled:
    """A network's forward pass, which is compiled until the compiler fails.

    Compiling needs Triton, a C compiler and Python's headers, which many machines lack. It happens
    in the first forward and backward passes, so the caller hands their errors to `fall_back_after`.
    """

    def __init__(self, network: nn.Module, compiles: bool) -> None:
        self._network = network
        self._compiled: Callable[[Tensor], Tensor] | None = None
        self.failure = ""  # why compiling was given up, if it was
        if compiles and os.name != "nt":
            try:
                # A run has few sizes of batch, and kernels for a fixed size are quicker.
                self._compiled = torch.compile(network, dynamic=False)
            except RuntimeError as error:  # torch's compiler lags behind new versions of Python.
                self.failure = first_line(error)

    def __call__(self, inputs: Tensor) -> Tensor:
        return (self._network if self._compiled is None else self._compiled)(inputs)

    def fall_back_after(self, error: Exception) -> bool:
        """Stop compiling, and return whether the pass that raised `error` is worth another try.

        The compiler's errors are of many types. One that is the network's own will come again.
        """
        if self._compiled is None:
            return False
        self._compiled = None
        self.failure = first_line(getattr(error, "inner_exception", error))
        return True
