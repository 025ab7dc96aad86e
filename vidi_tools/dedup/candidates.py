"""Which films are worth comparing: those whose key frames are neighbours in an index."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vidi_tools.dedup.borders import Array
from vidi_tools.dedup.index import VectorIndex

_NEIGHBOURS = 32  # of each vector


class Candidate(NamedTuple):
    """Film `b` has a frame like one of film `a`."""

    likeness: float
    a: int
    b: int
    frames: tuple[int, int]


def find_candidates(
    keys: Sequence[Array], sources: Sequence[int], queries: Sequence[int], most: int
) -> list[list[Candidate]]:
    """For each film in `queries`, the `most` likely films of other sources, the best first."""
    counts = [len(each) for each in keys]
    film_of, firsts = np.repeat(np.arange(len(keys)), counts), np.cumsum([0, *counts])
    source_of = np.asarray(sources)[film_of]
    stacked = np.concatenate(keys)
    frame_of, vectors = stacked[:, 0].astype(int), stacked[:, 1:].astype(np.float32)
    asked = np.concatenate([np.arange(firsts[film], firsts[film + 1]) for film in queries])
    likeness, found = VectorIndex(vectors, source_of).search(asked, _NEIGHBOURS)
    ranked, row = [], 0
    for film in queries:
        scores = likeness[row : row + counts[film]].ravel()
        hits = found[row : row + counts[film]].ravel()
        row += counts[film]
        order = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores > 0)]
        best = order[np.sort(np.unique(film_of[hits[order]], return_index=True)[1])[:most]]
        own = frame_of[firsts[film] + best // _NEIGHBOURS]
        columns = (scores[best], film_of[hits[best]], own, frame_of[hits[best]])
        rows = zip(*(column.tolist() for column in columns), strict=True)
        ranked.append([Candidate(score, film, b, (i, j)) for score, b, i, j in rows])
    return ranked
