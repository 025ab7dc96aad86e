"""The hyperparameters with which a network is fine-tuned, and the torch objects that they select.

Baselines declare their recipes when they are imported, so torch is imported only in the methods.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from torch import Tensor
    from torch.optim import Optimizer

# For each fixed schedule: the number of equal stages, and the factor from one stage to the next.
_STAGED_SCHEDULES = {"constant": (1, 1.0), "steps": (3, 0.1), "lambda": (5, 0.5)}


@dataclass(frozen=True)
class Recipe:
    """A row of the paper's Table 3, with the values that it leaves open. notes.json stores it.

    The schedules have the paper's names. `steps` divides the rate by 10 after each third of the
    epochs, and `lambda` halves it after each fifth. `plateau` divides it by 10 after two epochs
    with no lower validation loss.
    """

    optimiser: Literal["sgd", "adam", "adamw"]
    loss: Literal["bce", "ce"]  # binary cross-entropy for each class, or softmax cross-entropy
    rate: float  # the learning rate at the start
    schedule: Literal["steps", "lambda", "plateau", "constant"]
    epochs: int = 15
    batch: int = 64  # clips per step, over all processes
    loss_scale: float = 1  # a factor on binary cross-entropy
    longest_gradient: float | None = None  # the norm at which gradients are clipped
    flips: bool = True  # whether half of the clips are mirrored
    # The smallest random crop, as a share of the frame's side. Scaling 256 up to 320 gives this.
    min_crop_side: float = 0.8
    momentum: float = 0.9  # of SGD
    weight_decay: float = 1e-4

    def summed_loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        """Return the loss, summed over clips and classes. Both tensors are (clips, classes)."""
        from torch.nn import functional

        if self.loss == "ce":
            # A clip's labels share its target probability equally.
            probabilities = targets / targets.sum(dim=1, keepdim=True)
            return functional.cross_entropy(logits, probabilities, reduction="sum")
        total = functional.binary_cross_entropy_with_logits(logits, targets, reduction="sum")
        return self.loss_scale * total

    def make_optimiser(self, parameters: Iterable[Tensor], is_fused: bool) -> Optimizer:
        """Return the recipe's optimiser. A fused one passes over each parameter only once."""
        from torch import optim

        settings: dict[str, Any] = {
            "lr": self.rate,
            "weight_decay": self.weight_decay,
            "fused": is_fused or None,
        }
        if self.optimiser == "adam":
            return optim.Adam(parameters, **settings)
        if self.optimiser == "adamw":
            return optim.AdamW(parameters, **settings)
        return optim.SGD(parameters, momentum=self.momentum, nesterov=True, **settings)

    def learning_rate_factor(self, epoch: int, val_losses: Sequence[float]) -> float:
        """Return the factor on the learning rate in an epoch, which counts from 0.

        `val_losses` are the validation losses of the earlier epochs. torch's scheduler is replayed
        over those epochs on a stand-in optimiser, so a checkpoint needs no scheduler state.
        """
        import torch
        from torch.optim.lr_scheduler import MultiStepLR, ReduceLROnPlateau

        stand_in = torch.optim.SGD([torch.zeros(1)], lr=1.0)
        if self.schedule == "plateau":
            on_plateau = ReduceLROnPlateau(stand_in, factor=0.1, patience=1, eps=0)
            for loss in val_losses:
                on_plateau.step(loss)
            return float(on_plateau.get_last_lr()[0])

        stages, decay = _STAGED_SCHEDULES[self.schedule]
        epochs = max(self.epochs, stages)  # Each stage lasts at least an epoch.
        milestones = [math.ceil(stage * epochs / stages) for stage in range(1, stages)]
        staged = MultiStepLR(stand_in, milestones, gamma=decay)
        for _ in range(epoch):
            stand_in.step()  # torch warns about a scheduler that steps before its optimiser.
            staged.step()
        return float(staged.get_last_lr()[0])
