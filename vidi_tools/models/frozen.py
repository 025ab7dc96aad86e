"""Run a network that is not being trained, as fast as its device allows.

An input's result depends neither on the other inputs nor on the number of cores. Kernels add in an
order that depends on the size of the batch and on their threads, so both are fixed.
"""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from vidi_tools.jobs import Lazy
from vidi_tools.models.devices import explaining_out_of_memory, pick_device, single_threaded_torch
from vidi_tools.models.precision import (
    Precision,
    choose_precision,
    convert_linear_layers,
    offered_precisions,
)

type Vectors = NDArray[np.float32]  # One row for each item.

_CPU_BATCH_SIZE = 1  # The tokens of one picture keep a core busy.
_ACCELERATOR_BATCH_SIZE = 8
_ACCELERATOR_LOCK = threading.Lock()


class FrozenNetwork:
    """A network that gives a vector for each input. Threads may share it, and Ray may copy it."""

    def __init__(
        self, build: Callable[[], nn.Module], device: str | None, *, takes_clips: bool = False
    ) -> None:
        """Choose the precision. Each process calls `build` once, when it has its first input.

        `takes_clips` says that an input is a whole clip, which is a batch by itself on any device.
        """
        # It is chosen here and not on Ray's workers, since it names the caches that they fill.
        self.precision = choose_precision(pick_device(device))
        self._loaded = Lazy(partial(_load, build, device, self.precision, takes_clips))

    def __call__(self, inputs: Tensor) -> Vectors:
        """Return the vector of each row of `inputs`."""
        loaded = self._loaded()
        batches = torch.split(inputs, loaded.batch_size)
        threads = min(torch.get_num_threads(), len(batches)) if loaded.device.type == "cpu" else 1
        if threads == 1:
            return np.concatenate([loaded.run(batch) for batch in batches])
        with single_threaded_torch(), ThreadPoolExecutor(threads) as pool:
            return np.concatenate(list(pool.map(loaded.run, batches)))


def unit_vectors(vectors: Vectors) -> Vectors:
    """Return each row divided by its length."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / lengths)


@dataclass(frozen=True)
class _LoadedNetwork:
    network: nn.Module
    device: torch.device
    precision: Precision
    batch_size: int
    # Threads take turns on an accelerator. Together they would multiply the memory that it needs,
    # and MPS is not safe to call from several.
    turn: AbstractContextManager[object]

    def run(self, batch: Tensor) -> Vectors:
        """Return the vectors of up to `batch_size` inputs."""
        padding = batch[:1].expand(self.batch_size - len(batch), *batch.shape[1:])
        full_batch = torch.cat([batch, padding]).contiguous()
        is_bfloat16 = self.precision == "bfloat16"
        autocast = torch.autocast(self.device.type, torch.bfloat16, enabled=is_bfloat16)
        with self.turn, explaining_out_of_memory(self.device):
            with single_threaded_torch(), torch.inference_mode(), autocast:
                vectors: Tensor = self.network(full_batch.to(self.device))
            return vectors[: len(batch)].float().cpu().numpy()


def _load(
    build: Callable[[], nn.Module], device_name: str | None, precision: Precision, takes_clips: bool
) -> _LoadedNetwork:
    device = pick_device(device_name)
    if precision not in offered_precisions(device):
        precision = "float32"  # A node of a mixed cluster gives what the others approximate.
    with explaining_out_of_memory(device):
        network = build().eval().requires_grad_(False).to(device)
    if device.type != "cpu":
        batch_size = 1 if takes_clips else _ACCELERATOR_BATCH_SIZE
        return _LoadedNetwork(network, device, precision, batch_size, _ACCELERATOR_LOCK)
    convert_linear_layers(network, precision)
    return _LoadedNetwork(network, device, precision, _CPU_BATCH_SIZE, nullcontext())
