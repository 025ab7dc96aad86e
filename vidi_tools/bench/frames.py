"""Decode each clip once into small JPEG frames, and draw training and test views from those."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch.utils.data import Dataset

from vidi_tools import jobs
from vidi_tools.bench.data import Example
from vidi_tools.corpus.local.cache import Cache
from vidi_tools.media.frames import sample_frames

Sampling = Literal["spread", "original"]
WINDOW = 8 * 32 / 30  # seconds
_RATE, _FEWEST, _MOST = 4, 17, 129  # stored frames a second, and a clip
_QUALITY = 92


def sample_times(
    duration: float, count: int, sampling: Sampling, chance: np.random.Generator | None
) -> NDArray[Any]:
    """When to take a clip's frames: at random for training, and always alike with no `chance`."""
    if count == 1:
        return np.array([duration / 2])
    # A very long clip has too few stored frames for the usual window.
    window = max(WINDOW, 2 * count * duration / (_MOST - 1))
    slack = max(duration - window, 0)
    if sampling == "original":
        return np.linspace(0, window, count) + (chance.uniform(0, slack) if chance else 0)
    start, within = (
        (chance.uniform(0, slack), chance.uniform(0.25, 0.75, count))
        if chance
        else (slack / 2, 0.5)
    )
    return np.asarray(start + (np.arange(count) + within) * min(window, duration) / count)


@dataclass(frozen=True)
class Frames(Dataset[tuple[torch.Tensor, torch.Tensor]]):
    """`frames[number, seed]` is a random square of a clip; with no seed, its test crops."""

    cache: Cache
    examples: Sequence[Example]
    truth: NDArray[Any]
    size: int
    count: int
    sampling: Sampling
    crops: int

    @staticmethod
    def store(
        root: Path, examples: Sequence[Example], size: int, count: int, progress: jobs.Progress
    ) -> Cache:
        """Decode the clips that the cache lacks. Their shorter side is 256 for a model of 224."""
        side, fewest = size * 8 // 7, max(_FEWEST, 2 * count + 1)
        cache = Cache.named(root, f"frames {side} {'middle' if count == 1 else fewest}")
        stored = cache.stored()

        def how_many(seconds: float) -> int:
            return 1 if count == 1 else max(min(int(seconds * _RATE) | 1, _MOST), fewest)

        def decode(example: Example) -> int:
            duration, pictures = sample_frames(example.path, how_many, side)
            quality = [cv2.IMWRITE_JPEG_QUALITY, _QUALITY]
            files = [cv2.imencode(".jpg", picture[..., ::-1], quality)[1] for picture in pictures]
            # The milliseconds, the number of frames, and where each ends; then the frames.
            head = np.array([duration * 1000, len(files), *np.cumsum([0, *map(len, files)])], "<u4")
            cache.save(example.key, packed := np.concatenate([head.view(np.uint8), *files]))
            return len(packed)

        lacking = [example for example in examples if example.key not in stored]
        if written := sum(jobs.map_on_engine(decode, lacking, progress, "decoding")):
            progress.say(f"Stored {written / 1e6:,.0f} MB of frames in {cache.folder}.")
        return cache

    def __len__(self) -> int:
        return len(self.examples)

    def __getitem__(self, index: tuple[int, int | None]) -> tuple[torch.Tensor, torch.Tensor]:
        number, seed = index
        chance = None if seed is None else np.random.default_rng(seed % 2**63)
        pictures = self._pictures(self.examples[number].key, chance)
        height, width = pictures[0].shape[:2]
        if chance:
            y, x = (chance.integers(side - self.size + 1) for side in (height, width))
            views = [picture[y : y + self.size, x : x + self.size] for picture in pictures]
        else:
            side, square = min(height, width), (self.size, self.size)
            places = np.linspace(0, 1, self.crops) if self.crops > 1 else [0.5]
            corners = [(int(at * (height - side)), int(at * (width - side))) for at in places]
            views = [
                cv2.resize(
                    picture[y : y + side, x : x + side], square, interpolation=cv2.INTER_AREA
                )
                for y, x in corners
                for picture in pictures
            ]
        return torch.from_numpy(np.stack(views)), torch.from_numpy(self.truth[number]).float()

    def _pictures(self, key: str, chance: np.random.Generator | None) -> list[NDArray[Any]]:
        packed = self.cache.load(key, lazily=True)
        milliseconds, stored = packed[:8].view("<u4").tolist()
        ends = packed[8 : 12 + 4 * stored].view("<u4") + (12 + 4 * stored)
        times = sample_times(milliseconds / 1000, self.count, self.sampling, chance)
        places = (times * 1000 / max(milliseconds, 1) * stored).astype(int).clip(0, stored - 1)
        decoded = (
            cv2.imdecode(packed[ends[at] : ends[at + 1]], cv2.IMREAD_COLOR_RGB) for at in places
        )
        return [np.asarray(picture) for picture in decoded]
