"""A TimeSformer training step beside transformers': python -m benchmarks.train

It needs only torch, transformers and numpy, and no weights or videos, so it runs wherever there
is a GPU. Both sides get frames that are already decoded: `benchmarks.loader` times the decoding.
"""

import argparse
import time

import torch
import transformers
from torch import nn

from vidi_tools.bench.loop import Recipe, Trainer, batches
from vidi_tools.models.backbones import Blueprint, Classifier
from vidi_tools.models.hub import pick_device

CLASSES = 43
CONFIG = transformers.TimesformerConfig(num_labels=CLASSES)


def ours(device, clips, plan):
    blueprint = Blueprint("timesformer", CONFIG.to_dict(), 224, [0.45] * 3, [0.225] * 3)
    network, recipe = Classifier(blueprint, 8, CLASSES, None), Recipe("sgd", "bce", 0.01, "steps")
    trainer = Trainer(network, recipe, device, len(plan[0]))
    for pixels, truth in batches(clips, plan, device):
        yield trainer.step(pixels, truth)


def peer(device, clips, plan, autocast):
    network = transformers.TimesformerForVideoClassification(CONFIG).to(device).train()
    optimiser = torch.optim.SGD(network.parameters(), 0.01, 0.9, weight_decay=1e-4, nesterov=True)
    at_once = min(len(plan[0]), 32 if autocast else 16)  # what 80 GB holds
    for pixels, truth in batches(clips, plan, device):
        optimiser.zero_grad()
        for some, labels in zip(pixels.split(at_once), truth.split(at_once), strict=True):
            with torch.autocast(device.type, torch.bfloat16, autocast):
                logits = network((some.permute(0, 1, 4, 2, 3) / 255 - 0.45) / 0.225).logits
            loss = nn.functional.binary_cross_entropy_with_logits(logits.float(), labels)
            loss.backward()
        optimiser.step()
        yield loss.detach()


def clips_a_second(steps, batch, warm_up):
    for number, loss in enumerate(steps, 1):
        if number == warm_up:
            loss.item()
            began = time.perf_counter()
    loss.item()
    return batch * (number - warm_up) / (time.perf_counter() - began)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--autocast", action="store_true", help="time it on a CPU too")
    device, wanted = pick_device(), parser.parse_args().autocast
    batch, warm_up, steps = (64, 5, 25) if device.type == "cuda" else (1, 1, 3)
    pixels = torch.randint(256, (batch, 8, 224, 224, 3), dtype=torch.uint8)
    clips = torch.utils.data.TensorDataset(pixels, torch.rand(batch, CLASSES).round())
    plan = [list(range(batch))] * steps
    methods = {
        "vidi": ours(device, clips, plan),
        "transformers, fp32": peer(device, clips, plan, False),
    }
    if wanted or device.type == "cuda":
        methods["transformers, autocast"] = peer(device, clips, plan, True)
    print(torch.cuda.get_device_name() if device.type == "cuda" else device)
    for name, run in methods.items():
        print(f"{name}: {clips_a_second(run, batch, warm_up):.3f} clips a second", flush=True)


if __name__ == "__main__":
    main()
