"""Check training on a GPU, and time it beside the plain transformers recipe: make bench-gpu

It needs no weights or videos, and stops within ten minutes. It exits with 1 if a check fails or
time runs out, and with 2 if there is no GPU. `--device cpu --tiny` tries the command without one.
"""

import argparse
import gc
import os
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from unittest import mock

import cv2
import numpy as np
import torch

from benchmarks import train
from vidi_tools.bench.data.examples import Example
from vidi_tools.bench.interface import RunContext
from vidi_tools.bench.options import BenchOptions
from vidi_tools.bench.training import loop
from vidi_tools.bench.training.network import ClipNetwork
from vidi_tools.corpus.local.content import content_key
from vidi_tools.errors import VidiError
from vidi_tools.jobs import Progress
from vidi_tools.models.devices import has_bfloat16, pick_device
from vidi_tools.models.frozen import FrozenNetwork, unit_vectors

TIME_LIMIT_SECONDS = 570  # This leaves half a minute for Python to start.
TARGET_RATIO = 2
TARGET_CLIPS_PER_SECOND = 300  # on an H100
FULL_WORKLOAD = train.Workload(train.FULL_SIZE, batch_size=64, steps=13, warm_up_steps=3)
TINY_WORKLOAD = train.Workload(train.TINY, batch_size=4, steps=3, warm_up_steps=1)

COLOURS = {"flooded": (190, 70, 40), "wildfire": (30, 70, 210)}
CLIPS_PER_COLOUR = 6
CHECK_RECIPE = replace(train.RECIPE, epochs=3, batch=4, schedule="constant")
INTERRUPTED_STEP = 5  # So the last checkpoint is of step 4, the first of the second epoch.
# A GPU adds in no fixed order, and bfloat16 has under three digits.
TOLERANCE = 0.02


class Interrupter(Progress):
    """Ends training in the middle of an epoch, as Ctrl-C would."""

    def __init__(self):
        self.steps = 0

    def advance(self, steps=1):
        self.steps += steps
        if self.steps == INTERRUPTED_STEP:
            raise InterruptedError


class Listener(Progress):
    """Keeps what training says."""

    def __init__(self):
        self.messages = []

    def say(self, message):
        self.messages.append(message)


def write_examples(folder):
    """Return pictures whose class is their colour."""
    rng = np.random.default_rng(0)
    examples = []
    for label, colour in COLOURS.items():
        for number in range(CLIPS_PER_COLOUR):
            path = folder / f"{label}{number}.png"
            cv2.imwrite(str(path), rng.normal(colour, 20, (40, 56, 3)).clip(0, 255).astype("u1"))
            examples.append(Example(path.stem, path.stem, path, content_key(path), (label,)))
    return examples


def tiny_network(folder, device, progress):
    """Return a tiny TimeSformer, always with the same first weights, whose run is in `folder`."""
    folder.mkdir(exist_ok=True)
    options = BenchOptions("timesformer", frames=train.TINY.num_frames)
    context = RunContext(options, list(COLOURS), None, folder.parent, folder, progress)
    torch.manual_seed(0)
    return ClipNetwork(context, train.blueprint(train.TINY), CHECK_RECIPE, device)


def check_device(device, scratch):
    """Yield what each check of the device shows, and whether it passed."""
    examples = write_examples(scratch)
    whole = tiny_network(scratch / "whole", device, Progress())
    history = whole.train(examples, examples)
    scores = whole.scores(examples, test_crops=3)
    yield "a tiny TimeSformer learns", history[-1]["val_top1"] == 100

    interrupted = tiny_network(scratch / "resumed", device, Interrupter())
    # A checkpoint is written after each step.
    with mock.patch.object(loop, "_CHECKPOINT_SECONDS", -1), suppress(InterruptedError):
        interrupted.train(examples, examples)
    listener = Listener()
    resumed = tiny_network(scratch / "resumed", device, listener)
    losses = [epoch["loss"] for epoch in resumed.train(examples, examples)]
    yield (
        "a run that stops within an epoch goes on to the same losses and scores",
        f"Going on from step {INTERRUPTED_STEP - 1}." in listener.messages
        and np.allclose(losses, [epoch["loss"] for epoch in history], atol=TOLERANCE)
        and np.allclose(resumed.scores(examples, test_crops=3), scores, atol=TOLERANCE),
    )

    whole.save()
    on_cpu = tiny_network(scratch / "whole", torch.device("cpu"), Progress())
    on_cpu.load()
    yield (
        "its weights give the same scores on the CPU",
        np.allclose(on_cpu.scores(examples, test_crops=3), scores, atol=TOLERANCE / 10),
    )

    layer = torch.nn.Linear(256, 16)
    inputs = torch.randn(11, 256)
    expected = unit_vectors(layer(inputs).detach().numpy())
    vectors = unit_vectors(FrozenNetwork(lambda: layer, str(device))(inputs))
    yield "a frozen network gives the CPU's vectors", np.allclose(vectors, expected, atol=TOLERANCE)


def time_training(device, workload):
    """Print the speed of the plain recipe and of vidi, and how they stand to the targets."""
    autocast = has_bfloat16(device)
    plain_name = "transformers, autocast" if autocast else "transformers, fp32 (no bfloat16 here)"
    methods = {
        plain_name: train.transformers_steps(device, workload, autocast),
        "vidi": train.vidi_steps(device, workload),
    }
    speeds = {}
    for name, losses in methods.items():
        gc.collect()  # Each method gets all of the device's memory.
        torch.cuda.empty_cache()
        speeds[name] = train.clips_per_second(losses, workload, time.perf_counter)
        print(f"{name}: {speeds[name]:.1f} clips a second", flush=True)
    print(f"vidi is {speeds['vidi'] / speeds[plain_name]:.2f} times as fast.")
    if device.type == "cuda" and workload is FULL_WORKLOAD:
        print(f"The targets: {TARGET_RATIO} times, and {TARGET_CLIPS_PER_SECOND} clips on an H100.")
    else:
        print("This says nothing about the speed of real training on a GPU.")


def give_up():
    print(f"Stopped after {TIME_LIMIT_SECONDS} s. Run it again: compiled kernels are cached.")
    sys.stdout.flush()
    os._exit(1)  # The main thread may be deep in the compiler.


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", default="cuda", help="such as cuda:1, or cpu")
    parser.add_argument("--tiny", action="store_true", help="time a tiny network")
    options = parser.parse_args(arguments)
    if options.device.startswith("cuda") and not torch.cuda.is_available():
        parser.exit(
            2,
            "There is no CUDA GPU here, so nothing was checked or timed.\n"
            "To try the command on the CPU: make bench-gpu GPU_OPTIONS='--device cpu --tiny'\n",
        )
    try:
        device = pick_device(options.device)
    except VidiError as error:
        parser.error(str(error))
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type
    print(f"{name}, torch {torch.__version__}", flush=True)

    watchdog = threading.Timer(TIME_LIMIT_SECONDS, give_up)
    watchdog.start()
    try:
        all_passed = True
        with tempfile.TemporaryDirectory() as scratch:
            for claim, passed in check_device(device, Path(scratch)):
                print(f"{'ok' if passed else 'FAILED'}: {claim}", flush=True)
                all_passed = all_passed and passed
        time_training(device, TINY_WORKLOAD if options.tiny else FULL_WORKLOAD)
    finally:
        watchdog.cancel()
    return 0 if all_passed else 1


if __name__ == "__main__":
    sys.exit(main())
