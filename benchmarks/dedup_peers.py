"""Two plain ways to find copies, which `benchmarks.dedup` measures vidi against."""

from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np


class Vpdq:
    """vPDQ: the share of a video's frame hashes that are within 31 bits of one of the other's."""

    name = "vPDQ"

    def describe(self, path: Path) -> np.ndarray:
        import pdqhash

        hashes = [pdqhash.compute(frame) for frame in _frames(path, rate=1)]
        return np.array([bits for bits, quality in hashes if quality >= 50]).reshape(-1, 256)

    def score(self, a: np.ndarray, b: np.ndarray) -> float:
        is_near = (a[:, None] != b).sum(-1) <= 31
        return max(is_near.any(0).mean(), is_near.any(1).mean()) if is_near.size else 0


class PlainDino:
    """DINOv2 at two frames a second: each frame's best match in the other video, averaged."""

    name = "DINOv2-small"

    def __init__(self) -> None:
        from transformers import AutoModel

        self._model = AutoModel.from_pretrained("facebook/dinov2-small").eval()

    def describe(self, path: Path) -> np.ndarray:
        import torch

        frames = np.stack(list(_frames(path, rate=2, width=224, height=224)))
        mean = torch.tensor([0.485, 0.456, 0.406])
        std = torch.tensor([0.229, 0.224, 0.225])
        pixels = (torch.from_numpy(frames) / 255 - mean) / std
        with torch.inference_mode():
            vectors = self._model(pixels.permute(0, 3, 1, 2)).pooler_output
        return torch.nn.functional.normalize(vectors).numpy()

    def score(self, a: np.ndarray, b: np.ndarray) -> float:
        cosines = a @ b.T
        return max(cosines.max(0).mean(), cosines.max(1).mean())


def _frames(path: Path, rate: int, **size: int) -> Iterator[np.ndarray]:
    """Yield `rate` RGB frames for each second of a video."""
    with av.open(str(path)) as container:
        taken = 0
        for frame in container.decode(video=0):
            if frame.time * rate >= taken:
                taken += 1
                yield frame.to_ndarray(format="rgb24", **size)
