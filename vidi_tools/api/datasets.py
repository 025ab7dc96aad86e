"""PyTorch datasets of a split's clips and satellite sequences."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from filelock import FileLock
from numpy.typing import NDArray
from torch.utils.data import Dataset

from vidi_tools import extras
from vidi_tools.api.comparing import compare_new_footage
from vidi_tools.bench.data.clips import load_clips
from vidi_tools.bench.data.examples import SequenceExample
from vidi_tools.bench.data.frame_cache import cache_frames
from vidi_tools.bench.data.frames import FrameDataset
from vidi_tools.bench.data.labels import multi_hot
from vidi_tools.bench.data.sequences import load_sequences
from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.scenes import MASK_FILE, patch_folder
from vidi_tools.errors import UsageError, VidiError
from vidi_tools.jobs import Progress
from vidi_tools.records.cells import parse_part
from vidi_tools.records.patches import HIDDEN_CLASSES, Patch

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


class SequenceSample(NamedTuple):
    """A satellite sequence with its masks and dates. A `DataLoader` can collate it."""

    id: str  # of the patch
    reflectance: torch.Tensor  # (scenes, 12, 512, 512) float32
    is_flooded: torch.Tensor  # 1.0 or 0.0
    flood_mask: torch.Tensor  # (512, 512) uint8: 1 is flood, 0 is dry and 255 was not mapped
    clear_mask: torch.Tensor  # (scenes, 512, 512) bool: data with no cloud, shadow or snow
    dates: list[str]  # each scene's day in UTC, as YYYY-MM-DD
    days: torch.Tensor  # (scenes,) int64: the days from the event, negative before it


class SequenceDataset(Dataset[Sample]):
    """The satellite sequences of one part of a split, as pairs of reflectance and a target.

    The reflectance has the shape (scenes, 12, 512, 512), and the number of scenes varies. The
    target is 1 if the patch is flooded, and otherwise 0. `ids` has the patches' ids, and `scenes`
    has the time and the cloud cover of each one's scenes. Sequences not on disk are left out.

    `detailed()` gives the same sequences with their masks and dates.
    """

    def __init__(
        self, corpus: Corpus, part: str, *, split: str = "default", fold: int | None = None
    ) -> None:
        extras.require("satellite", "A dataset of sequences")
        in_part = load_sequences(corpus, split, fold, only_part=parse_part(part))
        self._root = corpus.root
        self._sequences = [sequence for sequence in in_part if sequence.scenes]
        self.ids = [sequence.patch.id for sequence in self._sequences]
        self.scenes = [sequence.scenes for sequence in self._sequences]

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, index: int) -> Sample:
        sequence = self._sequences[index]
        return _reflectance(_read_scenes(sequence)), _target(sequence)

    def detailed(self) -> DetailedSequences:
        """Return a dataset of the same sequences, in which each is a `SequenceSample`."""
        return DetailedSequences(self._root, self._sequences)


class DetailedSequences(Dataset[SequenceSample]):
    """Satellite sequences with their masks and dates, as `SequenceDataset.detailed` gives them."""

    def __init__(self, root: Path, sequences: Sequence[SequenceExample]) -> None:
        self._root = root
        self._sequences = sequences

    def __len__(self) -> int:
        return len(self._sequences)

    def __getitem__(self, index: int) -> SequenceSample:
        sequence = self._sequences[index]
        bands = _read_scenes(sequence)
        is_clear = np.isin(bands[:, -1], HIDDEN_CLASSES, invert=True)
        dates = [scene.time.date() for scene in sequence.scenes]
        return SequenceSample(
            id=sequence.patch.id,
            reflectance=_reflectance(bands),
            is_flooded=_target(sequence),
            flood_mask=self._flood_mask(sequence.patch),
            clear_mask=torch.from_numpy(is_clear),
            dates=[date.isoformat() for date in dates],
            days=torch.tensor([(date - sequence.patch.day).days for date in dates]),
        )

    def _flood_mask(self, patch: Patch) -> torch.Tensor:
        from vidi_tools.media.rasters import read_bands

        path = patch_folder(self._root, patch) / MASK_FILE
        if not path.exists():
            raise VidiError(f"{path} is missing. Run `vidi satellite fetch` with the event's map.")
        return torch.from_numpy(read_bands(path)[0])


def _read_scenes(sequence: SequenceExample) -> NDArray[np.uint16]:
    """Return all the bands of a sequence, as (scenes, 13, 512, 512)."""
    from vidi_tools.media.rasters import read_bands

    return np.stack([read_bands(scene.path) for scene in sequence.scenes])


def _reflectance(bands: NDArray[np.uint16]) -> torch.Tensor:
    # The last band is the scene classification, which is no reflectance.
    return torch.from_numpy(bands[:, :-1].astype(np.float32) / _REFLECTANCE_SCALE)


def _target(sequence: SequenceExample) -> torch.Tensor:
    return torch.tensor(float(sequence.is_flooded))
