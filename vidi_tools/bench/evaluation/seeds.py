"""Summarise runs that differ only in their seed."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mean, stdev
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vidi_tools.bench.evaluation.results import BenchResult

_HEADLINE_METRICS = ("top1", "top5", "map", "min_ndc", "f1")


@dataclass(frozen=True)
class SeedSummary:
    """The headline metrics over several runs, by their field names in `BenchResult`."""

    means: dict[str, float]  # A metric that no run has is left out.
    spreads: dict[str, float]  # sample standard deviations; empty for a single run


def summarise_seeds(results: Sequence[BenchResult]) -> SeedSummary:
    """Return the mean and the standard deviation of each headline metric over the results."""
    means = {}
    spreads = {}
    for metric in _HEADLINE_METRICS:
        values = [getattr(result, metric) for result in results]
        values = [value for value in values if value is not None]
        if values:
            means[metric] = round(mean(values), 3)
        if len(values) > 1:
            spreads[metric] = round(stdev(values), 2)
    return SeedSummary(means, spreads)
