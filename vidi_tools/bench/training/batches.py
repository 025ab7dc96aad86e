"""Load batches of clips onto a device."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from vidi_tools.jobs import available_cores

# Pixels as bytes (clips, frames, height, width, 3), and targets as 0 or 1 (clips, classes).
type Batch = tuple[Tensor, Tensor]

_MAX_LOADER_WORKERS = 8


def load_batches(
    dataset: Dataset[Batch], batch_indices: Sequence[Sequence[Any]], device: torch.device
) -> Iterator[Batch]:
    """Yield a batch on the device for each list of dataset indices.

    For CUDA, worker processes and the copy to the device run ahead of the model.
    """
    on_cuda = device.type == "cuda"
    loader = DataLoader(
        dataset,
        batch_sampler=[list(indices) for indices in batch_indices],
        num_workers=_worker_count() if on_cuda else 0,
        pin_memory=on_cuda,
    )
    if on_cuda:
        yield from _copy_on_side_stream(loader, device)
    else:
        for pixels, targets in loader:
            yield pixels.to(device), targets.to(device)


def _worker_count() -> int:
    """Return this process's share of the machine's cores, less one for the process itself."""
    processes_here = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    spare_cores = available_cores() // processes_here - 1
    return max(min(spare_cores, _MAX_LOADER_WORKERS), 0)


def _copy_on_side_stream(batches: Iterable[Batch], device: torch.device) -> Iterator[Batch]:
    """Yield each batch on a CUDA device. Its copy overlaps the work on the batch before it."""
    copy_stream = torch.Stream(device)
    for host_pixels, host_targets in batches:
        with copy_stream:
            pixels = host_pixels.to(device, non_blocking=True)
            targets = host_targets.to(device, non_blocking=True)
        main_stream = torch.accelerator.current_stream(device)
        main_stream.wait_stream(copy_stream)
        # Otherwise the allocator could reuse their memory while the main stream still reads it.
        pixels.record_stream(main_stream)
        targets.record_stream(main_stream)
        yield pixels, targets
