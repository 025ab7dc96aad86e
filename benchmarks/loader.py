"""Training clips a second on one core, beside decoding them anew: python -m benchmarks.loader"""

import tempfile
import time
from pathlib import Path

import cv2
import decord
import numpy as np
import torch

from benchmarks.common import need_data
from benchmarks.dedup import hd_corpus
from vidi_tools import api
from vidi_tools.bench.data import Example
from vidi_tools.bench.frames import Frames
from vidi_tools.bench.loop import augment


def peer(path, chance):
    """decord at its best: it scales while it decodes, and seeks to the eight frames."""
    reader = decord.VideoReader(path, width=455, height=256, num_threads=1)
    frames = reader.get_batch(np.linspace(0, len(reader) - 1, 8).astype(int)).asnumpy()
    y, x = chance.integers(33), chance.integers(232)
    return torch.from_numpy(frames[:, y : y + 224, x : x + 224]).permute(0, 3, 1, 2) / 255


def main():
    need_data()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as folder:
        clips = api.list_clips(hd_corpus(Path(folder)))
        examples, began = [Example(c.id, c.id, Path(c.file)) for c in clips], time.process_time()
        cache = Frames.store(Path(folder), examples, 224, 8, api.Progress())
        stored = sum(path.stat().st_size for path in cache.folder.iterdir()) / len(clips)
        seconds = (time.process_time() - began) / len(clips)
        print(f"the cache: {stored / 1e6:.2f} MB and {seconds:.2f} CPU s for each clip of 8 s")
        frames = Frames(cache, examples, np.ones((len(clips), 1)), 224, 8, "spread", 1)
        for name, load in {
            "vidi": lambda n: frames[n, n],
            "vidi, augmenting on the CPU": lambda n: augment(
                frames[n, n][0][None], torch.rand(1, 4), True
            ),
            "decord": lambda n: peer(clips[n].file, np.random.default_rng(n)),
        }.items():
            began = time.process_time()
            for number in range(len(clips)):
                load(number)
            print(f"{name}: {len(clips) / (time.process_time() - began):.1f} clips a second")


if __name__ == "__main__":
    main()
