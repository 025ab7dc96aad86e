"""The training loop. It needs only torch, and can be killed and run again."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import DataLoader, Dataset

from vidi_tools.bench import team
from vidi_tools.errors import VidiError
from vidi_tools.fileio.atomic import atomic_file
from vidi_tools.jobs import Progress, available_cores
from vidi_tools.models.hub import autocast

_SAVE_EVERY = 600  # seconds
_SMALLEST_CROP = 0.8  # as scaling the shorter side from 256 up to 320 gives

type Batch = tuple[Tensor, Tensor]  # bytes as (clips, frames, height, width, 3); labels as 0 and 1


@dataclass(frozen=True)
class Recipe:
    """A row of the paper's Table 3, with what it leaves open."""

    optimiser: Literal["sgd", "adam"]
    loss: Literal["bce", "ce"]
    rate: float
    schedule: Literal["steps", "lambda", "plateau", "constant"]
    epochs: int = 15
    batch: int = 64
    loss_scale: float = 1
    longest_gradient: float | None = None
    flips: bool = True

    def cost(self, logits: Tensor, truth: Tensor) -> Tensor:
        """The loss, summed over clips and classes."""
        if self.loss == "ce":
            return functional.cross_entropy(logits, truth / truth.sum(1, True), reduction="sum")
        total = functional.binary_cross_entropy_with_logits(logits, truth, reduction="sum")
        return self.loss_scale * total

    def factor(self, epoch: int, losses: Sequence[float]) -> float:
        """The share of the rate in an epoch, given the validation losses of those before."""
        if self.schedule == "steps":
            return 0.1 ** (3 * epoch // max(self.epochs, 3))
        if self.schedule == "lambda":
            return 0.5 ** (5 * epoch // max(self.epochs, 5))
        factor, waited = 1.0, 0
        for number, loss in enumerate(losses if self.schedule == "plateau" else ()):
            waited = waited + 1 if number and loss > min(losses[:number]) * (1 - 1e-4) else 0
            factor, waited = (factor / 10, 0) if waited == 2 else (factor, waited)
        return factor


class Trainer:
    """A network, its optimiser, and the most clips that fit in memory at once."""

    def __init__(
        self, network: nn.Module, recipe: Recipe, device: torch.device, at_once: int
    ) -> None:
        self.network, self.recipe, self.device, self.at_once = (
            network.to(device),
            recipe,
            device,
            at_once,
        )
        on_cuda = device.type == "cuda"
        self._forward: Any = torch.compile(network) if on_cuda and os.name != "nt" else network
        settings: dict[str, Any] = {
            "lr": recipe.rate,
            "weight_decay": 1e-4,
            "fused": on_cuda or None,
        }
        self.optimiser: torch.optim.Optimizer = (
            torch.optim.Adam(network.parameters(), **settings)
            if recipe.optimiser == "adam"
            else torch.optim.SGD(network.parameters(), momentum=0.9, nesterov=True, **settings)
        )

    def step(self, pixels: Tensor, truth: Tensor) -> Tensor:
        """Learn from this process's share of a batch, in pieces that fit. Returns the mean loss."""
        self.network.train()
        # Drawn for the whole batch, so that a clip's view does not depend on who takes it.
        chance = torch.rand(len(truth) if team.size() == 1 else self.recipe.batch, 4)
        own = chance[team.share()].to(self.device, non_blocking=True)
        if team.size() > 1:  # or all would drop the same paths
            torch.manual_seed(int(chance[team.share()][0, 0] * 2**24))
        while True:
            try:
                loss = self._gradients(pixels, truth, own, len(chance))
                break
            except torch.OutOfMemoryError:
                if self.at_once == 1:
                    raise VidiError(
                        "one clip does not fit on the device. Use fewer --frames."
                    ) from None
                self.at_once //= 2
        self._agree(loss)
        if self.recipe.longest_gradient:
            nn.utils.clip_grad_norm_(self.network.parameters(), self.recipe.longest_gradient)
        self.optimiser.step()
        return loss

    def _agree(self, loss: Tensor) -> None:
        """Not DistributedDataParallel, in which one process cannot retry with smaller pieces."""
        if team.size() > 1:
            gradients = [each.grad for each in self.network.parameters() if each.grad is not None]
            means = [b.div_(team.size()) for n, b in self.network.named_buffers() if "running" in n]
            team.add_up([loss, *gradients, *means])

    def _gradients(self, pixels: Tensor, truth: Tensor, chance: Tensor, batch: int) -> Tensor:
        self.optimiser.zero_grad()
        total = truth.new_zeros(())
        for first in range(0, len(truth), self.at_once):
            piece = slice(first, first + self.at_once)
            views = augment(pixels[piece], chance[piece], self.recipe.flips)
            with autocast(self.device):
                logits = self._forward(views)
            loss = self.recipe.cost(logits.float(), truth[piece]) / batch
            loss.backward()  # type: ignore[no-untyped-call]
            total += loss.detach()
        return total

    def fit(
        self,
        clips: Dataset[Batch],
        count: int,
        validate: Callable[[], tuple[float, float]],
        seed: int,
        checkpoint: Path,
        progress: Progress,
    ) -> list[dict[str, float]]:
        """Train, and end with the epoch that `validate` gives the best top-1 and then loss.

        `clips` takes (number, seed). Returns each epoch's figures.
        """
        steps = count // self.recipe.batch
        state: dict[str, Any] = {"step": 0, "sum": 0.0, "history": [], "best": None}
        if checkpoint.exists():
            state = torch.load(checkpoint, "cpu", weights_only=True)
            self.network.load_state_dict(state.pop("network"))
            self.optimiser.load_state_dict(state.pop("optimiser"))
            progress.say(f"Going on from step {state['step']:,}.")
        history, total, first = state["history"], steps * self.recipe.epochs, state["step"]
        progress.start("training", total - first, "step")
        saved = began = time.monotonic()
        for epoch in range(first // steps, self.recipe.epochs):
            factor = self.recipe.factor(epoch, [each["val_loss"] for each in history])
            self.optimiser.param_groups[0]["lr"] = self.recipe.rate * factor
            order = torch.randperm(
                count, generator=torch.Generator().manual_seed(hash((seed, epoch)))
            )
            chosen = order[: steps * self.recipe.batch].view(steps, -1)[state["step"] % steps :]
            plan = [
                [(number, hash((seed, epoch, number))) for number in row[team.share()]]
                for row in chosen.tolist()
            ]
            for pixels, truth in batches(clips, plan, self.device):
                torch.manual_seed(hash((seed, state["step"])))
                state["sum"] += self.step(pixels, truth)
                state["step"] += 1
                progress.advance()
                if state["step"] == first + 1 and self.device.type != "cuda":
                    minutes = (time.monotonic() - began) * (total - first) / 60
                    progress.say(
                        f"With no CUDA device, training takes about {minutes:,.0f} min. "
                        "`vidi bench probe` is the quick baseline."
                    )
                if time.monotonic() > saved + _SAVE_EVERY and state["step"] % steps:
                    saved = self._save(state, checkpoint)
            self._end_epoch(state, steps, validate, progress)
            saved = self._save(state, checkpoint)
        self.network.load_state_dict(state["best"])
        return list(history)

    def _end_epoch(
        self,
        state: dict[str, Any],
        steps: int,
        validate: Callable[[], tuple[float, float]],
        progress: Progress,
    ) -> None:
        loss, history = float(state["sum"]) / steps, state["history"]
        if not torch.isfinite(torch.tensor(loss)):
            raise VidiError("training diverged. Give a lower --rate.")
        top1, val_loss = validate()
        if all((top1, -val_loss) >= (each["val_top1"], -each["val_loss"]) for each in history):
            state["best"] = {
                name: t.to("cpu", copy=True) for name, t in self.network.state_dict().items()
            }
        history.append({"loss": loss, "val_top1": top1, "val_loss": val_loss})
        state["sum"] = 0.0
        progress.say(
            f"epoch {len(history)}: loss {loss:.3f}"
            + f", validation top-1 {top1:.1f}" * bool(val_loss)
        )

    def _save(self, state: dict[str, Any], path: Path) -> float:
        if not team.leads():
            return time.monotonic()
        parts = {"network": self.network.state_dict(), "optimiser": self.optimiser.state_dict()}
        with atomic_file(path, path.with_suffix(".part")) as staged, staged.open("wb") as file:
            torch.save(state | parts, file)
        return time.monotonic()


def levels(pixels: Tensor) -> Tensor:
    """From bytes with colour last to levels of 0 to 1, as (clips, frames, 3, height, width)."""
    return pixels.permute(0, 1, 4, 2, 3).contiguous() / 255


def augment(pixels: Tensor, chance: Tensor, flips: bool) -> Tensor:
    """Zoom into each clip, and mirror half of them, on the device. Each has four draws."""
    clips = levels(pixels)
    side = _SMALLEST_CROP + (1 - _SMALLEST_CROP) * chance[:, 0]
    across = side * torch.where((chance[:, 1] < 0.5) & flips, -1, 1)
    shift = (2 * chance[:, 2:] - 1) * (1 - side[:, None])
    matrix = torch.cat([torch.diag_embed(torch.stack([across, side], 1)), shift[..., None]], 2)
    flat = clips.flatten(1, 2)
    grid = functional.affine_grid(matrix, list(flat.shape), align_corners=True)
    return functional.grid_sample(flat, grid, align_corners=True).view_as(clips)


def batches(
    clips: Dataset[Batch], plan: Sequence[Sequence[Any]], device: torch.device
) -> Iterator[Batch]:
    """The planned batches on the device. For CUDA, workers and the copy run ahead of the model."""
    on_cuda = device.type == "cuda"
    workers = (
        min(available_cores() // int(os.environ.get("LOCAL_WORLD_SIZE", 1)) - 1, 8)
        if on_cuda
        else 0
    )
    loader: Iterable[Batch] = DataLoader(
        clips, batch_sampler=list(map(list, plan)), num_workers=max(workers, 0), pin_memory=on_cuda
    )
    side = torch.Stream(device) if on_cuda else None
    for pixels, truth in loader:
        if side is None:
            yield pixels.to(device), truth.to(device)
            continue
        with side:
            copied = pixels.to(device, non_blocking=True), truth.to(device, non_blocking=True)
        main = torch.accelerator.current_stream(device)
        main.wait_stream(side)
        for tensor in copied:
            tensor.record_stream(main)
        yield copied
