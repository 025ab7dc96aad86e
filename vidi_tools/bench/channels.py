"""Ways to make one vector of a clip. What each measures on a clip is cached."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
from skimage.feature import fisher_vector
from sklearn.cluster import MiniBatchKMeans
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import normalize

from vidi_tools import jobs
from vidi_tools.bench import descriptors
from vidi_tools.bench.data import Example
from vidi_tools.bench.learner import Setting
from vidi_tools.bench.machines import State
from vidi_tools.bench.metrics import Array
from vidi_tools.corpus.local.cache import Cache
from vidi_tools.models.hub import single_threaded_torch

_SAMPLE = 60_000  # descriptors that a codebook is learnt from
_WORDS, _NEAREST, _GAUSSIANS = 1000, 4, 256


class Channel:
    """As it is, a clip's vector is the mean of what is measured on it."""

    kernel: Literal["linear", "chi2"] = "linear"

    def __init__(self, setting: Setting, cache: str, measure: Callable[[Path], Array]) -> None:
        self.setting, self._cache, self._measure = (
            setting,
            Cache.named(setting.caches, cache),
            measure,
        )

    def learn(self, examples: Sequence[Example]) -> State:
        """What `encode` needs, from the training clips."""
        return {}

    def encode(self, state: State, examples: Sequence[Example]) -> Array:
        """A row for each clip."""
        return np.asarray(normalize(np.stack([rows.mean(0) for rows in self.measured(examples)])))

    def measured(self, examples: Sequence[Example]) -> Iterator[Array]:
        """One clip's rows at a time."""
        cache, measure, stored = self._cache, self._measure, self._cache.stored()
        lacking = [example for example in examples if example.key not in stored]
        with single_threaded_torch():
            jobs.map_on_engine(
                lambda e: cache.save(e.key, measure(e.path)),
                lacking,
                self.setting.progress,
                cache.folder.name,
            )
        return (self._cache.load(example.key).astype(np.float32) for example in examples)

    def sample(self, examples: Sequence[Example]) -> Array:
        """Rows of all the clips, as many of each."""
        chance, each = (
            np.random.default_rng(self.setting.options.seed),
            min(_SAMPLE // len(examples) + 1, 300),
        )
        return np.vstack([chance.permutation(rows)[:each] for rows in self.measured(examples)])


class Stills(Channel):
    """Dense SIFT as soft counts of words: in the whole picture, in 3x1 cells and in 2x2."""

    kernel = "chi2"

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting, "sift", descriptors.dense_sift)

    def learn(self, examples: Sequence[Example]) -> State:
        sample = self.sample(examples)[:, 2:]
        words = MiniBatchKMeans(
            min(_WORDS, len(sample) // 20 + 1),
            init="random",
            n_init=1,
            random_state=self.setting.options.seed,
        )
        return {"words": words.fit(sample).cluster_centers_}

    def encode(self, state: State, examples: Sequence[Example]) -> Array:
        words, vectors = state["words"], []
        for rows in self.measured(examples):
            distance = np.square(words).sum(1) - 2 * rows[:, 2:] @ words.T
            nearest = np.argpartition(distance, min(_NEAREST, len(words)) - 1, 1)[:, :_NEAREST]
            near = np.take_along_axis(distance, nearest, 1)
            shares = normalize(np.exp(-10 * (near - near.min(1, keepdims=True))), "l1")
            y, x = rows[:, :2].clip(0, 0.999).T
            counts = np.zeros((8, len(words)), np.float32)
            for cell in 0 * y, 1 + y * 3, 4 + 2 * (y >= 0.5) + (x >= 0.5):
                np.add.at(counts, (cell.astype(int)[:, None], nearest), shares)
            vectors.append(normalize(counts, "l1").ravel())
        return np.stack(vectors)


class Fisher(Channel):
    """Fisher vectors of some columns of descriptors. A clip that has none gets zeros."""

    def __init__(
        self,
        setting: Setting,
        measure: Callable[[Path], Array],
        parts: Sequence[slice],
        size: int | None,
    ) -> None:
        """`size` is what PCA reduces each part to."""
        super().__init__(setting, measure.__name__, measure)
        self._parts, self._size = parts, size

    def learn(self, examples: Sequence[Example]) -> State:
        sample, state, seed = self.sample(examples), dict[str, Array](), self.setting.options.seed
        for number, part in enumerate(self._parts if len(sample) >= 200 else ()):
            rows = sample[:, part].astype(float)
            axes = (
                PCA(self._size, random_state=seed).fit(rows).components_.T
                if self._size
                else np.eye(rows.shape[1])
            )
            count = min(_GAUSSIANS, len(rows) // 200)
            mixture = GaussianMixture(
                count,
                covariance_type="diag",
                tol=0.1,
                reg_covar=1e-4,
                init_params="k-means++",
                random_state=seed,
            )
            mixture.fit(rows @ axes)
            learnt = {
                "axes": axes,
                "weights": mixture.weights_,
                "means": mixture.means_,
                "spreads": mixture.covariances_,
            }
            state |= {f"{number}.{name}": array for name, array in learnt.items()}
        return state

    def encode(self, state: State, examples: Sequence[Example]) -> Array:
        parts = [
            (part, *_codebook(state, n)) for n, part in enumerate(self._parts if state else ())
        ]
        width = sum(2 * mixture.means_.size + len(mixture.weights_) for *_, mixture in parts)
        vectors = np.zeros((len(examples), 1 + width), np.float32)
        for vector, rows in zip(vectors, self.measured(examples), strict=True):
            if len(rows):
                found = [fisher_vector(rows[:, p] @ axes, m, improved=True) for p, axes, m in parts]
                # Each is a departure from the usual, and cannot say that there was anything.
                vector[:] = np.hstack([1, *found])
        return vectors


def _codebook(state: State, number: int) -> tuple[Array, GaussianMixture]:
    axes, weights, means, spreads = (
        state[f"{number}.{name}"] for name in ("axes", "weights", "means", "spreads")
    )
    mixture = GaussianMixture(len(weights), covariance_type="diag")
    mixture.weights_, mixture.means_, mixture.covariances_ = weights, means, spreads
    mixture.precisions_cholesky_ = spreads**-0.5
    return axes, mixture
