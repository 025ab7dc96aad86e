"""Multi-label classification metrics. All but MinNDC are percentages.

A clip is a top-k *hit* if any of its labels is among its k best-scored classes. *MinNDC* is
TRECVID's minimum normalised detection cost: 0 is perfect, and never answering yes costs 1.

A tie is broken against the model, and a label whose score is NaN is never found.
"""

from dataclasses import dataclass
from statistics import fmean
from typing import TypedDict

import numpy as np

from vidi_tools.bench.arrays import Array
from vidi_tools.bench.evaluation.curves import ThresholdCurve, threshold_curve
from vidi_tools.bench.evaluation.significance import Interval, bootstrap_interval, percent
from vidi_tools.bench.runs.predictions import Predictions
from vidi_tools.records.taxonomy import NEGATIVE

# In TRECVID MED, a miss costs as much as 80 false alarms, and one clip in 1,000 is a target.
_MISS_COST = 80
_TARGET_PRIOR = 0.001
_FALSE_ALARM_WEIGHT = (1 - _TARGET_PRIOR) / (_MISS_COST * _TARGET_PRIOR)


class SubsetMetrics(TypedDict):
    """The size and the top-1 accuracy of some of the test clips, such as those of a language."""

    clips: int
    top1: float


class ClassMetrics(SubsetMetrics):
    """The metrics of one class. `clips` and `top1` are over the test clips that have it."""

    ap: float  # average precision
    min_ndc: float


@dataclass(frozen=True)
class Metrics:
    """The metrics of one set of predictions."""

    top1: float
    top5: float
    map: float | None  # the mean average precision, over the incident classes with a positive
    min_ndc: float | None  # the mean over the same classes
    top1_interval: Interval  # 95%, by a bootstrap over groups
    top5_interval: Interval
    top1_per_label: float  # the share of all true labels that are found, rather than of clips
    top5_per_label: float
    by_class: dict[str, ClassMetrics]
    by_language: dict[str, SubsetMetrics]


def evaluate(predictions: Predictions) -> Metrics:
    """Return the metrics of the predictions, against the labels that they hold."""
    targets = predictions.targets
    found_in_top1 = _count_labels_in_top_k(predictions.scores, targets, k=1)
    found_in_top5 = _count_labels_in_top_k(predictions.scores, targets, k=5)
    top1_hits = found_in_top1 > 0
    top5_hits = found_in_top5 > 0
    label_count = sum(len(labels) for labels in predictions.labels)
    by_class = _metrics_by_class(predictions, targets, top1_hits)
    incidents = [metrics for name, metrics in by_class.items() if name != NEGATIVE]
    return Metrics(
        top1=percent(top1_hits.mean()),
        top5=percent(top5_hits.mean()),
        map=round(fmean(each["ap"] for each in incidents), 2) if incidents else None,
        min_ndc=round(fmean(each["min_ndc"] for each in incidents), 3) if incidents else None,
        top1_interval=bootstrap_interval(top1_hits, predictions.groups),
        top5_interval=bootstrap_interval(top5_hits, predictions.groups),
        top1_per_label=percent(found_in_top1.sum() / label_count),
        top5_per_label=percent(found_in_top5.sum() / label_count),
        by_class=by_class,
        by_language=_metrics_by_language(predictions, top1_hits),
    )


def rank_classes(scores: Array, targets: Array) -> Array:
    """Return each clip's columns from the best score to the worst. In a tie, its labels go last."""
    return np.lexsort((targets, -scores), axis=1)


def top_k_hits(scores: Array, targets: Array, k: int) -> Array:
    """Return whether each clip is a top-k hit. Both arrays have the shape (clips, classes)."""
    return _count_labels_in_top_k(scores, targets, k) > 0


def f1_score(is_positive: Array, is_predicted: Array) -> float:
    """Return the F1 of yes-or-no answers as a percentage. Both arrays hold booleans."""
    true_positives = (is_positive & is_predicted).sum()
    return percent(2 * true_positives / max(is_positive.sum() + is_predicted.sum(), 1))


def _count_labels_in_top_k(scores: Array, targets: Array, k: int) -> Array:
    """Return how many of each clip's labels are among its k best-scored classes."""
    best_classes = rank_classes(scores, targets)[:, :k]
    is_scored_label = np.logical_and(targets, ~np.isnan(scores))
    is_correct = np.take_along_axis(is_scored_label, best_classes, axis=1)
    return np.asarray(is_correct.sum(axis=1))


def _metrics_by_class(
    predictions: Predictions, targets: Array, top1_hits: Array
) -> dict[str, ClassMetrics]:
    """Return the metrics of each class that has a positive clip."""
    by_class: dict[str, ClassMetrics] = {}
    for column, name in enumerate(predictions.classes):
        is_positive = targets[:, column]
        if is_positive.any():
            curve = threshold_curve(is_positive, predictions.scores[:, column])
            by_class[name] = {
                **_subset_metrics(top1_hits[is_positive]),
                "ap": _average_precision(is_positive, curve),
                "min_ndc": _min_ndc(is_positive, curve),
            }
    # A class that the run has no column for is never found.
    all_labels = {label for labels in predictions.labels for label in labels}
    for name in sorted(all_labels.difference(predictions.classes)):
        is_positive = np.array([name in labels for labels in predictions.labels])
        by_class[name] = {**_subset_metrics(top1_hits[is_positive]), "ap": 0.0, "min_ndc": 1.0}
    return by_class


def _metrics_by_language(predictions: Predictions, top1_hits: Array) -> dict[str, SubsetMetrics]:
    lang_of_clip = np.array(predictions.langs)
    langs = sorted(set(predictions.langs))
    return {lang: _subset_metrics(top1_hits[lang_of_clip == lang]) for lang in langs}


def _subset_metrics(top1_hits: Array) -> SubsetMetrics:
    return {"clips": len(top1_hits), "top1": percent(top1_hits.mean())}


def _average_precision(is_positive: Array, curve: ThresholdCurve) -> float:
    """Return the mean of the precision at which each of one class's positives is found."""
    precisions = curve.true_positives / (curve.true_positives + curve.false_positives)
    newly_found = np.diff(curve.true_positives, prepend=0)
    return percent(precisions @ newly_found / is_positive.sum())


def _min_ndc(is_positive: Array, curve: ThresholdCurve) -> float:
    """Return one class's lowest detection cost over all thresholds."""
    recalls = curve.true_positives / is_positive.sum()
    false_alarm_rates = curve.false_positives / max((~is_positive).sum(), 1)
    costs = 1 - recalls + _FALSE_ALARM_WEIGHT * false_alarm_rates
    return round(float(costs.min(initial=1)), 3)
