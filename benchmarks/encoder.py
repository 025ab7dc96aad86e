"""Time the frozen image models beside plain transformers: python -m benchmarks.encoder

Both sides run on one core and take turns, and the times are CPU seconds. transformers computes in
float32, on a batch of four frames. Both decode a clip in the same way.
"""

import argparse
import csv
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
import transformers

from benchmarks.common import DATA, compile_source, print_row, run, skip_without_data
from vidi_tools import api
from vidi_tools.corpus.local.content import content_key
from vidi_tools.dedup.stage import DEFAULT_WEIGHTS as DINO
from vidi_tools.media.frames import sample_frames
from vidi_tools.models import SIGLIP, SIGLIP_FRAMES
from vidi_tools.models.caching import KeyedFile
from vidi_tools.models.captions import erase_text
from vidi_tools.models.dino import Dino
from vidi_tools.models.frozen import unit_vectors
from vidi_tools.models.hub import find_weights
from vidi_tools.models.pixels import preprocess, resize_pictures
from vidi_tools.models.precision import choose_precision
from vidi_tools.models.siglip import Siglip

SIDE = 224
BATCHES = 4
AVX2_ONLY = {
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}
OUR_FIRST_FRAME = f"""
import pathlib, numpy
from vidi_tools.models.siglip import Siglip
Siglip(pathlib.Path(), "{SIGLIP}", "cpu").embed_pictures([numpy.zeros((224, 224, 3), "u1")])
"""
THEIR_FIRST_FRAME = f"""
import torch, transformers
model = transformers.SiglipVisionModel.from_pretrained("{SIGLIP}")
with torch.inference_mode():
    model(torch.zeros(1, 3, 224, 224))
"""


def compare(name, ours, theirs, inputs, units_per_input):
    """Print the time for each unit of two functions that give unit vectors, and their agreement."""
    seconds = {ours: 0.0, theirs: 0.0}
    vectors = {ours: [], theirs: []}
    for each in inputs:
        for function in ours, theirs:
            started_at = time.process_time()
            vectors[function].append(function(each))
            seconds[function] += time.process_time() - started_at
    cosines = (np.concatenate(vectors[ours]) * np.concatenate(vectors[theirs])).sum(axis=1)
    units = len(inputs) * units_per_input
    print_times(name, seconds[ours] / units, seconds[theirs] / units, f"{cosines.min():.4f}")


def print_times(name, ours, theirs, cosine=""):
    print_row(name, f"{ours:.3f}", f"{theirs:.3f}", f"{theirs / ours:.1f}x", cosine)


def spread(folder_name, count):
    """Return files that are evenly spaced through a data folder's manifest, without copies."""
    with (DATA / folder_name / "MANIFEST.csv").open() as file:
        names = [row["file"] for row in csv.DictReader(file) if not row.get("same_scene_as")]
    chosen = np.linspace(0, len(names) - 1, min(count, len(names))).astype(int)
    return [DATA / folder_name / names[number] for number in chosen]


def frames_of(path):
    return sample_frames(path, lambda _: SIGLIP_FRAMES, SIDE).pictures


def compare_siglip(root, batches, videos):
    encoder = Siglip(root, SIGLIP, "cpu")
    plain = encoder.weights.load(transformers.SiglipVisionModel)

    def plain_pictures(pictures):
        # Erasing text is about 1% of the peer's time, and lets the cosine measure the arithmetic.
        squares = resize_pictures(pictures, width=SIDE, height=SIDE).numpy()
        pixels = preprocess(encoder.weights, list(map(erase_text, squares)), SIDE, SIDE)
        return unit_vectors(plain(pixels).pooler_output.numpy())

    def plain_clip(path):
        return unit_vectors(plain_pictures(frames_of(path)).mean(axis=0, keepdims=True))

    def our_clip(path):
        return encoder.clips([KeyedFile(content_key(path), path)], SIGLIP_FRAMES, api.Progress())

    for load in encoder.embed_pictures, plain_pictures:
        load(batches[0][:1])
    compare("SigLIP 2, a frame", encoder.embed_pictures, plain_pictures, batches, SIGLIP_FRAMES)
    compare("SigLIP 2, a clip", our_clip, plain_clip, videos, 1)


def compare_dino(batches):
    """Compare on grey pictures of the size that `dedup` uses."""
    weights = find_weights(DINO)
    encoder = Dino(weights, "cpu")
    plain = weights.load(transformers.Dinov2Model)

    def plain_pictures(greys):
        pixels = preprocess(weights, greys[..., None].repeat(3, axis=-1), 112, 84)
        tokens = plain(pixels).last_hidden_state.numpy()
        return unit_vectors(unit_vectors(tokens[:, 0]) + unit_vectors(tokens[:, 1:].mean(axis=1)))

    greys = [np.stack([picture[:168:2, :224:2, 1] for picture in batch]) for batch in batches]
    for load in encoder, plain_pictures:
        load(greys[0])
    compare("DINOv2, a frame", encoder, plain_pictures, greys * 2, SIGLIP_FRAMES)


def compare_start_up():
    compile_source()
    ours, theirs = (
        run(sys.executable, "-c", program, env={"HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1"})
        for program in (OUR_FIRST_FRAME, THEIR_FIRST_FRAME)
    )
    print_times("Start-up and one frame", ours.cpu, theirs.cpu)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--avx2", action="store_true", help="use no instructions newer than AVX2")
    parser.add_argument("--clips", type=int, default=16, help="how many videos to embed")
    arguments = parser.parse_args()
    skip_without_data()
    if arguments.avx2 and not AVX2_ONLY.items() <= os.environ.items():
        # The libraries read these as they load.
        os.execve(sys.executable, sys.orig_argv, os.environ | AVX2_ONLY)

    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    photos = [frames_of(path)[0] for path in spread("photos", BATCHES * SIGLIP_FRAMES)]
    batches = [photos[number::BATCHES] for number in range(BATCHES)]
    precision = choose_precision(torch.device("cpu"))
    print_row("CPU seconds", f"vidi, {precision}", "transformers", "faster", "least cosine")
    with tempfile.TemporaryDirectory() as folder:
        compare_siglip(Path(folder), batches, spread("footage", arguments.clips))
    compare_dino(batches)
    compare_start_up()


if __name__ == "__main__":
    main()
