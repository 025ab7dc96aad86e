"""Save and restore the state of training, so that a killed run can go on."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TypedDict

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from vidi_tools.fileio.atomic import atomic_file


class EpochRecord(TypedDict):
    """One epoch's figures, as notes.json stores them. With no validation clips, two are 0."""

    loss: float  # per training clip
    val_top1: float  # in percent
    val_loss: float  # per validation clip


@dataclass
class TrainingState:
    """How far training has come, apart from the state of the network and the optimiser."""

    step: int = 0  # the number of steps taken, over all epochs
    # The sum of this epoch's losses. It stays on the device, so that no step waits for the GPU.
    loss_sum: Tensor | float = 0.0
    history: list[EpochRecord] = field(default_factory=list)
    best_weights: dict[str, Tensor] = field(default_factory=dict)  # of the best epoch so far


def save_checkpoint(
    path: Path, state: TrainingState, network: nn.Module, optimiser: Optimizer
) -> None:
    content = {
        "step": state.step,
        "sum": float(state.loss_sum),
        "history": state.history,
        "best": state.best_weights,
        "network": network.state_dict(),
        "optimiser": optimiser.state_dict(),
    }
    with atomic_file(path, path.with_suffix(".part")) as staged, staged.open("wb") as file:
        torch.save(content, file)


def load_checkpoint(path: Path, network: nn.Module, optimiser: Optimizer) -> TrainingState:
    """Restore the network and the optimiser in place, and return the rest of the state."""
    # With `weights_only`, the file cannot run code.
    content = torch.load(path, map_location="cpu", weights_only=True)
    network.load_state_dict(content["network"])
    optimiser.load_state_dict(content["optimiser"])
    return TrainingState(
        step=content["step"],
        loss_sum=float(content["sum"]),  # A number can be added to a tensor on any device.
        history=content["history"],
        best_weights=content["best"] or {},
    )
