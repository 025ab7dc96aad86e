"""Choose the device that a network runs on, and its threads."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from vidi_tools.errors import UsageError, VidiError


def pick_device(name: str | None = None) -> torch.device:
    """Return the named device. By default, return the machine's accelerator, or else the CPU."""
    best = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        device = torch.device(name) if name else best
    except RuntimeError:
        raise UsageError(f"{name!r} is not a device. Use cpu, cuda, cuda:1 or mps.") from None
    if device.type not in ("cpu", best.type):
        raise UsageError(f"torch finds no {device.type} device here. Use --device {best.type}.")
    if device.type != "cpu" and (device.index or 0) >= (count := torch.accelerator.device_count()):
        raise UsageError(f"there is no {device} here. The last is {device.type}:{count - 1}.")
    return device


def has_bfloat16(device: torch.device) -> bool:
    """Return whether a device has instructions for bfloat16, and need not emulate them."""
    if device.type == "cuda":
        with torch.cuda.device(device):  # A machine's cards may differ.
            return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    if device.type != "cpu" or not torch.cpu.get_capabilities().get("avx512_bf16"):
        return False
    # A user can hold oneDNN to older instructions. Under these limits it would emulate bfloat16.
    limit = os.environ.get("ONEDNN_MAX_CPU_ISA") or os.environ.get("DNNL_MAX_CPU_ISA", "")
    is_emulated = limit.upper() in ("AVX512_CORE", "AVX512_CORE_VNNI")
    return not is_emulated and bool(torch.ops.mkldnn._is_mkldnn_bf16_supported())


def is_out_of_memory(error: BaseException) -> bool:
    """Return whether an error, or the one that torch.compile wrapped in it, is a lack of memory."""
    cause = getattr(error, "inner_exception", error)
    # MPS raises a plain RuntimeError.
    is_reported_in_words = isinstance(cause, RuntimeError) and "out of memory" in str(cause)
    return isinstance(cause, torch.OutOfMemoryError) or is_reported_in_words


@contextmanager
def explaining_out_of_memory(device: torch.device) -> Iterator[None]:
    """Turn a device's lack of memory, within the block, into a VidiError with a next step."""
    try:
        yield
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
        raise VidiError(
            f"the {device} device ran out of memory. Free some, or use a smaller model, fewer "
            "frames or --device cpu."
        ) from None


@contextmanager
def single_threaded_torch() -> Iterator[None]:
    """Limit torch to one thread for each operation, within the block.

    While several of our threads run a model, torch's own threads would only get in their way.
    """
    previous_count = torch.get_num_threads()
    if previous_count == 1:  # Setting the count would empty oneDNN's cache of kernels.
        yield
        return
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(previous_count)
