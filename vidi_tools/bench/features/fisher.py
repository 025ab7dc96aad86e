"""Encode local descriptors as Fisher vectors.

A Fisher vector says how a clip's descriptors depart from a Gaussian mixture that was fitted on the
training clips.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from skimage.feature import fisher_vector
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture

from vidi_tools.bench.arrays import Array, Parameters
from vidi_tools.bench.data.examples import Example
from vidi_tools.bench.features.channels import Channel, Extractor
from vidi_tools.bench.interface import RunContext
from vidi_tools.corpus.local.cache import Cache

_MAX_GAUSSIANS = 256
_DESCRIPTORS_PER_GAUSSIAN = 200  # A small sample gets fewer Gaussians.


class FisherChannel(Channel):
    """A channel that joins a Fisher vector for each block of the descriptors' columns.

    A clip with no descriptors, such as a silent one for sound, gets a vector of zeros.
    """

    def __init__(
        self,
        context: RunContext,
        cache: Cache,
        extract: Extractor,
        *,
        column_blocks: Sequence[slice] = (slice(None),),
        pca_dimensions: int | None = None,
    ) -> None:
        """`pca_dimensions` is the size to which each block is first reduced, if any."""
        super().__init__(context, cache, extract)
        self._column_blocks = column_blocks
        self._pca_dimensions = pca_dimensions

    def fit_codebook(self, examples: Sequence[Example]) -> Parameters:
        sample = self.sample_descriptors(examples)
        if len(sample) < _DESCRIPTORS_PER_GAUSSIAN:
            return {}
        codebook: Parameters = {}
        for block, columns in enumerate(self._column_blocks):
            encoder = _FisherEncoder.fit(sample[:, columns], self._pca_dimensions, self.seed)
            codebook |= encoder.to_codebook(block)
        return codebook

    def encode(self, codebook: Parameters, examples: Sequence[Example]) -> Array:
        blocks = self._column_blocks if codebook else []
        encoders = [_FisherEncoder.from_codebook(codebook, block) for block in range(len(blocks))]
        length = 1 + sum(encoder.vector_length for encoder in encoders)
        vectors = np.zeros((len(examples), length), np.float32)
        for row, descriptors in enumerate(self.descriptors(examples)):
            if len(descriptors) == 0:
                continue
            block_vectors = [
                encoder.encode(descriptors[:, columns])
                for encoder, columns in zip(encoders, blocks, strict=True)
            ]
            # The leading 1 says that the clip has descriptors. A Fisher vector cannot say that,
            # since it is near zero for a typical clip too.
            vectors[row] = np.hstack([1, *block_vectors])
        return vectors


@dataclass(frozen=True)
class _FisherEncoder:
    """A linear projection of descriptors, and a Gaussian mixture over the projected ones."""

    projection: Array  # (dimensions, reduced dimensions)
    mixture: GaussianMixture

    @classmethod
    def fit(cls, sample: Array, pca_dimensions: int | None, seed: int) -> Self:
        sample = sample.astype(float)
        projection = np.eye(sample.shape[1])
        if pca_dimensions:
            projection = PCA(pca_dimensions, random_state=seed).fit(sample).components_.T
        mixture = GaussianMixture(
            n_components=min(_MAX_GAUSSIANS, len(sample) // _DESCRIPTORS_PER_GAUSSIAN),
            covariance_type="diag",
            tol=0.1,
            reg_covar=1e-4,
            init_params="k-means++",
            random_state=seed,
        )
        return cls(projection, mixture.fit(sample @ projection))

    @classmethod
    def from_codebook(cls, codebook: Parameters, block: int) -> Self:
        """Rebuild one block's encoder from the arrays that `to_codebook` gave."""
        weights = codebook[f"{block}.weights"]
        mixture = GaussianMixture(n_components=len(weights), covariance_type="diag")
        mixture.weights_ = weights
        mixture.means_ = codebook[f"{block}.means"]
        mixture.covariances_ = codebook[f"{block}.spreads"]
        mixture.precisions_cholesky_ = mixture.covariances_**-0.5
        return cls(codebook[f"{block}.axes"], mixture)

    def to_codebook(self, block: int) -> Parameters:
        """Return the encoder as arrays, whose names start with the number of its block."""
        return {
            f"{block}.axes": self.projection,
            f"{block}.weights": self.mixture.weights_,
            f"{block}.means": self.mixture.means_,
            f"{block}.spreads": self.mixture.covariances_,
        }

    @property
    def vector_length(self) -> int:
        """The length of a Fisher vector, which has an entry for each weight, mean and variance."""
        return int(len(self.mixture.weights_) + 2 * self.mixture.means_.size)

    def encode(self, descriptors: Array) -> Array:
        """Return the power- and L2-normalised Fisher vector of one clip's descriptors."""
        return np.asarray(fisher_vector(descriptors @ self.projection, self.mixture, improved=True))
