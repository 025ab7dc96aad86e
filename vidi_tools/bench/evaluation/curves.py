"""Count a class's true and false positives at every threshold."""

from typing import NamedTuple

import numpy as np

from vidi_tools.bench.arrays import Array


class ThresholdCurve(NamedTuple):
    """Each distinct score, the highest first, with the counts of the clips that reach it."""

    thresholds: Array
    true_positives: Array
    false_positives: Array


def threshold_curve(is_positive: Array, scores: Array) -> ThresholdCurve:
    """Return the curve of one class. Tied clips pass together, and a NaN score never passes."""
    is_scored = ~np.isnan(scores)
    negated_thresholds, places = np.unique(-scores[is_scored], return_inverse=True)
    true_positives = np.bincount(places, is_positive[is_scored]).cumsum()
    false_positives = np.bincount(places).cumsum() - true_positives
    return ThresholdCurve(-negated_thresholds, true_positives, false_positives)
