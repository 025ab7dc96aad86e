"""Nearest-neighbour search by cosine: an inverted-file index made of matrix products.

FAISS does the same, but brings an OpenMP runtime that aborts on macOS once torch's is loaded.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from vidi_tools.dedup.arrays import Array, unit_rows

_EXACT_UP_TO = 5_000  # vectors; up to here they all go in one cell
_PROBES = 16  # cells that a query searches
_SAMPLES_PER_CELL = 40
_KMEANS_ROUNDS = 8
_BLOCK = 2048  # rows of one matrix product


class Neighbours(NamedTuple):
    """The nearest vectors of each query, in no order. Both arrays are (queries, count)."""

    cosines: Array  # -1 where there are too few vectors
    rows: Array


class VectorIndex:
    """Vectors sorted into k-means cells. A search looks only in the cells nearest to the query."""

    def __init__(self, vectors: Array) -> None:
        """Index the rows of `vectors`, which are kept as they are and may be int8."""
        self._vectors = vectors
        cell_count = 1 if len(vectors) <= _EXACT_UP_TO else int(2 * len(vectors) ** 0.5)
        self._centroids = _spherical_kmeans(vectors, cell_count)
        self._members = _rows_by_cell(_nearest_cells(vectors, self._centroids, 1), cell_count)

    def search(self, queries: Array, query_owners: Array, owners: Array, count: int) -> Neighbours:
        """Return the `count` nearest vectors of each query, among those with another owner.

        `owners` gives the owner of each indexed vector.
        """
        queries = _as_unit(queries)
        best = Neighbours(
            np.full((len(queries), count), -1, np.float32), np.zeros((len(queries), count), np.intp)
        )
        probed = _nearest_cells(queries, self._centroids, min(_PROBES, len(self._centroids)))
        askers = _rows_by_cell(probed, len(self._centroids))
        for members, asking in zip(self._members, askers, strict=True):
            if not (members.size and asking.size):
                continue
            vectors = _as_unit(self._vectors[members])
            for first in range(0, len(asking), _BLOCK):
                block = asking[first : first + _BLOCK]
                cosines = queries[block] @ vectors.T
                cosines[query_owners[block, None] == owners[members]] = -1
                _keep_nearest(best, block, cosines, members)
        return best


def _keep_nearest(best: Neighbours, queries: Array, cosines: Array, rows: Array) -> None:
    """Merge some queries' cosines with the vectors `rows` into their neighbours so far."""
    count = best.rows.shape[1]
    all_rows = np.hstack([best.rows[queries], np.broadcast_to(rows, cosines.shape)])
    all_cosines = np.hstack([best.cosines[queries], cosines])
    nearest = np.argpartition(all_cosines, -count)[:, -count:]
    best.cosines[queries] = np.take_along_axis(all_cosines, nearest, 1)
    best.rows[queries] = np.take_along_axis(all_rows, nearest, 1)


def _as_unit(vectors: Array) -> Array:
    return unit_rows(vectors.astype(np.float32))


def _spherical_kmeans(vectors: Array, count: int) -> Array:
    """Return `count` centroids of length 1, fitted to a seeded sample of the vectors."""
    chosen = np.random.default_rng(0).permutation(len(vectors))[: count * _SAMPLES_PER_CELL]
    sample = _as_unit(vectors[chosen])
    centroids = sample[:count].copy()
    for _ in range(_KMEANS_ROUNDS):
        cells = _nearest_cells(sample, centroids, 1)[:, 0]
        np.add.at(centroids, cells, sample)
        centroids = unit_rows(centroids)
    return centroids


def _nearest_cells(vectors: Array, centroids: Array, count: int) -> Array:
    """Return the numbers of each vector's nearest centroids, as (vectors, count)."""
    cells = np.empty((len(vectors), count), np.int32)
    for first in range(0, len(vectors), _BLOCK):
        block = slice(first, first + _BLOCK)
        scores = vectors[block].astype(np.float32) @ centroids.T
        if count == 1:  # much quicker than a partition
            cells[block, 0] = scores.argmax(1)
        else:
            cells[block] = np.argpartition(scores, -count)[:, -count:]
    return cells


def _rows_by_cell(cells: Array, cell_count: int) -> list[Array]:
    """Return, for each cell, the rows of `cells` that name it."""
    order = np.argsort(cells, axis=None, kind="stable")
    bounds = np.searchsorted(cells.ravel()[order], np.arange(cell_count + 1))
    rows = order // cells.shape[1]
    return [rows[start:end] for start, end in pairwise(bounds.tolist())]
