"""Encode local descriptors as a bag of visual words on a spatial pyramid.

A *visual word* is a cluster centre of descriptors. A clip's vector is a histogram of words for each
of eight cells: the whole picture, three horizontal bands, and four quadrants.
"""

from collections.abc import Sequence

import numpy as np
from sklearn.cluster import MiniBatchKMeans
from sklearn.preprocessing import normalize

from vidi_tools.bench.arrays import Array, Parameters
from vidi_tools.bench.data.examples import Example
from vidi_tools.bench.features.channels import Channel

# A descriptor starts with its y and x, as shares of the picture's height and width.
_POSITION = slice(0, 2)
_VALUES = slice(2, None)

_MAX_WORDS = 1000
_DESCRIPTORS_PER_WORD = 20  # A small sample gets fewer words.
_NEAREST_WORDS = 4  # the number of words that share a descriptor's vote
_VOTE_SHARPNESS = 10  # how fast a word's share falls with its squared distance
_CELL_COUNT = 8
_FIRST_BAND_CELL = 1
_FIRST_QUADRANT_CELL = 4


class BagOfWordsChannel(Channel):
    """A channel that counts visual words, with soft assignment, in each cell of the pyramid."""

    kernel = "chi2"

    def fit_codebook(self, examples: Sequence[Example]) -> Parameters:
        sample = self.sample_descriptors(examples)[:, _VALUES]
        word_count = min(_MAX_WORDS, len(sample) // _DESCRIPTORS_PER_WORD + 1)
        k_means = MiniBatchKMeans(word_count, init="random", n_init=1, random_state=self.seed)
        return {"words": k_means.fit(sample).cluster_centers_}

    def encode(self, codebook: Parameters, examples: Sequence[Example]) -> Array:
        words = codebook["words"]
        return np.stack([_histograms(rows, words) for rows in self.descriptors(examples)])


def _histograms(descriptors: Array, words: Array) -> Array:
    """Return one clip's histograms of words, end to end. Each adds up to 1."""
    # These squared distances lack the descriptor's own length, which is the same for every word.
    distances = np.square(words).sum(axis=1) - 2 * descriptors[:, _VALUES] @ words.T
    last_nearest = min(_NEAREST_WORDS, len(words)) - 1
    nearest_words = np.argpartition(distances, last_nearest, axis=1)[:, :_NEAREST_WORDS]
    nearest_distances = np.take_along_axis(distances, nearest_words, axis=1)
    excess = nearest_distances - nearest_distances.min(axis=1, keepdims=True)
    votes = normalize(np.exp(-_VOTE_SHARPNESS * excess), "l1")

    histograms = np.zeros((_CELL_COUNT, len(words)), np.float32)
    for cells in _pyramid_cells(descriptors[:, _POSITION]):
        np.add.at(histograms, (cells[:, None], nearest_words), votes)
    return np.asarray(normalize(histograms, "l1").ravel())


def _pyramid_cells(positions: Array) -> list[Array]:
    """Return, for each of the pyramid's three levels, the cell that each position is in."""
    y, x = positions.clip(0, 0.999).T
    whole_picture = np.zeros(len(positions), dtype=int)
    bands = (_FIRST_BAND_CELL + y * 3).astype(int)
    quadrant_rows = (y >= 0.5).astype(int)
    quadrant_columns = (x >= 0.5).astype(int)
    quadrants = _FIRST_QUADRANT_CELL + 2 * quadrant_rows + quadrant_columns
    return [whole_picture, bands, quadrants]
