"""Confidence intervals and p-values.

Clips of one group (a video, its copies, its event) are not independent, so both methods resample
whole groups. Their random numbers are seeded: the same values always give the same answer.
"""

from collections.abc import Sequence
from typing import NamedTuple, SupportsFloat

import numpy as np

from vidi_tools.bench.arrays import Array

type Interval = tuple[float, float]  # the lower and the upper bound

_PERMUTATIONS = 2000
_BOOTSTRAP_DRAWS = 20_000


class _GroupTotals(NamedTuple):
    """For each group, the sum of its clips' values and the number of its clips."""

    sums: Array
    sizes: Array


def percent(share: SupportsFloat) -> float:
    """Return a share of 1 as a percentage with two decimals."""
    return round(100 * float(share), 2)


def bootstrap_interval(values: Array, groups: Sequence[str], bounds: Interval = (0, 1)) -> Interval:
    """Return the 95% interval of the mean of the clips' values, in percent.

    This is Gaffke's interval: a Bayesian bootstrap with one more group, whose values are all the
    least of `bounds` for the lower end, and all the greatest for the upper. That group stands for
    what a small sample may have missed. For single clips it is the Clopper-Pearson interval.
    """
    totals = _total_by_group(values, groups)
    # Groups with the same totals are drawn together, as a sum of exponentials is a gamma variate.
    kinds, counts = np.unique(np.column_stack(totals), axis=0, return_counts=True)
    rng = np.random.default_rng(0)
    sums = np.zeros(_BOOTSTRAP_DRAWS)
    sizes = np.zeros(_BOOTSTRAP_DRAWS)
    for (group_sum, group_size), count in zip(kinds, counts, strict=True):
        weights = rng.standard_gamma(count, _BOOTSTRAP_DRAWS)
        sums += weights * group_sum
        sizes += weights * group_size
    typical_size = np.average(totals.sizes, weights=totals.sizes)  # of a random clip's group
    unseen = typical_size * rng.standard_exponential(_BOOTSTRAP_DRAWS)
    least, greatest = bounds
    low = np.percentile((sums + least * unseen) / (sizes + unseen), 2.5)
    high = np.percentile((sums + greatest * unseen) / (sizes + unseen), 97.5)
    return percent(low), percent(high)


def permutation_p_value(differences: Array, groups: Sequence[str]) -> float:
    """Return the two-sided p-value of the clips' paired differences between two runs.

    Each permutation swaps the two runs, and so flips the sign, in a random half of the groups.
    """
    group_sums = _total_by_group(differences, groups).sums
    observed = abs(group_sums.sum())
    rng = np.random.default_rng(0)
    as_extreme_count = 0
    for _ in range(_PERMUTATIONS):
        signs = rng.choice([-1, 1], len(group_sums))
        if abs(group_sums @ signs) >= observed:
            as_extreme_count += 1
    # The observed assignment counts as one permutation, so the p-value is never 0.
    return round((as_extreme_count + 1) / (_PERMUTATIONS + 1), 4)


def _total_by_group(values: Array, groups: Sequence[str]) -> _GroupTotals:
    _, group_indices = np.unique(groups, return_inverse=True)
    return _GroupTotals(np.bincount(group_indices, values), np.bincount(group_indices))
