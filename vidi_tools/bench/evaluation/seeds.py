"""Summarise runs that differ only in their seed."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from statistics import mean, stdev
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from vidi_tools.bench.evaluation.listing import ListedRun
    from vidi_tools.bench.evaluation.results import BenchResult

_HEADLINE_METRICS = ("top1", "top5", "map", "min_ndc", "f1", "macro_f1")


@dataclass(frozen=True)
class SeedSummary:
    """The headline metrics over several runs, by their field names in `BenchResult`."""

    means: dict[str, float]  # A metric that no run has is left out.
    spreads: dict[str, float]  # sample standard deviations; empty for a single run


def summarise_seeds(results: Sequence[BenchResult | ListedRun]) -> SeedSummary:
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


def mean_result(results: Sequence[BenchResult]) -> BenchResult:
    """Return the first result with every figure, down to each class's, as the mean over all.

    Thresholds belong to one seed's scores, so those of several seeds are left out.
    """
    first = results[0]
    if len(results) == 1:
        return first
    means = {
        field.name: _mean_of([getattr(result, field.name) for result in results])
        for field in fields(first)
    }
    means.update(threshold=None, thresholds={})
    return replace(first, **means)


def _mean_of(values: Sequence[Any]) -> Any:
    """Return the mean of numbers, or of intervals or mappings of them; of all else, the first."""
    first = values[0]
    if None in values:
        return None
    if isinstance(first, dict):
        shared_keys = [key for key in first if all(key in value for value in values)]
        return {key: _mean_of([value[key] for value in values]) for key in shared_keys}
    if isinstance(first, list | tuple):
        return [_mean_of(items) for items in zip(*values, strict=False)]
    return round(mean(values), 3) if isinstance(first, float) else first
