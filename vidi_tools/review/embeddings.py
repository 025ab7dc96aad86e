"""Read the embeddings of clips that `suggest` has cached. No model is loaded."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from vidi_tools.corpus.local.cache import Cache
from vidi_tools.review.order import Matrix


class CachedEmbeddings:
    """The cached embeddings of a corpus. Those that were last asked for stay in memory."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._cache: Cache | None = None
        self._in_memory: dict[str, Matrix] = {}

    def load(self, contents: Sequence[str]) -> Matrix:
        """Return a row for each content key: its unit vector, or zeros if it has none."""
        wanted = set(contents)
        self._choose_cache(wanted)
        vectors = {key: vector for key in wanted if (vector := self._vector(key)) is not None}
        self._in_memory = vectors
        feature_count = max(map(len, vectors.values()), default=0)
        rows = np.zeros((len(contents), feature_count), np.float32)
        for row, content in zip(rows, contents, strict=True):
            if content in vectors:
                row[:] = vectors[content]
        return rows

    def _choose_cache(self, wanted: set[str]) -> None:
        """Use the cache with the most of `wanted`, as two models' vectors cannot be compared."""
        caches = Cache.all_for_method(self._root, "embeddings")
        if len(caches) > 1:
            caches.sort(key=lambda cache: len(wanted - cache.stored_keys()))
        best = next(iter(caches), None)
        if best != self._cache:
            self._cache = best
            self._in_memory = {}

    def _vector(self, content: str) -> Matrix | None:
        if content in self._in_memory or not self._cache:
            return self._in_memory.get(content)
        # An entry that is missing or damaged only makes the order a little worse.
        with suppress(OSError, ValueError, EOFError):
            mean = self._cache.load(content).mean(axis=0)
            if (length := np.linalg.norm(mean)) > 0:
                return np.asarray(mean / length, np.float32)
        return None
