"""Time a TimeSformer training step against transformers': python -m benchmarks.train

It needs no weights or videos. Both sides get frames that are already decoded: `benchmarks.loader`
times the decoding. It runs on one core of the CPU, and `benchmarks.gpu` does the same on a GPU.
"""

import argparse
import time
from typing import NamedTuple

import torch
import transformers
from torch import nn

from vidi_tools.bench.training.batches import load_batches
from vidi_tools.bench.training.loop import Trainer
from vidi_tools.bench.training.recipe import Recipe
from vidi_tools.models.backbones import Blueprint, Classifier
from vidi_tools.models.precision import choose_precision

CLASSES = 43
PIXEL_MEAN = 0.45
PIXEL_STD = 0.225
RECIPE = Recipe(optimiser="sgd", loss="bce", rate=0.01, schedule="steps")
FULL_SIZE = transformers.TimesformerConfig(num_labels=CLASSES)
TINY = transformers.TimesformerConfig(
    num_labels=CLASSES,
    image_size=32,
    hidden_size=64,
    num_hidden_layers=2,
    num_attention_heads=2,
    intermediate_size=128,
)


class Workload(NamedTuple):
    """What to train, and how much. The warm-up steps are among the steps, and are not timed."""

    config: transformers.TimesformerConfig
    batch_size: int
    steps: int
    warm_up_steps: int

    def batches(self, device):
        """Yield a batch of random clips on the device for each step."""
        side = self.config.image_size
        shape = (self.batch_size, self.config.num_frames, side, side, 3)
        pixels = torch.randint(256, shape, dtype=torch.uint8)
        targets = torch.eye(CLASSES)[torch.randint(CLASSES, [self.batch_size])]
        dataset = torch.utils.data.TensorDataset(pixels, targets)
        return load_batches(dataset, [range(self.batch_size)] * self.steps, device)


CPU_WORKLOAD = Workload(FULL_SIZE, batch_size=2, steps=3, warm_up_steps=1)


def blueprint(config):
    """Return the blueprint of vidi's TimeSformer for a configuration of transformers."""
    return Blueprint(
        "timesformer", config.to_dict(), config.image_size, [PIXEL_MEAN] * 3, [PIXEL_STD] * 3
    )


def vidi_steps(device, workload):
    """Train with vidi's network and loop, and yield each step's loss."""
    config = workload.config
    network = Classifier(blueprint(config), config.num_frames, CLASSES, None)
    trainer = Trainer(network, RECIPE, device, workload.batch_size)
    for pixels, targets in workload.batches(device):
        yield trainer.step(pixels, targets)
    if trainer.forward.failure:
        print(f"torch.compile failed, so vidi ran without it: {trainer.forward.failure}")


def transformers_steps(device, workload, autocast):
    """Train with transformers' network in a plain loop, and yield each step's loss.

    Gradients are accumulated over the largest micro-batches that fit, as a user would arrange.
    """
    network = transformers.TimesformerForVideoClassification(workload.config).to(device).train()
    optimiser = torch.optim.SGD(
        network.parameters(), lr=0.01, momentum=0.9, weight_decay=1e-4, nesterov=True
    )

    def step(pixels, targets, micro_batch_size):
        optimiser.zero_grad()
        for start in range(0, len(targets), micro_batch_size):
            rows = slice(start, start + micro_batch_size)
            with torch.autocast(device.type, torch.bfloat16, enabled=autocast):
                inputs = pixels[rows].permute(0, 1, 4, 2, 3) / 255
                logits = network((inputs - PIXEL_MEAN) / PIXEL_STD).logits
            loss = nn.functional.binary_cross_entropy_with_logits(logits.float(), targets[rows])
            loss.backward()
        optimiser.step()
        return loss.detach()

    micro_batch_size = workload.batch_size
    for pixels, targets in workload.batches(device):
        loss = None
        while loss is None:
            try:
                loss = step(pixels, targets, micro_batch_size)
            except torch.OutOfMemoryError:
                if micro_batch_size == 1:
                    raise
                micro_batch_size //= 2
        yield loss


def clips_per_second(losses, workload, clock):
    """Run the steps behind `losses`, and return their speed by `clock` after the warm-up."""
    # Reading a loss waits until the device has finished its step.
    for step, loss in enumerate(losses, start=1):
        if step == workload.warm_up_steps:
            loss.item()
            started_at = clock()
        if step == workload.steps:
            last_loss = loss.item()
            seconds = clock() - started_at
    if not 0 <= last_loss < float("inf"):
        raise ArithmeticError(f"training diverged: the loss is {last_loss}")
    return workload.batch_size * (workload.steps - workload.warm_up_steps) / seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--autocast", action="store_true", help="time transformers in bfloat16 too")
    arguments = parser.parse_args()
    torch.set_num_threads(1)  # Idle threads spin, which would count as CPU time.
    device = torch.device("cpu")
    precision = "bfloat16" if choose_precision(device) == "bfloat16" else "fp32"
    methods = {
        f"vidi, {precision}": vidi_steps(device, CPU_WORKLOAD),
        "transformers, fp32": transformers_steps(device, CPU_WORKLOAD, autocast=False),
    }
    if arguments.autocast:
        methods["transformers, autocast"] = transformers_steps(device, CPU_WORKLOAD, autocast=True)
    for name, losses in methods.items():
        speed = clips_per_second(losses, CPU_WORKLOAD, time.process_time)
        print(f"{name}: {speed:.3f} clips a CPU second", flush=True)


if __name__ == "__main__":
    main()
