"""Time a TimeSformer training step against transformers': python -m benchmarks.train

It needs only torch, transformers and numpy, and no weights or videos, so it runs wherever there
is a GPU. Both sides get frames that are already decoded: `benchmarks.loader` times the decoding.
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
from vidi_tools.models.devices import pick_device

CLASSES = 43
FRAMES = 8
SIDE_PIXELS = 224
PIXEL_MEAN = 0.45
PIXEL_STD = 0.225
CONFIG = transformers.TimesformerConfig(num_labels=CLASSES)


class Workload(NamedTuple):
    """How much to train. The warm-up steps are among the steps, and are not timed."""

    batch_size: int
    steps: int
    warm_up_steps: int


CUDA_WORKLOAD = Workload(batch_size=64, steps=25, warm_up_steps=5)
CPU_WORKLOAD = Workload(batch_size=1, steps=3, warm_up_steps=1)


def vidi_steps(device, dataset, batch_indices):
    """Train with vidi's network and loop, and yield each step's loss."""
    blueprint = Blueprint(
        "timesformer", CONFIG.to_dict(), SIDE_PIXELS, [PIXEL_MEAN] * 3, [PIXEL_STD] * 3
    )
    network = Classifier(blueprint, FRAMES, CLASSES, None)
    recipe = Recipe(optimiser="sgd", loss="bce", rate=0.01, schedule="steps")
    trainer = Trainer(network, recipe, device, len(batch_indices[0]))
    for pixels, targets in load_batches(dataset, batch_indices, device):
        yield trainer.step(pixels, targets)


def transformers_steps(device, dataset, batch_indices, autocast):
    """Train with transformers' network in a plain loop, and yield each step's loss."""
    network = transformers.TimesformerForVideoClassification(CONFIG).to(device).train()
    optimiser = torch.optim.SGD(
        network.parameters(), lr=0.01, momentum=0.9, weight_decay=1e-4, nesterov=True
    )
    micro_batch_size = 32 if autocast else 16  # what 80 GB holds
    for pixels, targets in load_batches(dataset, batch_indices, device):
        optimiser.zero_grad()
        for start in range(0, len(targets), micro_batch_size):
            rows = slice(start, start + micro_batch_size)
            with torch.autocast(device.type, torch.bfloat16, enabled=autocast):
                inputs = pixels[rows].permute(0, 1, 4, 2, 3) / 255
                logits = network((inputs - PIXEL_MEAN) / PIXEL_STD).logits
            loss = nn.functional.binary_cross_entropy_with_logits(logits.float(), targets[rows])
            loss.backward()
        optimiser.step()
        yield loss.detach()


def clips_per_second(losses, workload):
    """Run the steps behind `losses`, and return their speed after the warm-up."""
    # Reading a loss waits until the device has finished its step.
    for step, loss in enumerate(losses, start=1):
        if step == workload.warm_up_steps:
            loss.item()
            started = time.perf_counter()
    loss.item()
    timed_clips = workload.batch_size * (workload.steps - workload.warm_up_steps)
    return timed_clips / (time.perf_counter() - started)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--autocast", action="store_true", help="time it on a CPU too")
    arguments = parser.parse_args()
    device = pick_device()
    on_cuda = device.type == "cuda"
    workload = CUDA_WORKLOAD if on_cuda else CPU_WORKLOAD

    shape = (workload.batch_size, FRAMES, SIDE_PIXELS, SIDE_PIXELS, 3)
    pixels = torch.randint(256, shape, dtype=torch.uint8)
    targets = torch.rand(workload.batch_size, CLASSES).round()
    dataset = torch.utils.data.TensorDataset(pixels, targets)
    batch_indices = [list(range(workload.batch_size))] * workload.steps
    methods = {
        "vidi": vidi_steps(device, dataset, batch_indices),
        "transformers, fp32": transformers_steps(device, dataset, batch_indices, autocast=False),
    }
    if arguments.autocast or on_cuda:
        methods["transformers, autocast"] = transformers_steps(
            device, dataset, batch_indices, autocast=True
        )
    print(torch.cuda.get_device_name() if on_cuda else device)
    for name, losses in methods.items():
        print(f"{name}: {clips_per_second(losses, workload):.3f} clips a second", flush=True)


if __name__ == "__main__":
    main()
