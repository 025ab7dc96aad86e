"""Search for keypoints by their binary codes, and let the near ones vote for their views.

This is Hamming embedding (Jégou, Douze and Schmid, 2008) with no vocabulary to train. The codes are
kept sorted, so the neighbours of one in that order are those that share its longest prefix.
"""

from typing import NamedTuple

import numpy as np

from vidi_tools.dedup.arrays import Array
from vidi_tools.dedup.fingerprint.keypoints import CODE_BITS

_VIEW_BITS = 64 - CODE_BITS  # An entry is a code, followed by the number of its view.
MAX_VIEWS = 1 << _VIEW_BITS
_WINDOW = 96  # entries that are looked at around each query
_MAX_DISTANCE = 6  # bits
_DISTANCE_SCALE = 4  # At this many bits, a vote has fallen to about a third.


class Votes(NamedTuple):
    """The views that got votes, and how many each got. An exact, unique match is worth 1."""

    views: Array
    totals: Array


class CodeIndex:
    """Holds up to `capacity` codes, at 8 bytes each. Add them all, call `sort`, and then search."""

    def __init__(self, capacity: int) -> None:
        self._entries = np.empty(
            capacity, np.uint64
        )  # The system gives memory only once it is used.
        self._count = 0

    def add(self, view: int, codes: Array) -> None:
        end = self._count + len(codes)
        self._entries[self._count : end] = (codes << _VIEW_BITS) | view
        self._count = end

    def sort(self) -> None:
        self._entries = self._entries[: self._count]
        self._entries.sort()

    def vote(self, codes: Array, owners: Array, own: int) -> Votes:
        """Return the votes of one view's codes, except those for views that have the owner `own`.

        `owners` gives the owner of each view.
        """
        width = min(_WINDOW, self._count)
        firsts: Array = self._entries.searchsorted(codes << _VIEW_BITS) - width // 2
        firsts = firsts.clip(0, self._count - width)
        nearby = self._entries[firsts[:, None] + np.arange(width)]
        distances: Array = np.bitwise_count((nearby >> _VIEW_BITS) ^ codes[:, None])
        voters, columns = np.nonzero(distances <= _MAX_DISTANCE)
        views = (nearby[voters, columns] % MAX_VIEWS).astype(np.intp)
        is_foreign = owners[views] != own
        voters, columns, views = voters[is_foreign], columns[is_foreign], views[is_foreign]
        weights: Array = np.exp(-((distances[voters, columns] / _DISTANCE_SCALE) ** 2))
        # A keypoint that is like many, such as one of a logo or a fence, says little about each.
        weights /= np.bincount(voters)[voters] ** 0.5
        voted, inverse = np.unique(views, return_inverse=True)
        return Votes(voted, np.bincount(inverse, weights, len(voted)))
