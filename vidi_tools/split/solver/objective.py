"""The solver's objective: each part's target in each stratum, and the cost of missing it.

A *miss* is the distance between a part's count and its target. There are three kinds of cost:

- A class costs its miss, plus a little of its square, which evens out the worst misses.
- Coverage costs the square of the number of groups that a class lacks. A surplus is free.
- A language, or the part's size, costs the square of its miss. That is little near the target, so
  the classes come first.
"""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from vidi_tools.split.solver.strata import Strata

type IntArray = NDArray[np.int64]

# Targets and misses are in hundredths of a clip or group, so that they can be integers.
SCALE = 100
TRAINING_PART = 0  # unless the parts are folds

_CLASS_LINEAR_COST = 8000
_CLASS_SQUARE_COST = 20
_LANGUAGE_SQUARE_COST = 3
_HELD_OUT_COVERAGE_COST = 6400
_TRAINING_COVERAGE_COST = 51200
# Beyond this miss a squared cost grows only linearly, which keeps it within 64 bits.
_MAX_SQUARED_MISS = 8 * SCALE
# A miss has this weight in the smallest part, and proportionally less in a larger one.
_SMALLEST_PART_WEIGHT = 16

# A language's share of a part moves with its own count and with the part's size. Together, these
# tolerances keep the share within one point. Each is in hundredths of a point of the part's size.
_LANGUAGE_TOLERANCE = 55
_SIZE_TOLERANCE = 80


class Objective:
    """The targets of the parts, and lookup tables of what any other count would cost.

    Attributes:
        parts: The parts that have a share. The others have neither targets nor costs.
        held_out_parts: Those of `parts` that are not training.
        targets: `targets[part][stratum]` is the count that the part should have, times `SCALE`.
        cost_tables: `cost_tables[part][offsets[stratum] + count]` is the cost of the part having
            `count` in the stratum.
        offsets: Where each stratum starts in a cost table, followed by the table's length.
    """

    def __init__(
        self, strata: Strata, shares: Sequence[int], *, folds: bool, min_held_out_groups: int
    ) -> None:
        self._strata = strata
        self._shares = shares
        self._min_held_out_groups = min_held_out_groups
        self.has_folds = folds
        self.parts = [part for part, share in enumerate(shares) if share]
        self.held_out_parts = [part for part in self.parts if folds or part != TRAINING_PART]
        self.offsets = [0, *accumulate(total + 1 for total in strata.totals)]
        self.targets = {part: self._proportional_targets(part) for part in self.parts}
        if folds:
            # Equal folds have equal costs, so they share one table.
            self.cost_tables = dict.fromkeys(self.parts, self._cost_table(self.parts[0]))
        else:
            self.cost_tables = {part: self._cost_table(part) for part in self.parts}

    def retarget_to_size(self, part: int, clips: int) -> None:
        """Take `clips` as the part's right size, and aim its languages at their shares of that."""
        strata = self._strata
        all_clips = strata.totals[strata.size]
        for stratum in *strata.languages, strata.size:
            self.targets[part][stratum] = SCALE * strata.totals[stratum] * clips // all_clips
        self.cost_tables[part] = self._cost_table(part)

    def tolerance(self, part: int, stratum: int) -> int:
        """Return the largest miss, times `SCALE`, that is not worth a search. Not for coverage."""
        if stratum in self._strata.classes:
            # Training absorbs the rounding of the other parts, but folds must share it.
            return SCALE - 1 if self.has_folds else SCALE // 2
        one_point = self.targets[part][self._strata.size] // 100
        hundredths = _SIZE_TOLERANCE if stratum == self._strata.size else _LANGUAGE_TOLERANCE
        return max(SCALE, one_point * hundredths // 100)

    def _proportional_targets(self, part: int) -> list[int]:
        """Return the part's share of each stratum, and for coverage the groups that it needs."""
        share_total = sum(self._shares)
        targets = [
            SCALE * total * self._shares[part] // share_total for total in self._strata.totals
        ]
        for stratum in self._strata.coverage:
            targets[stratum] = SCALE * self._groups_needed(part, stratum)
        return targets

    def _groups_needed(self, part: int, coverage_stratum: int) -> int:
        """Return the number of groups that one class should have in a part."""
        if self.has_folds or part == TRAINING_PART:
            return 1
        all_held_out = self._min_held_out_groups * len(self.held_out_parts)
        leaves_one_for_training = self._strata.totals[coverage_stratum] > all_held_out
        return self._min_held_out_groups if leaves_one_for_training else 1

    def _cost_table(self, part: int) -> IntArray:
        """Return the part's cost for every possible count in every stratum, laid end to end."""
        offsets = np.array(self.offsets, dtype=np.int64)
        targets = np.array(self.targets[part], dtype=np.int64)
        lengths = np.diff(offsets)
        # Each of these arrays has one element for each entry of the table.
        stratum = np.repeat(np.arange(len(self._strata)), lengths)
        count = np.arange(len(stratum), dtype=np.int64) - offsets[stratum]
        excess: IntArray = SCALE * count - targets[stratum]
        miss: IntArray = np.abs(excess)
        squared_miss: IntArray = miss * np.minimum(miss, _MAX_SQUARED_MISS)
        shortfall: IntArray = np.minimum(excess, 0)

        weight = self._part_weight(part)
        is_held_out = part in self.held_out_parts
        coverage_weight = _HELD_OUT_COVERAGE_COST if is_held_out else _TRAINING_COVERAGE_COST
        class_cost = weight * (_CLASS_LINEAR_COST * miss + _CLASS_SQUARE_COST * squared_miss)
        coverage_cost = coverage_weight * shortfall**2
        language_cost = weight * _LANGUAGE_SQUARE_COST * squared_miss

        coverage_start = self.offsets[self._strata.coverage.start]
        languages_start = self.offsets[self._strata.languages.start]
        sections = [
            class_cost[:coverage_start],
            coverage_cost[coverage_start:languages_start],
            language_cost[languages_start:],
        ]
        table: IntArray = np.concatenate(sections)
        return table // SCALE

    def _part_weight(self, part: int) -> int:
        """Return how much a miss counts in a part: the smaller the part, the more."""
        smallest_share = min(self._shares[other] for other in self.parts)
        return max(1, _SMALLEST_PART_WEIGHT * smallest_share // self._shares[part])
