"""Classify clips from their SigLIP embeddings: zero-shot at first, then corrected by labels.

A prototype is the text embedding of one way in which a class can look. The zero-shot probability
of a class is the sum of its prototypes' probabilities. Labelled clips train a linear correction to
the logits. The L2 penalty pulls that correction to zero, so a few labels change little.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import cross_entropy, normalize

from vidi_tools.models.prompts import prompts_by_prototype
from vidi_tools.models.siglip import Siglip, Vectors
from vidi_tools.records.taxonomy import NEGATIVE, Taxonomy

VERSION = 2  # Raise it when the same embeddings and labels would give other scores.
L2_PENALTY = 0.3
_BIAS_PENALTY_FACTOR = 3  # The bias is penalised this many times as much as the weights.
_FEATURE_SCALE = 5  # Centred embeddings are multiplied by this while the correction is fitted.
_MIN_SPREAD = 1e-4  # Differences between unit vectors that are smaller than this are rounding.
_LOGIT_SCALE = 100.0  # This is about what SigLIP learnt.
_NEGATIVE_BIAS = 0.3  # `none` gets a head start, since no list of ordinary scenes is complete.
_FOLDS = 5
_MAX_ITERATIONS = 100


@dataclass(frozen=True)
class ClassifierHead:
    """A classifier by prototypes, with a linear correction.

    Runs store these tensors under the names of the fields.
    """

    prototypes: Tensor  # Unit vectors, as (prototypes, features).
    owners: Tensor  # The class number of each prototype.
    centre: Tensor  # The mean embedding of the labelled clips.
    weight: Tensor  # The correction, as (classes, features).
    bias: Tensor  # One for each class.

    @classmethod
    def zero_shot(cls, encoder: Siglip, taxonomy: Taxonomy, classes: Sequence[str]) -> Self:
        """Return the zero-shot head, which knows only the taxonomy's descriptions of `classes`."""
        prompt_groups = []
        owners = []
        for class_number, name in enumerate(classes):
            for prompts in prompts_by_prototype(taxonomy, name):
                prompt_groups.append(prompts)
                owners.append(class_number)
        prototypes = _embed_prototypes(encoder, prompt_groups)
        feature_count = prototypes.shape[1]
        return cls(
            prototypes=prototypes,
            owners=torch.tensor(owners),
            centre=torch.zeros(feature_count),
            weight=torch.zeros(len(classes), feature_count),
            bias=torch.tensor([_NEGATIVE_BIAS if name == NEGATIVE else 0.0 for name in classes]),
        )

    @classmethod
    def uninformed(cls, feature_count: int, class_count: int) -> Self:
        """Return a head that finds all classes equally likely, for an encoder without texts."""
        return cls(
            prototypes=torch.zeros(class_count, feature_count),
            owners=torch.arange(class_count),
            centre=torch.zeros(feature_count),
            weight=torch.zeros(class_count, feature_count),
            bias=torch.zeros(class_count),
        )

    def logits(self, vectors: Tensor) -> Tensor:
        """Return the logits of (clips, features) embeddings, as (clips, classes)."""
        prototype_logits = _LOGIT_SCALE * vectors @ self.prototypes.T
        logits_by_class = [
            prototype_logits[:, self.owners == number].logsumexp(dim=1)
            for number in range(len(self.bias))
        ]
        class_logits = torch.stack(logits_by_class, dim=1)
        correction = (vectors - self.centre) @ self.weight.T
        return class_logits + correction + self.bias

    def scores(self, vectors: Vectors) -> Vectors:
        """Return class probabilities as (clips, classes). Each row adds up to 1."""
        return self.logits(torch.from_numpy(vectors)).softmax(dim=1).numpy()

    def cross_validated_scores(
        self, vectors: Vectors, targets: NDArray[Any], groups: Sequence[str]
    ) -> Vectors:
        """Return each clip's probabilities from a head that was fitted to other clips' labels.

        `targets` is (clips, classes) booleans, all False for an unlabelled clip. A labelled clip is
        scored without the labels of its own group, and an unlabelled clip with all the labels.
        """
        is_labelled = targets.any(axis=1)
        _, group_numbers = np.unique(groups, return_inverse=True)
        unlabelled_fold = _FOLDS
        folds = np.where(is_labelled, group_numbers % _FOLDS, unlabelled_fold)
        scores = self.scores(vectors)  # These remain where a fold has nothing to learn from.
        for fold in np.unique(folds):
            is_held_out = folds == fold
            is_training = is_labelled & ~is_held_out
            if is_training.any():
                head = self.fitted(vectors[is_training], targets[is_training])
                scores[is_held_out] = head.scores(vectors[is_held_out])
        return scores

    def fitted(
        self, vectors: Vectors, targets: NDArray[Any], l2_penalty: float = L2_PENALTY
    ) -> Self:
        """Return this zero-shot head with a correction fitted by multinomial logistic regression.

        `targets` is (clips, classes), with at least one label in each row. The penalty does not
        grow with the number of clips, so it matters the more the fewer they are.
        """
        features = torch.from_numpy(vectors)
        labels = torch.from_numpy(np.asarray(targets, np.float32))
        label_shares = labels / labels.sum(dim=1, keepdim=True)
        zero_shot_logits = self.logits(features)
        centre = features.mean(dim=0)
        scale = self._feature_scale(features - centre)
        inputs = scale * (features - centre)

        weight = torch.zeros_like(self.weight, requires_grad=True)
        bias = torch.zeros_like(self.bias, requires_grad=True)
        optimiser = torch.optim.LBFGS(
            [weight, bias], max_iter=_MAX_ITERATIONS, line_search_fn="strong_wolfe"
        )

        def loss_with_gradients() -> Tensor:
            optimiser.zero_grad()
            logits = zero_shot_logits + inputs @ weight.T + bias
            squared_norm = weight.square().sum() + _BIAS_PENALTY_FACTOR * bias.square().sum()
            penalty = l2_penalty * squared_norm / 2
            loss = (cross_entropy(logits, label_shares, reduction="sum") + penalty) / len(features)
            loss.backward()  # type: ignore[no-untyped-call]
            return loss

        optimiser.step(loss_with_gradients)  # type: ignore[no-untyped-call]
        return replace(
            self,
            centre=centre,
            weight=scale * weight.detach(),
            bias=self.bias + bias.detach(),
        )

    def _feature_scale(self, centred: Tensor) -> float:
        """Return the factor on (clips, features) centred embeddings while a correction is fitted.

        Some encoders give all clips nearly one direction. The penalty would keep an uninformed head
        from learning such small differences, so its embeddings are scaled to a common spread.
        """
        if self.prototypes.any():
            return _FEATURE_SCALE
        spread = float(centred.square().sum(dim=1).mean().sqrt())
        return _FEATURE_SCALE / max(spread, _MIN_SPREAD)


def _embed_prototypes(encoder: Siglip, prompt_groups: Sequence[Sequence[str]]) -> Tensor:
    """Return the mean embedding of each group of prompts, as a unit vector."""
    all_prompts = [prompt for group in prompt_groups for prompt in group]
    embeddings = torch.from_numpy(encoder.embed_texts(all_prompts))
    embeddings_by_group = torch.split(embeddings, [len(group) for group in prompt_groups])
    means = [group.mean(dim=0) for group in embeddings_by_group]
    return normalize(torch.stack(means))
