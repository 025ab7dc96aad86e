"""The training loop of a network.

Every random choice is seeded from the run's seed and the position in training. A run that is killed
and goes on from its checkpoint therefore ends with the same weights as one that was not.
"""

import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import torch
from torch import Tensor, nn

from vidi_tools.bench.training import distributed
from vidi_tools.bench.training.augmentation import DRAWS_PER_CLIP, augment
from vidi_tools.bench.training.batches import load_batches
from vidi_tools.bench.training.checkpoint import (
    EpochRecord,
    TrainingState,
    load_checkpoint,
    save_checkpoint,
)
from vidi_tools.bench.training.compilation import OptionallyCompiled
from vidi_tools.bench.training.recipe import Recipe
from vidi_tools.errors import VidiError
from vidi_tools.jobs import Progress
from vidi_tools.models.devices import is_out_of_memory
from vidi_tools.models.precision import training_autocast

if TYPE_CHECKING:
    from vidi_tools.bench.data.frames import FrameDataset

_CHECKPOINT_SECONDS = 600  # the longest time between two checkpoints within an epoch
_COMPILED_DEVICES = ("cuda",)


class ValidationScore(NamedTuple):
    """How a network does on the validation clips."""

    top1: float  # in percent
    loss: float  # per clip


class Trainer:
    """Trains a network on a device, by a recipe.

    `micro_batch_size` is the most clips in one forward pass. Gradients are accumulated
    over a batch's micro-batches, and the size is halved whenever the device runs out of memory.
    """

    def __init__(
        self, network: nn.Module, recipe: Recipe, device: torch.device, micro_batch_size: int
    ) -> None:
        self.network = network.to(device)
        self.recipe = recipe
        self.device = device
        self.micro_batch_size = micro_batch_size
        is_fused = device.type in ("cpu", "cuda")
        self.optimiser = recipe.make_optimiser(network.parameters(), is_fused)
        self.forward = OptionallyCompiled(network, compiles=device.type in _COMPILED_DEVICES)
        self._autocast = training_autocast(device)

    def fit(
        self,
        dataset: FrameDataset,
        validate: Callable[[], ValidationScore],
        *,
        seed: int,
        checkpoint: Path,
        progress: Progress,
    ) -> list[EpochRecord]:
        """Train for the recipe's epochs, and return the figures of each.

        Training goes on from `checkpoint` if that file exists. The network ends with the weights of
        the epoch that had the best validation top-1 and, among equals, the lowest validation loss.
        """
        state = TrainingState()
        if checkpoint.exists():
            state = load_checkpoint(checkpoint, self.network, self.optimiser)
            progress.say(f"Going on from step {state.step:,}.")
        steps_per_epoch = len(dataset) // self.recipe.batch
        first_step = state.step
        steps_left = steps_per_epoch * self.recipe.epochs - first_step
        progress.start("training", steps_left, "step")
        started_at = time.monotonic()
        saved_at = started_at

        for epoch in range(first_step // steps_per_epoch, self.recipe.epochs):
            self._set_learning_rate(epoch, state.history)
            batch_indices = self._shuffled_batches(len(dataset), seed, epoch)
            steps_done = state.step % steps_per_epoch
            for pixels, targets in load_batches(dataset, batch_indices[steps_done:], self.device):
                torch.manual_seed(hash((seed, state.step)))
                state.loss_sum += self.step(pixels, targets)
                state.step += 1
                progress.advance()
                if state.step == first_step + 1:
                    seconds_per_step = time.monotonic() - started_at
                    self._give_notices(progress, expected_seconds=seconds_per_step * steps_left)
                # An epoch's last step is saved below, once the epoch has been validated.
                is_mid_epoch = state.step % steps_per_epoch != 0
                if is_mid_epoch and time.monotonic() > saved_at + _CHECKPOINT_SECONDS:
                    self._save(checkpoint, state)
                    saved_at = time.monotonic()
            self._finish_epoch(state, steps_per_epoch, validate)
            progress.say(_describe_last_epoch(state.history))
            self._save(checkpoint, state)
            saved_at = time.monotonic()

        self.network.load_state_dict(state.best_weights)
        return state.history

    def step(self, pixels: Tensor, targets: Tensor) -> Tensor:
        """Take one optimiser step on this process's shard of a batch.

        Returns the mean loss per clip of the whole batch.
        """
        self.network.train()
        is_distributed = distributed.world_size() > 1
        batch_size = self.recipe.batch if is_distributed else len(targets)
        # Drawn for the whole batch, so that a clip's crop does not depend on the process it is in.
        draws = torch.rand(batch_size, DRAWS_PER_CLIP)[distributed.shard()]
        if is_distributed:
            # With one seed, drop path would skip the same layers in every process.
            torch.manual_seed(int(draws[0, 0] * 2**24))
        # On MPS, a copy that does not block may read its source after that has been freed.
        draws = draws.to(self.device, non_blocking=self.device.type == "cuda")

        while True:
            try:
                loss = self._accumulate_gradients(pixels, targets, draws, batch_size)
                break
            except Exception as error:
                if is_out_of_memory(error):
                    self._halve_micro_batch()
                elif not self.forward.fall_back_after(error):
                    raise
        if is_distributed:
            self._synchronise(loss)
        if self.recipe.longest_gradient:
            nn.utils.clip_grad_norm_(self.network.parameters(), self.recipe.longest_gradient)
        self.optimiser.step()
        return loss

    def _accumulate_gradients(
        self, pixels: Tensor, targets: Tensor, draws: Tensor, batch_size: int
    ) -> Tensor:
        """Compute the gradients of these clips' share of the batch's mean loss, and return it."""
        self.optimiser.zero_grad()
        total_loss = targets.new_zeros(())
        for start in range(0, len(targets), self.micro_batch_size):
            micro_batch = slice(start, start + self.micro_batch_size)
            inputs = augment(pixels[micro_batch], draws[micro_batch], self.recipe)
            with self._autocast:
                logits = self.forward(inputs)
            loss = self.recipe.summed_loss(logits, targets[micro_batch]) / batch_size
            loss.backward()  # type: ignore[no-untyped-call]
            total_loss += loss.detach()
        return total_loss

    def _give_notices(self, progress: Progress, expected_seconds: float) -> None:
        """Say why training will be slow, if the first step has shown that it will."""
        if self.forward.failure:
            progress.say(f"Training without torch.compile, which failed: {self.forward.failure}")
        if self.device.type != "cuda":
            progress.say(_slow_device_notice(expected_seconds))

    def _halve_micro_batch(self) -> None:
        if self.micro_batch_size == 1:
            raise VidiError("one clip does not fit on the device. Use fewer --frames.") from None
        self.micro_batch_size //= 2

    def _synchronise(self, loss: Tensor) -> None:
        """Sum the loss and the gradients over all processes, and average batch norm's statistics.

        DistributedDataParallel is not used, because under it one process cannot retry a step with
        smaller micro-batches.
        """
        gradients = [each.grad for each in self.network.parameters() if each.grad is not None]
        statistics = [buffer for name, buffer in self.network.named_buffers() if "running" in name]
        for buffer in statistics:
            buffer.div_(distributed.world_size())
        distributed.all_reduce_sum([loss, *gradients, *statistics])

    def _set_learning_rate(self, epoch: int, history: list[EpochRecord]) -> None:
        val_losses = [record["val_loss"] for record in history]
        factor = self.recipe.learning_rate_factor(epoch, val_losses)
        self.optimiser.param_groups[0]["lr"] = self.recipe.rate * factor

    def _shuffled_batches(
        self, clip_count: int, seed: int, epoch: int
    ) -> list[list[tuple[int, int]]]:
        """Return this process's shard of each of an epoch's batches, as `FrameDataset` indices.

        Clips that do not fill a last batch are left out of the epoch.
        """
        generator = torch.Generator().manual_seed(hash((seed, epoch)))
        order = torch.randperm(clip_count, generator=generator)
        step_count = clip_count // self.recipe.batch
        batches = order[: step_count * self.recipe.batch].view(step_count, -1)
        shards = []
        for batch in batches.tolist():
            clip_numbers = batch[distributed.shard()]
            shards.append([(number, hash((seed, epoch, number))) for number in clip_numbers])
        return shards

    def _finish_epoch(
        self, state: TrainingState, step_count: int, validate: Callable[[], ValidationScore]
    ) -> None:
        """Validate, record the epoch in the history, and keep its weights if they are the best."""
        mean_loss = float(state.loss_sum) / step_count
        if not math.isfinite(mean_loss):
            raise VidiError("training diverged. Give a lower --rate.")
        score = validate()
        record = EpochRecord(loss=mean_loss, val_top1=score.top1, val_loss=score.loss)
        if all(_ranking(record) >= _ranking(earlier) for earlier in state.history):
            weights = self.network.state_dict()
            state.best_weights = {name: weights[name].to("cpu", copy=True) for name in weights}
        state.history.append(record)
        state.loss_sum = 0.0

    def _save(self, checkpoint: Path, state: TrainingState) -> None:
        if distributed.is_main_process():
            save_checkpoint(checkpoint, state, self.network, self.optimiser)


def _ranking(record: EpochRecord) -> tuple[float, float]:
    """Return a key that is greater for a better epoch."""
    return record["val_top1"], -record["val_loss"]


def _describe_last_epoch(history: list[EpochRecord]) -> str:
    record = history[-1]
    text = f"epoch {len(history)}: loss {record['loss']:.3f}"
    if record["val_loss"]:
        text += f", validation top-1 {record['val_top1']:.1f}"
    return text


def _slow_device_notice(expected_seconds: float) -> str:
    from vidi_tools.bench import registry

    return (
        f"With no CUDA device, training takes about {expected_seconds / 60:,.0f} min. "
        f"`vidi bench {registry.quick_baseline_name()}` is the quick baseline."
    )
