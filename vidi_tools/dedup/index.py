"""Nearest-neighbour search among unit vectors: an inverted-file index made of matrix products.

FAISS does the same, but brings an OpenMP runtime that aborts on macOS once torch's is loaded.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_EXACT_UP_TO = 5_000  # vectors; up to here they all go in one cell
_PROBES = 12  # cells that a query searches
_SAMPLES_PER_CELL = 40
_KMEANS_ROUNDS = 8
_BLOCK = 2048  # rows of one matrix product


class Neighbours(NamedTuple):
    """The nearest vectors of each query, in no order. Both arrays are (queries, count)."""

    similarity: NDArray[np.float32]  # the cosine, or -1 where there are too few vectors
    rows: NDArray[np.intp]


class VectorIndex:
    """Vectors sorted into k-means cells. A search looks only in the cells nearest to the query."""

    def __init__(self, vectors: NDArray[Any], owners: NDArray[Any]) -> None:
        """Index the rows of `vectors`. Two rows with the same owner are never neighbours."""
        self._vectors = vectors
        self._owners = owners
        cell_count = 1 if len(vectors) <= _EXACT_UP_TO else int(2 * len(vectors) ** 0.5)
        self._centroids = _spherical_kmeans(vectors, cell_count)
        cells = _nearest_cells(vectors, self._centroids, 1)
        self._members = _rows_by_cell(cells, cell_count)

    def search(self, rows: NDArray[np.intp], count: int) -> Neighbours:
        """Return the `count` nearest vectors of other owners for each of some indexed rows."""
        queries = self._vectors[rows]
        similarity = np.full((len(rows), count), -1, np.float32)
        nearest = np.zeros((len(rows), count), np.intp)
        probed = _nearest_cells(queries, self._centroids, min(_PROBES, len(self._centroids)))
        askers = _rows_by_cell(probed, len(self._centroids))
        for members, asking in zip(self._members, askers, strict=True):
            for first in range(0, len(asking), _BLOCK):
                block = asking[first : first + _BLOCK]
                scores = queries[block] @ self._vectors[members].T
                scores[self._owners[rows[block], None] == self._owners[members]] = -1
                found = np.hstack([nearest[block], np.broadcast_to(members, scores.shape)])
                scores = np.hstack([similarity[block], scores])
                best = np.argpartition(scores, -count)[:, -count:]
                similarity[block] = np.take_along_axis(scores, best, 1)
                nearest[block] = np.take_along_axis(found, best, 1)
        return Neighbours(similarity, nearest)


def _spherical_kmeans(vectors: NDArray[Any], count: int) -> NDArray[np.float32]:
    """Return `count` unit centroids, fitted to a seeded sample of the vectors."""
    rng = np.random.default_rng(0)
    sample = vectors[rng.permutation(len(vectors))[: count * _SAMPLES_PER_CELL]]
    centroids = sample[:count].astype(np.float32)
    for _ in range(_KMEANS_ROUNDS):
        cells = _nearest_cells(sample, centroids, 1)[:, 0]
        np.add.at(centroids, cells, sample)
        centroids /= np.linalg.norm(centroids, axis=1, keepdims=True) + 1e-9
    return centroids


def _nearest_cells(vectors: NDArray[Any], centroids: NDArray[Any], count: int) -> NDArray[Any]:
    """Return the numbers of each vector's nearest centroids, as (vectors, count)."""
    cells = np.empty((len(vectors), count), np.int32)
    for first in range(0, len(vectors), _BLOCK):
        scores = vectors[first : first + _BLOCK] @ centroids.T
        cells[first : first + _BLOCK] = np.argpartition(scores, -count)[:, -count:]
    return cells


def _rows_by_cell(cells: NDArray[Any], cell_count: int) -> list[NDArray[np.intp]]:
    """Return, for each cell, the rows of `cells` that name it."""
    order = np.argsort(cells, axis=None, kind="stable")
    bounds = np.searchsorted(cells.ravel()[order], np.arange(cell_count + 1))
    rows = order // cells.shape[1]
    return [rows[start:end] for start, end in pairwise(bounds)]
