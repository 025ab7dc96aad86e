"""Labels as arrays."""

from collections.abc import Sequence

import numpy as np

from vidi_tools.bench.arrays import Array


def multi_hot(labels: Sequence[Sequence[str]], classes: Sequence[str]) -> Array:
    """Return whether each clip has each class, as booleans with the shape (clips, classes)."""
    rows = [[name in clip_labels for name in classes] for clip_labels in labels]
    # With no clips, the reshape keeps the second axis.
    return np.array(rows, dtype=bool).reshape(-1, len(classes))


def softmax_ceilings(targets: Array) -> list[float]:
    """Return, for each class, the mean score that a perfect softmax gives its positive clips.

    A clip's labels share a softmax's total of 1, so a class that always comes with one other
    cannot score above 0.5. A class with no positive gets 1. `targets` is (clips, classes).
    """
    shares = targets / targets.sum(axis=1, keepdims=True)
    positive_counts = targets.sum(axis=0)
    mean_shares = shares.sum(axis=0) / np.maximum(positive_counts, 1)
    ceilings = np.where(positive_counts > 0, mean_shares, 1)
    return list(ceilings.round(3).tolist())
