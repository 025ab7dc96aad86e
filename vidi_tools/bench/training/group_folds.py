"""Divide training clips into folds, to choose a setting without the validation or test clips."""

from collections.abc import Sequence

import numpy as np
from sklearn.model_selection import GroupKFold

from vidi_tools.bench.arrays import Array
from vidi_tools.bench.data.examples import Example

_FOLDS = 5


def group_folds(examples: Sequence[Example]) -> Array:
    """Return each example's fold, from 0. A group is in one fold, so one group gives all zeros."""
    groups = [example.group for example in examples]
    folds = np.zeros(len(examples), int)
    fold_count = min(_FOLDS, len(set(groups)))
    if fold_count > 1:
        for fold, (_, rows) in enumerate(GroupKFold(fold_count).split(folds, groups=groups)):
            folds[rows] = fold
    return folds
