"""The base class of channels, each of which is one way to make a vector of a clip.

A channel extracts *descriptors* from a clip, any number of rows, and caches them. It then *encodes*
them as one vector of a fixed length, often against a *codebook* learnt from the training clips.
"""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import ClassVar, Literal

import numpy as np
from sklearn.preprocessing import normalize

from vidi_tools.bench.arrays import Array, Parameters
from vidi_tools.bench.data.examples import Example
from vidi_tools.bench.interface import RunContext
from vidi_tools.corpus.local.cache import Cache
from vidi_tools.models.caching import fill_cache
from vidi_tools.models.devices import single_threaded_torch

# From a clip's file to its descriptors, with the shape (descriptors, dimensions).
type Extractor = Callable[[Path], Array]

_CODEBOOK_SAMPLE = 60_000  # the number of descriptors that a codebook is learnt from
_MAX_SAMPLE_PER_CLIP = 300


class Channel:
    """A channel that encodes a clip as the mean of its descriptors, scaled to unit length.

    Subclasses override `fit_codebook` and `encode`.
    """

    kernel: ClassVar[Literal["linear", "chi2"]] = "linear"  # the SVM kernel that suits its vectors

    def __init__(self, context: RunContext, cache: Cache, extract: Extractor) -> None:
        self.seed = context.options.seed
        self._progress = context.progress
        self._cache = cache
        self._extract = extract

    def fit_codebook(self, examples: Sequence[Example]) -> Parameters:
        """Return what `encode` needs to know of the training clips."""
        return {}

    def encode(self, codebook: Parameters, examples: Sequence[Example]) -> Array:
        """Return the clips' vectors, with the shape (examples, dimensions)."""
        means = [descriptors.mean(axis=0) for descriptors in self.descriptors(examples)]
        return np.asarray(normalize(np.stack(means)))

    def descriptors(self, examples: Sequence[Example]) -> Iterator[Array]:
        """Extract what the cache lacks, and then yield the descriptors of one clip at a time."""
        cache = self._cache
        files = [example.file for example in examples]
        with single_threaded_torch():
            fill_cache(cache, files, self._extract, self._progress, cache.folder.name)
        for example in examples:
            yield cache.load(example.content).astype(np.float32)

    def sample_descriptors(self, examples: Sequence[Example]) -> Array:
        """Return random descriptors to learn a codebook from, up to the same number per clip."""
        rng = np.random.default_rng(self.seed)
        per_clip = min(_CODEBOOK_SAMPLE // len(examples) + 1, _MAX_SAMPLE_PER_CLIP)
        samples = [rng.permutation(rows)[:per_clip] for rows in self.descriptors(examples)]
        return np.vstack(samples)
