"""Choose the thresholds that turn scores into yes-or-no answers."""

import numpy as np

from vidi_tools.bench.arrays import Array
from vidi_tools.bench.runs.predictions import Predictions

DEFAULT_THRESHOLD = 0.5


def best_f1_threshold(is_positive: Array, scores: Array) -> float:
    """Return the threshold halfway between the score with the best F1 and the next lower score."""
    from sklearn.metrics import precision_recall_curve

    precision, recall, thresholds = precision_recall_curve(is_positive, scores)
    half_f1 = precision * recall / np.maximum(precision + recall, 1e-9)
    best = int(half_f1[:-1].argmax())  # The curve's last point has no threshold.
    next_lower = max(best - 1, 0)
    return float(thresholds[next_lower : best + 1].mean())


def class_thresholds(validation: Predictions | None) -> dict[str, float]:
    """Return the best threshold of each class that has positives and negatives in validation."""
    if validation is None:
        return {}
    targets = validation.targets
    thresholds = {}
    for column, name in enumerate(validation.classes):
        is_positive = targets[:, column]
        if is_positive.any() and not is_positive.all():
            thresholds[name] = best_f1_threshold(is_positive, validation.scores[:, column])
    return thresholds
