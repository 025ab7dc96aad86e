"""PyTorch datasets of a split's clips and satellite sequences."""

from collections.abc import Callable

import numpy as np
import torch
from torch.utils.data import Dataset

from vidi_tools import extras
from vidi_tools.bench.data import gather, truth_of, with_fold
from vidi_tools.bench.frames import Frames
from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.scenes import scenes_of
from vidi_tools.corpus.splits.sequences import placed_patches
from vidi_tools.errors import UsageError
from vidi_tools.jobs import Progress
from vidi_tools.records.cells import parse_part
from vidi_tools.records.patches import FLOODED, Patch

type Sample = tuple[torch.Tensor, torch.Tensor]


class ClipDataset(Dataset[Sample]):
    """Bytes as (frames, 3, size, size), and a 0 or 1 for each of `classes`.

    Training clips get a random window and crop. Clips that are not on disk are left out, and the
    rest are decoded once, now, into the cache that `bench` uses.
    """

    def __init__(
        self,
        corpus: Corpus,
        part: str,
        *,
        split: str = "default",
        fold: int | None = None,
        frames: int = 8,
        size: int = 224,
        transform: Callable[[torch.Tensor], torch.Tensor] | None = None,
        progress: Progress | None = None,
    ) -> None:
        data, self._part, self._transform = gather(corpus, split, fold), parse_part(part), transform
        if self._part not in data.parts:
            raise UsageError("the part is train, val or test. Of folds, give `fold` too.")
        examples, self.classes = data.parts[self._part], data.classes
        self.ids = [example.id for example in examples]
        cache = Frames.store(corpus.root, examples, size, frames, progress or Progress())
        truth = truth_of([example.labels for example in examples], self.classes)
        self._frames = Frames(cache, examples, truth, size, frames, "spread", 1)

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, index: int) -> Sample:
        seed = int(torch.randint(2**62, ())) if self._part == "train" else None
        pixels, truth = self._frames[index, seed]
        pixels = pixels.permute(0, 3, 1, 2)
        return self._transform(pixels) if self._transform else pixels, truth


class SequenceDataset(Dataset[Sample]):
    """Reflectance as (scenes, 12, 512, 512), and 1 if the patch is flooded. Lengths differ."""

    def __init__(
        self, corpus: Corpus, part: str, *, split: str = "default", fold: int | None = None
    ) -> None:
        extras.require("satellite", "A dataset of sequences")
        parts, part = with_fold(placed_patches(corpus, split), fold), parse_part(part)
        found = (
            (p, scenes_of(corpus.root, p)) for p in corpus.rows(Patch) if parts.get(p.id) == part
        )
        self._sequences = [(patch, scenes) for patch, scenes in found if scenes]
        self.ids = [patch.id for patch, _ in self._sequences]
        self.scenes = [scenes for _, scenes in self._sequences]  # their times and cloud

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, index: int) -> Sample:
        from vidi_tools.media.rasters import read_bands

        patch, scenes = self._sequences[index]
        bands = np.stack([read_bands(scene.path)[:-1] for scene in scenes]).astype(np.float32)
        return torch.from_numpy(bands / 10_000), torch.tensor(float(FLOODED in patch.labels))
