"""The processes that `torchrun` starts for one run. Without it, the team is this process."""

import atexit
import os
from collections.abc import Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from torch import Tensor


def size() -> int:
    """How many there are."""
    return int(os.environ["WORLD_SIZE"]) if "TORCHELASTIC_RUN_ID" in os.environ else 1


def leads() -> bool:
    """Whether this is the one that writes and prints."""
    return not share().start


def share() -> slice:
    """This one's items of a list. Nothing is padded, so no item is taken twice."""
    return slice(int(os.environ["RANK"]) if size() > 1 else 0, None, size())


def gather[Item](own: Item) -> list[Item]:
    """What each one gives, once all have got here."""
    if size() == 1:
        return [own]
    given: list[Any] = [None] * size()
    _group().all_gather_object(given, own)
    return given


def wait() -> None:
    """Until all have got here."""
    gather(None)


def add_up(tensors: Sequence[Tensor]) -> None:
    """Make each tensor the sum of everyone's."""
    for pending in [_group().all_reduce(each, async_op=True) for each in tensors if size() > 1]:
        pending.wait()


def _group() -> Any:
    # Imported later, this would keep the group's threads alive into the exit, which then aborts.
    import torch.distributed.nn

    if not torch.distributed.is_initialized():
        if torch.cuda.is_available():
            torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())
        backend = "cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo"
        # One may decode for hours, or wait for another run's lock. torchrun ends all if one dies.
        torch.distributed.init_process_group(backend, timeout=timedelta(days=7))
        atexit.register(torch.distributed.destroy_process_group)
    return torch.distributed
