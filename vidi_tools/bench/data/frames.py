"""A torch dataset that samples and crops clips' frames from the frame cache."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np
import torch
from torch.utils.data import Dataset

from vidi_tools.bench.arrays import Array
from vidi_tools.bench.data.examples import Example
from vidi_tools.bench.data.frame_cache import MAX_STORED_FRAMES, CachedClip
from vidi_tools.bench.options import Sampling
from vidi_tools.corpus.local.cache import Cache
from vidi_tools.models.preprocessing import Framing

# The stretch that TimeSformer's frames come from: 8 frames, 32 apart, at 30 frames a second.
SAMPLING_WINDOW_SECONDS = 8 * 32 / 30


def sample_times(
    duration: float, count: int, sampling: Sampling, rng: np.random.Generator | None
) -> Array:
    """Return the times, in seconds, of `count` frames from one window of a clip.

    `spread` takes a frame from each of `count` equal segments of the window, or of the clip if that
    is shorter. `original` is TimeSformer's sampling, which runs past the end of a short clip.
    Training gives an `rng`, for a random window. Without one, the times are always the same.
    """
    if count == 1:
        return np.array([duration / 2])
    # A very long clip has too few stored frames for the usual window.
    window = max(SAMPLING_WINDOW_SECONDS, 2 * count * duration / (MAX_STORED_FRAMES - 1))
    latest_start = max(duration - window, 0)
    if sampling == "original":
        start = rng.uniform(0, latest_start) if rng else 0
        return np.linspace(0, window, count) + start
    start = rng.uniform(0, latest_start) if rng else latest_start / 2
    place_in_segment = rng.uniform(0.25, 0.75, count) if rng else 0.5
    segments = np.arange(count) + place_in_segment
    return np.asarray(start + segments * min(window, duration) / count)


@dataclass(frozen=True, kw_only=True)
class FrameDataset(Dataset[tuple[torch.Tensor, torch.Tensor]]):
    """Clips as pairs of pixels and targets, indexed by `[clip number, seed]`.

    With a seed, the pixels are one random square crop, for training. With None, they are the
    `test_crops` fixed crops, one after another. They are RGB bytes with the shape
    (crops * frame_count, crop_size, crop_size, 3). The targets are a 0 or 1 for each class.
    """

    cache: Cache  # from `cache_frames`
    examples: Sequence[Example]
    targets: Array  # (clips, classes)
    crop_size: int  # in pixels
    frame_count: int
    sampling: Sampling = "spread"
    test_crops: int = 1
    framing: Framing = field(default_factory=Framing)  # of a fixed crop

    def __len__(self) -> int:
        return len(self.examples)

    def __getitem__(self, index: tuple[int, int | None]) -> tuple[torch.Tensor, torch.Tensor]:
        number, seed = index
        # The seed may be a negative hash, which numpy would refuse.
        rng = None if seed is None else np.random.default_rng(seed % 2**63)
        clip = CachedClip(self.cache, self.examples[number].content)
        times = sample_times(clip.duration, self.frame_count, self.sampling, rng)
        frames = clip.frames_at(times)
        crops = self._random_crop(frames, rng) if rng else self._fixed_crops(frames)
        pixels = torch.from_numpy(np.stack(crops))
        return pixels, torch.from_numpy(self.targets[number]).float()

    def _random_crop(self, frames: Sequence[Array], rng: np.random.Generator) -> list[Array]:
        """Return the same random square of each frame."""
        if self.framing.is_stretched:
            frames = [_scale_to_square(frame, min(frame.shape[:2])) for frame in frames]
        height, width = frames[0].shape[:2]
        size = self.crop_size
        top = rng.integers(height - size + 1)
        left = rng.integers(width - size + 1)
        return [frame[top : top + size, left : left + size] for frame in frames]

    def _fixed_crops(self, frames: Sequence[Array]) -> list[Array]:
        """Return squares that are spread evenly along the longer side, and scaled to size."""
        positions = np.linspace(0, 1, self.test_crops) if self.test_crops > 1 else [0.5]
        return [
            _scale_to_square(self.framing.crop(frame, position), self.crop_size)
            for position in positions
            for frame in frames
        ]


def _scale_to_square(frame: Array, side: int) -> Array:
    return cv2.resize(frame, (side, side), interpolation=cv2.INTER_AREA)
