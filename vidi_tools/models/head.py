"""Class scores from a clip's vector: first from words alone, then corrected by labelled clips."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, normalize

from vidi_tools.models.siglip import Siglip, Vectors
from vidi_tools.records.taxonomy import NEGATIVE, Taxonomy

L2_PENALTY = 0.3
_SHARPNESS = 100.0  # about what SigLIP learnt
_ORDINARY = "an ordinary scene in which nothing is wrong"
_BENEFIT_OF_DOUBT = 1.0  # for `none`, since no list of ordinary things is complete
_FOLDS = 5


@dataclass(frozen=True)
class ClassifierHead:
    """Each class has one or more prototypes, and a clip is scored by the nearest."""

    prototypes: Tensor
    owners: Tensor  # the class of each prototype
    centre: Tensor  # of the labelled clips
    weight: Tensor  # the correction
    bias: Tensor

    @classmethod
    def from_words(cls, encoder: Siglip, taxonomy: Taxonomy, classes: Sequence[str]) -> Self:
        """The zero-shot head."""
        groups = [
            (n, texts) for n, name in enumerate(classes) for texts in _prompts(taxonomy, name)
        ]
        vectors = torch.from_numpy(encoder.texts([text for _, texts in groups for text in texts]))
        means = [part.mean(0) for part in vectors.split([len(texts) for _, texts in groups])]  # type: ignore[no-untyped-call]
        width = vectors.shape[1]
        bias = torch.tensor([_BENEFIT_OF_DOUBT * (name == NEGATIVE) for name in classes])
        blank = torch.zeros(width), torch.zeros(len(classes), width), bias
        return cls(normalize(torch.stack(means)), torch.tensor([n for n, _ in groups]), *blank)

    def logits(self, vectors: Tensor) -> Tensor:
        """One for each clip and class."""
        near = _SHARPNESS * vectors @ self.prototypes.T
        by_class = near.new_zeros(len(vectors), len(self.bias)).scatter_reduce(
            1, self.owners.expand_as(near), near, "amax", include_self=False
        )
        return by_class + (vectors - self.centre) @ self.weight.T + self.bias

    def scores(self, vectors: Vectors) -> Vectors:
        """Each clip's classes, as shares that add up to 1."""
        return self.logits(torch.from_numpy(vectors)).softmax(1).numpy()

    def held_out_scores(self, vectors: Vectors, truth: Any, groups: Sequence[str]) -> Vectors:
        """Learn from the labelled clips, but score each of them without its own group."""
        labelled, scores = truth.any(1), self.scores(vectors)
        folds = np.where(labelled, np.unique(groups, return_inverse=True)[1] % _FOLDS, _FOLDS)
        for fold in np.unique(folds):
            if (known := labelled & (folds != fold)).any():
                head = self.fitted(vectors[known], truth[known])
                scores[folds == fold] = head.scores(vectors[folds == fold])
        return scores

    def fitted(self, vectors: Vectors, truth: Any, restraint: float = L2_PENALTY) -> Self:
        """Logistic regression that is pulled towards the words, the harder the fewer the clips."""
        features, targets = (
            torch.from_numpy(vectors),
            torch.from_numpy(np.asarray(truth, np.float32)),
        )
        targets = targets / targets.sum(1, keepdim=True)
        centre, start = features.mean(0), self.logits(features)
        weight, bias = (
            torch.zeros_like(each, requires_grad=True) for each in (self.weight, self.bias)
        )
        solver = torch.optim.LBFGS([weight, bias], max_iter=100, line_search_fn="strong_wolfe")

        def loss() -> Tensor:
            solver.zero_grad()
            logits = start + 5 * (features - centre) @ weight.T + bias
            pull = restraint * (weight.square().sum() + 3 * bias.square().sum()) / 2
            total = (cross_entropy(logits, targets, reduction="sum") + pull) / len(features)
            total.backward()  # type: ignore[no-untyped-call]
            return total

        solver.step(loss)  # type: ignore[no-untyped-call]
        return replace(
            self, centre=centre, weight=5 * weight.detach(), bias=self.bias + bias.detach()
        )


def _prompts(taxonomy: Taxonomy, name: str) -> list[list[str]]:
    """The texts of each of a class's prototypes."""
    if name == NEGATIVE:
        return [[f"a photo of {text}."] for text in taxonomy.ordinary or [_ORDINARY]]
    incident = taxonomy.classes[name]
    looks = [f"a photo of {text}." for text in incident.looks] or [incident.description]
    return [[f"a photo of {name}.", *filter(None, [look])] for look in looks]
