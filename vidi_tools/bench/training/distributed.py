"""Coordinate the processes that `torchrun` starts for one run.

Without torchrun there is one process, and no function here imports torch.
"""

import atexit
import os
from collections.abc import Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from torch import Tensor

# A process may decode for hours, or wait for another run's lock, while the others wait for it.
# A long timeout is safe, because torchrun ends them all if one dies.
_TIMEOUT = timedelta(days=7)


def world_size() -> int:
    """Return the number of processes in this run."""
    return int(os.environ["WORLD_SIZE"]) if "TORCHELASTIC_RUN_ID" in os.environ else 1


def rank() -> int:
    """Return this process's number, from 0."""
    return int(os.environ["RANK"]) if world_size() > 1 else 0


def is_main_process() -> bool:
    """Return whether this is the one process that writes files and prints."""
    return rank() == 0


def shard() -> slice:
    """Return the slice of any list that is this process's to work on.

    Items are dealt out in turn. Shards are not padded to one length, so no item is taken twice.
    """
    return slice(rank(), None, world_size())


def all_gather[Value](value: Value) -> list[Value]:
    """Wait for all processes, and return the value that each gave, in the order of their ranks."""
    if world_size() == 1:
        return [value]
    values: list[Any] = [None] * world_size()
    _torch_distributed().all_gather_object(values, value)
    return values


def broadcast[Value](value: Value) -> Value:
    """Wait for all processes, and return the value that the main process gave."""
    return all_gather(value)[0]


def barrier() -> None:
    """Wait until all processes have called this function."""
    all_gather(None)


def all_reduce_sum(tensors: Sequence[Tensor]) -> None:
    """Replace each tensor, in place, with its sum over all processes."""
    if world_size() == 1:
        return
    # All transfers start before the first is awaited, so that they overlap.
    transfers = [_torch_distributed().all_reduce(tensor, async_op=True) for tensor in tensors]
    for transfer in transfers:
        transfer.wait()


def _torch_distributed() -> Any:
    """Return `torch.distributed`, with its process group initialised."""
    # If `nn` were first imported after the group exists, it would keep the group's threads alive
    # into the interpreter's exit, which then aborts.
    import torch.distributed.nn

    if not torch.distributed.is_initialized():
        backend = "gloo"
        if torch.cuda.is_available():
            gpu_count = torch.cuda.device_count()
            torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % gpu_count)
            # NCCL refuses two processes on one GPU, and Windows lacks it. Gloo serves GPUs too.
            shares_gpus = int(os.environ["LOCAL_WORLD_SIZE"]) > gpu_count
            if torch.distributed.is_nccl_available() and not shares_gpus:
                backend = "cpu:gloo,cuda:nccl"
        torch.distributed.init_process_group(backend, timeout=_TIMEOUT)
        atexit.register(torch.distributed.destroy_process_group)
    return torch.distributed
