"""Choose the thresholds that turn scores into yes-or-no answers."""

import numpy as np

from vidi_tools.bench.arrays import Array
from vidi_tools.bench.evaluation.curves import threshold_curve
from vidi_tools.bench.runs.predictions import Predictions

DEFAULT_THRESHOLD = 0.5


def best_f1_threshold(is_positive: Array, scores: Array) -> float:
    """Return the threshold halfway between the score with the best F1 and the next lower score."""
    curve = threshold_curve(is_positive, scores)
    passed = curve.true_positives + curve.false_positives
    half_f1 = curve.true_positives / (passed + is_positive.sum())
    best = np.flatnonzero(half_f1 == half_f1.max())[-1]
    return float(curve.thresholds[best : best + 2].mean())


def class_thresholds(validation: Predictions | None) -> dict[str, float]:
    """Return the best threshold of each class that has positives and negatives in validation."""
    if validation is None:
        return {}
    targets = validation.targets
    thresholds = {}
    for column, name in enumerate(validation.classes):
        is_positive = targets[:, column]
        scores = validation.scores[:, column]
        if is_positive.any() and not is_positive.all() and not np.isnan(scores).all():
            thresholds[name] = best_f1_threshold(is_positive, scores)
    return thresholds
