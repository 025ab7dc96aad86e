"""PyTorch datasets of a split's clips and satellite sequences."""

from collections.abc import Callable

import numpy as np
import torch
from filelock import FileLock
from torch.utils.data import Dataset

from vidi_tools import extras
from vidi_tools.api.comparing import compare_new_footage
from vidi_tools.bench.data.clips import load_clips
from vidi_tools.bench.data.frame_cache import cache_frames
from vidi_tools.bench.data.frames import FrameDataset
from vidi_tools.bench.data.labels import multi_hot
from vidi_tools.bench.data.sequences import load_sequences
from vidi_tools.corpus import Corpus
from vidi_tools.errors import UsageError
from vidi_tools.jobs import Progress
from vidi_tools.records.cells import parse_part

type Sample = tuple[torch.Tensor, torch.Tensor]  # the input and the target

_COMPARING_LOCK = ".vidi/comparing.lock"
_REFLECTANCE_SCALE = 10_000  # the stored value of a reflectance of 1


class ClipDataset(Dataset[Sample]):
    """The clips of one part of a split, as pairs of pixels and targets.

    The pixels are RGB bytes with the shape (frames, 3, size, size), and the targets are a 0 or 1
    for each of `classes`. `ids` has the clips' ids, in order. A training clip gets a random window
    and crop each time it is read.

    Clips that are not on disk are left out. The others are decoded once, when the dataset is made,
    into the cache that `bench` uses. Before that, the clips on disk that are new are compared, and
    a split that leaks or whose frozen clips have changed is refused.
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
        part = parse_part(part)
        # Under torchrun, one process compares and the others wait. A barrier would hang a script
        # that makes a dataset in only some of them.
        with FileLock(corpus.root / _COMPARING_LOCK):
            compare_new_footage(corpus, progress)
        data = load_clips(corpus, split, fold)
        if part not in data.parts:
            raise UsageError("the part is train, val or test. Of folds, give `fold` too.")
        examples = data.parts[part]
        self.classes = data.classes
        self.ids = [example.id for example in examples]
        self._is_training = part == "train"
        self._transform = transform
        cache = cache_frames(
            corpus.root,
            examples,
            crop_size=size,
            frame_count=frames,
            progress=progress or Progress(),
        )
        self._frames = FrameDataset(
            cache=cache,
            examples=examples,
            targets=multi_hot([example.labels for example in examples], self.classes),
            crop_size=size,
            frame_count=frames,
        )

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, index: int) -> Sample:
        # The seed comes from torch, so that `torch.manual_seed` and a loader's workers control it.
        seed = int(torch.randint(2**62, ())) if self._is_training else None
        pixels, targets = self._frames[index, seed]
        pixels = pixels.permute(0, 3, 1, 2)
        if self._transform:
            pixels = self._transform(pixels)
        return pixels, targets


class SequenceDataset(Dataset[Sample]):
    """The satellite sequences of one part of a split, as pairs of reflectance and a target.

    The reflectance has the shape (scenes, 12, 512, 512), and the number of scenes varies. The
    target is 1 if the patch is flooded, and otherwise 0. `ids` has the patches' ids, and `scenes`
    has the time and the cloud cover of each one's scenes. Sequences not on disk are left out.
    """

    def __init__(
        self, corpus: Corpus, part: str, *, split: str = "default", fold: int | None = None
    ) -> None:
        extras.require("satellite", "A dataset of sequences")
        in_part = load_sequences(corpus, split, fold, only_part=parse_part(part))
        self._sequences = [sequence for sequence in in_part if sequence.scenes]
        self.ids = [sequence.patch.id for sequence in self._sequences]
        self.scenes = [sequence.scenes for sequence in self._sequences]

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, index: int) -> Sample:
        from vidi_tools.media.rasters import read_bands

        sequence = self._sequences[index]
        # The last band is the scene classification, which is no reflectance.
        bands = np.stack([read_bands(scene.path)[:-1] for scene in sequence.scenes])
        reflectance = bands.astype(np.float32) / _REFLECTANCE_SCALE
        return torch.from_numpy(reflectance), torch.tensor(float(sequence.is_flooded))
