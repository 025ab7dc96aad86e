"""A run's scores on one part of a split, and how they follow renamed and merged classes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from vidi_tools.bench.arrays import Array
from vidi_tools.bench.data.examples import Example
from vidi_tools.bench.data.labels import multi_hot
from vidi_tools.records.taxonomy import Taxonomy


@dataclass(frozen=True)
class Predictions:
    """The scores of some clips, with each clip's id, true labels, group and language."""

    ids: list[str]
    labels: list[tuple[str, ...]]
    groups: list[str]
    langs: list[str]
    classes: list[str]
    scores: Array  # (clips, classes); NaN where scored predictions gave none

    @classmethod
    def for_examples(
        cls, examples: Sequence[Example], classes: Sequence[str], scores: Array
    ) -> Self:
        """Return the predictions that give each example its row of `scores`."""
        return cls(
            ids=[example.id for example in examples],
            labels=[example.labels for example in examples],
            groups=[example.group for example in examples],
            langs=[example.lang for example in examples],
            classes=list(classes),
            scores=scores,
        )

    @property
    def targets(self) -> Array:
        """Whether each clip has each class, with the same shape as `scores`."""
        return multi_hot(self.labels, self.classes)

    @property
    def is_answered(self) -> Array:
        """Whether each clip has a score for any class."""
        return np.asarray(~np.isnan(self.scores).all(axis=1))

    def select(self, ids: Sequence[str]) -> Self:
        """Return the predictions of the clips with these ids, in that order."""
        row_of_id = {clip_id: row for row, clip_id in enumerate(self.ids)}
        rows = [row_of_id[clip_id] for clip_id in ids]
        return replace(
            self,
            ids=list(ids),
            labels=[self.labels[row] for row in rows],
            groups=[self.groups[row] for row in rows],
            langs=[self.langs[row] for row in rows],
            scores=self.scores[rows],
        )

    def with_current_classes(self, taxonomy: Taxonomy) -> Self:
        """Return the predictions with the taxonomy's later renames and merges applied."""
        return replace(
            self,
            labels=[tuple(current_classes(labels, taxonomy)) for labels in self.labels],
            classes=current_classes(self.classes, taxonomy),
            scores=merge_columns(self.scores, self.classes, taxonomy),
        )


def current_classes(classes: Sequence[str], taxonomy: Taxonomy) -> list[str]:
    """Return the present names of some classes, in order. Merged classes give one name."""
    return list(dict.fromkeys(taxonomy.current_name(name) for name in classes))


def merge_columns(scores: Array, classes: Sequence[str], taxonomy: Taxonomy) -> Array:
    """Return scores with a column for each of `current_classes(classes, taxonomy)`.

    `scores` has a column for each of `classes`. Merged classes get the maximum of their columns.
    """
    column_names = np.array([taxonomy.current_name(name) for name in classes])
    columns = [
        np.fmax.reduce(scores[:, column_names == name], axis=1)
        for name in current_classes(classes, taxonomy)
    ]
    return np.column_stack(columns)
