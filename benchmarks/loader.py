"""Time the loading of training clips on one core: python -m benchmarks.loader

vidi reads frames from its cache. The peer, decord, decodes the video anew each time.
"""

import tempfile
import time
from pathlib import Path

import cv2
import decord
import numpy as np
import torch

from benchmarks.common import skip_without_data
from benchmarks.dedup import hd_corpus
from vidi_tools import api
from vidi_tools.bench.baselines.timesformer import TimeSformer
from vidi_tools.bench.data.examples import Example
from vidi_tools.bench.data.frame_cache import cache_frames
from vidi_tools.bench.data.frames import FrameDataset
from vidi_tools.bench.training.augmentation import DRAWS_PER_CLIP, augment
from vidi_tools.corpus.local.content import content_key

FRAMES = 8
CROP_PIXELS = 224
SCALED_WIDTH = 455
SCALED_HEIGHT = 256


def load_with_decord(path, rng):
    """Return a random crop by decord at its best: it scales as it decodes, and seeks."""
    reader = decord.VideoReader(path, width=SCALED_WIDTH, height=SCALED_HEIGHT, num_threads=1)
    indices = np.linspace(0, len(reader) - 1, FRAMES).astype(int)
    frames = reader.get_batch(indices).asnumpy()
    top = rng.integers(SCALED_HEIGHT - CROP_PIXELS + 1)
    left = rng.integers(SCALED_WIDTH - CROP_PIXELS + 1)
    crop = frames[:, top : top + CROP_PIXELS, left : left + CROP_PIXELS]
    return torch.from_numpy(crop).permute(0, 3, 1, 2) / 255


def load_and_augment(dataset, number):
    pixels, _ = dataset[number, number]
    return augment(pixels[None], torch.rand(1, DRAWS_PER_CLIP), TimeSformer.video_recipe)


def build_dataset(folder, examples):
    """Fill the frame cache, print what that costs, and return a dataset on it."""
    started = time.process_time()
    cache = cache_frames(
        folder, examples, crop_size=CROP_PIXELS, frame_count=FRAMES, progress=api.Progress()
    )
    seconds = (time.process_time() - started) / len(examples)
    megabytes = sum(path.stat().st_size for path in cache.folder.iterdir()) / len(examples) / 1e6
    print(f"the cache: {megabytes:.2f} MB and {seconds:.2f} CPU s for each clip of 8 s")
    return FrameDataset(
        cache=cache,
        examples=examples,
        targets=np.ones((len(examples), 1)),
        crop_size=CROP_PIXELS,
        frame_count=FRAMES,
    )


def main():
    skip_without_data()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        clips = api.list_clips(hd_corpus(folder))
        examples = [
            Example(
                id=clip.id,
                media_key=clip.id,
                path=Path(clip.file),
                content=content_key(Path(clip.file)),
            )
            for clip in clips
        ]
        dataset = build_dataset(folder, examples)
        # Each loader takes a clip's number, which is also the seed of its crop.
        loaders = {
            "vidi": lambda number: dataset[number, number],
            "vidi, augmenting on the CPU": lambda number: load_and_augment(dataset, number),
            "decord": lambda number: load_with_decord(
                clips[number].file, np.random.default_rng(number)
            ),
        }
        for name, load in loaders.items():
            started = time.process_time()
            for number in range(len(clips)):
                load(number)
            print(f"{name}: {len(clips) / (time.process_time() - started):.1f} clips a second")


if __name__ == "__main__":
    main()
