"""Load batches of clips onto a device."""

import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from typing import Any

import torch
from torch import Tensor
from torch.utils.data import Dataset, default_collate

from vidi_tools.jobs import available_cores

# Pixels as bytes (clips, frames, height, width, 3), and targets as 0 or 1 (clips, classes).
type Batch = tuple[Tensor, Tensor]

_MAX_LOADER_THREADS = 8
_BATCHES_AHEAD = 2


def load_batches(
    dataset: Dataset[Batch], batch_indices: Sequence[Sequence[Any]], device: torch.device
) -> Iterator[Batch]:
    """Yield a batch on the device for each list of dataset indices.

    For an accelerator, decoding runs ahead of the model. For CUDA, so does the copy to the device.
    """
    if device.type == "cpu":
        clips: Iterator[Batch] = map(dataset.__getitem__, chain.from_iterable(batch_indices))
    else:
        clips = _decode_ahead(dataset, batch_indices)
    batches = (default_collate(list(islice(clips, len(indices)))) for indices in batch_indices)
    if device.type == "cuda":
        yield from _copy_on_side_stream(batches, device)
    else:
        for pixels, targets in batches:
            yield pixels.to(device), targets.to(device)


def _decode_ahead(
    dataset: Dataset[Batch], batch_indices: Sequence[Sequence[Any]]
) -> Iterator[Batch]:
    """Yield the clips of all batches in order, from threads. OpenCV frees the GIL as it decodes.

    A `DataLoader`'s processes would import torch and the user's script again in every epoch, and
    one batch is more than the shared memory that Docker gives them.
    """
    clips_ahead = _BATCHES_AHEAD * max(map(len, batch_indices), default=1)
    with ThreadPoolExecutor(_thread_count()) as pool:
        indices = chain.from_iterable(batch_indices)
        yield from pool.map(dataset.__getitem__, indices, buffersize=clips_ahead)


def _thread_count() -> int:
    """Return this process's share of the machine's cores, less one for the process itself."""
    processes_here = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    spare_cores = available_cores() // processes_here - 1
    return max(min(spare_cores, _MAX_LOADER_THREADS), 1)


def _copy_on_side_stream(batches: Iterable[Batch], device: torch.device) -> Iterator[Batch]:
    """Yield each batch on a CUDA device. Its copy overlaps the work on the batch before it."""
    copy_stream = torch.cuda.Stream(device)  # type: ignore[no-untyped-call]
    for host_pixels, host_targets in batches:
        with torch.cuda.device(device), torch.cuda.stream(copy_stream):
            pixels = host_pixels.pin_memory().to(device, non_blocking=True)
            targets = host_targets.pin_memory().to(device, non_blocking=True)
        main_stream = torch.cuda.current_stream(device)
        main_stream.wait_stream(copy_stream)
        # Otherwise the allocator could reuse their memory while the main stream still reads it.
        pixels.record_stream(main_stream)
        targets.record_stream(main_stream)
        yield pixels, targets
