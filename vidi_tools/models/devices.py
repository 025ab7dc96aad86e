"""Choose the device that a network runs on, its precision, and its threads."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from vidi_tools.errors import UsageError


def pick_device(name: str | None = None) -> torch.device:
    """Return the named device. By default, return the machine's accelerator, or else the CPU."""
    best = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        device = torch.device(name) if name else best
    except RuntimeError:
        raise UsageError(f"{name!r} is not a device. Use cpu, cuda, cuda:1 or mps.") from None
    if device.type not in ("cpu", best.type):
        raise UsageError(f"torch finds no {device.type} device here. Use --device {best.type}.")
    return device


def inference_dtype(device: str | None) -> torch.dtype:
    """Return bfloat16 for a CPU that computes in it, which is three times as fast, or float32."""
    is_cpu = pick_device(device).type == "cpu"
    has_instructions = torch.cpu.get_capabilities().get("avx512_bf16", False)
    is_enabled = torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return torch.bfloat16 if is_cpu and has_instructions and is_enabled else torch.float32


def autocast(device: torch.device) -> torch.autocast:
    """Return a context that computes in bfloat16 on a GPU that has it, and else changes nothing."""
    has_bfloat16 = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16)


@contextmanager
def single_threaded_torch() -> Iterator[None]:
    """Limit torch to one thread for each operation, within the block.

    While several of our threads run a model, torch's own threads would only get in their way.
    """
    previous_count = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(previous_count)
