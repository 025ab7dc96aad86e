"""The evaluator. Figures but MinNDC are percentages, and intervals are drawn over groups."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vidi_tools.bench.data import truth_of
from vidi_tools.records.taxonomy import NEGATIVE, Taxonomy

type Array = NDArray[Any]
type Interval = tuple[float, float]
_DRAWS = 2000
_FALSE_ALARM = 0.999 / (
    80 * 0.001
)  # TRECVID MED: a miss costs 80, and one clip in 1,000 is a target


@dataclass(frozen=True)
class Predictions:
    """The scores of some clips, with what is known of each."""

    ids: list[str]
    labels: list[tuple[str, ...]]
    groups: list[str]
    langs: list[str]
    classes: list[str]
    scores: Array

    @property
    def truth(self) -> Array:
        """For each clip and class, whether the clip has it."""
        return truth_of(self.labels, self.classes)

    def only(self, ids: Sequence[str]) -> Predictions:
        """Those of some clips, in that order."""
        row = {clip_id: number for number, clip_id in enumerate(self.ids)}
        rows = [row[clip_id] for clip_id in ids]
        labels, groups, langs = (
            [each[n] for n in rows] for each in (self.labels, self.groups, self.langs)
        )
        return Predictions(list(ids), labels, groups, langs, self.classes, self.scores[rows])  # type: ignore[arg-type]

    def under(self, taxonomy: Taxonomy) -> Predictions:
        """The same in today's classes, which may have been renamed or merged."""
        labels = [tuple(todays(each, taxonomy)) for each in self.labels]
        scores = merge_columns(self.scores, self.classes, taxonomy)
        return replace(self, labels=labels, classes=todays(self.classes, taxonomy), scores=scores)


def todays(classes: Sequence[str], taxonomy: Taxonomy) -> list[str]:
    """What some classes are now called, each once."""
    return list(dict.fromkeys(taxonomy.current(name) for name in classes))


def merge_columns(scores: Array, classes: Sequence[str], taxonomy: Taxonomy) -> Array:
    """A column for each of `todays(classes)`: the best of those that were merged into it."""
    names = np.array([taxonomy.current(name) for name in classes])
    return np.column_stack([scores[:, names == name].max(1) for name in todays(classes, taxonomy)])


@dataclass(frozen=True)
class Metrics:
    """A hit is any true label among the best. `per_label` counts every true label instead."""

    top1: float
    top5: float
    map: float | None  # over the incident classes that have a positive
    min_ndc: float | None  # its mean over the same classes; 0 is perfect, and 1 is silence
    top1_interval: Interval
    top5_interval: Interval
    top1_per_label: float
    top5_per_label: float
    by_class: dict[str, dict[str, float]]
    by_language: dict[str, dict[str, float]]


def found(scores: Array, truth: Array, k: int) -> Array:
    """How many of each clip's labels are among its best `k` classes."""
    return np.asarray(
        np.take_along_axis(truth, np.argsort(-scores, 1, kind="stable")[:, :k], 1).sum(1)
    )


def hits(scores: Array, truth: Array, k: int) -> Array:
    """Whether any of each clip's labels is among its best `k` classes."""
    return found(scores, truth, k) > 0


def evaluate(predictions: Predictions) -> Metrics:
    """Score the predictions."""
    from sklearn.metrics import average_precision_score

    scores, truth = predictions.scores, predictions.truth
    top1, top5 = hits(scores, truth, 1), hits(scores, truth, 5)
    by_class = {
        name: _share(top1[has])
        | {"ap": _percent(average_precision_score(has, column)), "min_ndc": _min_ndc(has, column)}
        for name, has, column in zip(predictions.classes, truth.T, scores.T, strict=True)
        if has.any()
    }
    # A class that has no column is never found.
    for name in sorted(set().union(*predictions.labels).difference(predictions.classes)):
        has = np.array([name in labels for labels in predictions.labels])
        by_class[name] = _share(top1[has]) | {"ap": 0.0, "min_ndc": 1.0}
    incidents = [each for name, each in by_class.items() if name != NEGATIVE]
    langs, labels = np.array(predictions.langs), sum(map(len, predictions.labels))
    return Metrics(
        top1=_percent(top1.mean()),
        top5=_percent(top5.mean()),
        map=round(fmean(each["ap"] for each in incidents), 2) if incidents else None,
        min_ndc=round(fmean(each["min_ndc"] for each in incidents), 3) if incidents else None,
        top1_interval=interval(top1, predictions.groups),
        top5_interval=interval(top5, predictions.groups),
        top1_per_label=_percent(found(scores, truth, 1).sum() / labels),
        top5_per_label=_percent(found(scores, truth, 5).sum() / labels),
        by_class=by_class,
        by_language={lang: _share(top1[langs == lang]) for lang in sorted(set(predictions.langs))},
    )


def f1(truth: Array, answers: Array) -> float:
    """Of yes-or-no answers."""
    return _percent(2 * (truth & answers).sum() / max(truth.sum() + answers.sum(), 1))


def best_threshold(truth: Array, values: Array) -> float:
    """Halfway between the value that gives the best F1 and the next one down."""
    from sklearn.metrics import precision_recall_curve

    precision, recall, levels = precision_recall_curve(truth, values)
    best = int((precision * recall / np.maximum(precision + recall, 1e-9))[:-1].argmax())
    return float(levels[max(best - 1, 0) : best + 1].mean())


def thresholds(validation: Predictions | None) -> dict[str, float]:
    """The best threshold of each class for which validation has positives and negatives."""
    if not validation:
        return {}
    columns = zip(validation.classes, validation.truth.T, validation.scores.T, strict=True)
    return {
        name: best_threshold(has, scores)
        for name, has, scores in columns
        if 0 < has.sum() < len(has)
    }


def _min_ndc(has: Array, scores: Array) -> float:
    from sklearn.metrics import roc_curve

    if has.all():
        return 0.0
    false_alarms, found, _ = roc_curve(has, scores)
    return round(float((1 - found + _FALSE_ALARM * false_alarms).min()), 3)


def interval(values: Array, groups: Sequence[str]) -> Interval:
    """The 95% interval of a mean, by drawing whole groups: their clips are not independent."""
    sums, sizes = _by_group(values, groups)
    chance = np.random.default_rng(0)
    draws = (chance.integers(len(sums), size=len(sums)) for _ in range(_DRAWS))
    low, high = np.percentile([sums[draw].sum() / sizes[draw].sum() for draw in draws], [2.5, 97.5])
    return _percent(low), _percent(high)


def chance_of(differences: Array, groups: Sequence[str]) -> float:
    """The p-value of a paired difference, by swapping the two runs in random groups."""
    sums, chance = _by_group(differences, groups)[0], np.random.default_rng(0)
    swapped = np.array([sums @ chance.choice([-1, 1], len(sums)) for _ in range(_DRAWS)])
    return round(float(((abs(swapped) >= abs(sums.sum())).sum() + 1) / (_DRAWS + 1)), 4)


def _by_group(values: Array, groups: Sequence[str]) -> tuple[Array, Array]:
    numbers = np.unique(groups, return_inverse=True)[1]
    return np.bincount(numbers, values), np.bincount(numbers)


def _share(outcomes: Array) -> dict[str, float]:
    return {"clips": len(outcomes), "top1": _percent(outcomes.mean())}


def _percent(share: Any) -> float:
    return round(100 * float(share), 2)
