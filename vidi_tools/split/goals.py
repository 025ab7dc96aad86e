"""What each part should hold of each tally, and what it costs to hold something else."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from vidi_tools.split.tallies import Tallies

ONE = 100  # Targets are in hundredths, so that a share of a count is an integer.

# A class costs its miss, and a little more the larger that is, which evens out the worst. A
# language costs the square of its miss: little when it is near, so that classes come first.
CLASS_PRICE, CLASS_SQUARE_PRICE, LANG_SQUARE_PRICE = 8000, 20, 3
STEEPEST = 8 * ONE  # Beyond this miss, costs grow linearly, which keeps them within 64 bits.
GAP_PRICE, TRAINING_GAP_PRICE = 6400, 51200
SMALLEST_PART_WEIGHT = 16  # A miss weighs less in a larger part.


class Goals:
    """Targets and costs of the parts that have a share. Part 0 is training, unless `folds`."""

    def __init__(self, tallies: Tallies, shares: Sequence[int], folds: bool, groups: int) -> None:
        self.tallies, self.shares, self.folds = tallies, shares, folds
        self.groups = groups  # that a class should have in a held-out part
        self.parts = [part for part, share in enumerate(shares) if share]
        self.held_out = self.parts if folds else self.parts[1:]
        self.offsets = [0, *accumulate(total + 1 for total in tallies.totals)]
        self.targets = {part: self._targets(part) for part in self.parts}
        # Holding n of a tally costs `costs[part][offsets[tally] + n]`.
        if folds:
            self.costs = dict.fromkeys(self.parts, self._costs(0))
        else:
            self.costs = {part: self._costs(part) for part in self.parts}

    def accept_size(self, part: int, clips: int) -> None:
        """Aim the languages at their shares of the size that the classes have given a part."""
        totals, everything = self.tallies.totals, self.tallies.everything
        for tally in *self.tallies.langs, everything:
            self.targets[part][tally] = ONE * totals[tally] * clips // totals[everything]
        self.costs[part] = self._costs(part)

    def slack(self, part: int, tally: int) -> int:
        """The miss that is not worth a search."""
        if tally in self.tallies.classes:
            # Training absorbs the rounding of the other parts, but folds must share it.
            return ONE - 1 if self.folds else ONE // 2
        # A language's share moves with its own count and with the size of the part. Together,
        # these two slacks keep it within a point.
        point = self.targets[part][self.tallies.everything] // 100
        return max(ONE, point * (80 if tally == self.tallies.everything else 55) // 100)

    def _targets(self, part: int) -> list[int]:
        totals, whole = self.tallies.totals, sum(self.shares)
        targets = [ONE * total * self.shares[part] // whole for total in totals]
        for tally in self.tallies.coverage:
            is_ample = totals[tally] > self.groups * len(self.held_out)
            targets[tally] = ONE * (self.groups if part and is_ample and not self.folds else 1)
        return targets

    def _costs(self, part: int) -> NDArray[np.int64]:
        offsets = np.array(self.offsets, dtype=np.int64)
        tally = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
        held = np.arange(len(tally), dtype=np.int64) - offsets[tally]
        excess = ONE * held - np.array(self.targets[part], dtype=np.int64)[tally]
        miss = np.abs(excess)
        square = miss * np.minimum(miss, STEEPEST)
        smallest = min(self.shares[p] for p in self.parts)
        weight = SMALLEST_PART_WEIGHT * smallest // self.shares[part] or 1
        gap_price = GAP_PRICE if part in self.held_out else TRAINING_GAP_PRICE
        costs: NDArray[np.int64] = np.select(
            [tally < self.tallies.classes.stop, tally < self.tallies.coverage.stop],
            [
                weight * (CLASS_PRICE * miss + CLASS_SQUARE_PRICE * square),
                gap_price * np.minimum(excess, 0) ** 2,
            ],
            weight * LANG_SQUARE_PRICE * square,
        )
        return costs // ONE
