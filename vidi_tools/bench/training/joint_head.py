"""Fit a classifier head on clips' embeddings and a few other statistics together.

The statistics are standardised and multiplied by a *scale*. Under the head's one L2 penalty, a
greater scale lets them count for more.
"""

import math
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
import torch
from torch.nn.functional import pad

from vidi_tools.bench.arrays import Array, Parameters
from vidi_tools.models.head import ClassifierHead

SCALES = (0.0, 1 / 16, 1 / 8, 1 / 4, 1 / 2)  # the typical length of a clip's scaled statistics
_UNTESTED_SCALE = 1 / 8  # for clips of one group, of which none can be held out
_MAX_CROSS_VALIDATED_CLIPS = 5000
_MIN_DEVIATION = 0.01  # A statistic that varies less is not magnified further.


class LabelledClips(NamedTuple):
    """Three arrays with a row for each clip."""

    embeddings: Array
    statistics: Array
    targets: Array

    def select(self, rows: Array | slice) -> LabelledClips:
        return LabelledClips(*(array[rows] for array in self))


class JointHead(NamedTuple):
    """A head on embeddings, and a linear term in the statistics that is added to its logits."""

    head: ClassifierHead
    term: Parameters  # `centre`, as (statistics,), and `weight`, as (classes, statistics)

    @classmethod
    def fit(cls, untrained: ClassifierHead, clips: LabelledClips, scale: float) -> Self:
        """Correct the `untrained` head on both kinds of feature at once."""
        count = clips.statistics.shape[1]
        centre = clips.statistics.mean(axis=0)
        deviations = np.maximum(clips.statistics.std(axis=0), _MIN_DEVIATION)
        factors = scale / (deviations * math.sqrt(count))
        features = np.hstack([clips.embeddings, (clips.statistics - centre) * factors])
        widened = replace(
            untrained,
            prototypes=pad(untrained.prototypes, (0, count)),
            centre=pad(untrained.centre, (0, count)),
            weight=pad(untrained.weight, (0, count)),
        )
        fitted = widened.fitted(features.astype(np.float32), clips.targets)
        head = replace(
            untrained,
            centre=fitted.centre[:-count].clone(),
            weight=fitted.weight[:, :-count].contiguous(),
            bias=fitted.bias,
        )
        return cls(head, {"centre": centre, "weight": fitted.weight[:, -count:].numpy() * factors})

    def scores(self, embeddings: Array, statistics: Array) -> Array:
        """Return class probabilities as (clips, classes). Each row adds up to 1."""
        term = (statistics - self.term["centre"]) @ self.term["weight"].T
        logits = self.head.logits(torch.from_numpy(embeddings)) + torch.from_numpy(term)
        return logits.softmax(dim=1).numpy()


def choose_scale(untrained: ClassifierHead, clips: LabelledClips, folds: Array) -> float:
    """Return the one of `SCALES` with the best log-likelihood in a cross-validation on `folds`."""
    if not clips.statistics.any():
        return 0.0
    sample = np.random.default_rng(0).permutation(len(folds))[:_MAX_CROSS_VALIDATED_CLIPS]
    clips = clips.select(sample)
    folds = folds[sample]
    if len(set(folds)) < 2:
        return _UNTESTED_SCALE

    def log_likelihood(scale: float, fold: int) -> float:
        head = JointHead.fit(untrained, clips.select(folds != fold), scale)
        held_out = clips.select(folds == fold)
        scores = head.scores(held_out.embeddings, held_out.statistics)
        likelihoods = np.where(held_out.targets, scores, 0).sum(axis=1)
        return float(np.log(likelihoods + 1e-9).sum())

    return max(SCALES, key=lambda scale: sum(log_likelihood(scale, fold) for fold in set(folds)))
