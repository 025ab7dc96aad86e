"""A small head on a frozen SigLIP 2, started from the class descriptions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.torch import load_file, save_file

from vidi_tools.bench.data import Example, sure_scores
from vidi_tools.bench.learner import WEIGHTS_FILE, Learner, Setting
from vidi_tools.bench.metrics import hits
from vidi_tools.models.head import L2_PENALTY, ClassifierHead
from vidi_tools.models.siglip import Siglip, Vectors
from vidi_tools.records.taxonomy import NEGATIVE

_RESTRAINTS = (L2_PENALTY, L2_PENALTY / 10, L2_PENALTY * 10)


class Probe(Learner):
    """Validation chooses how far the head may stray from the words."""

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        options = setting.options
        self.encoder = Siglip(setting.caches, options.weights or "", options.device)

    def fit(self, train: Sequence[Example], val: Sequence[Example]) -> dict[str, Any]:
        setting, restraint = self.setting, None
        self.head = ClassifierHead.from_words(self.encoder, setting.taxonomy, setting.classes)
        if not setting.options.zero_shot:
            known = self._vectors(train), self.truth(train)
            heads = {
                each: self.head.fitted(*known, each) for each in _RESTRAINTS[: 3 if val else 1]
            }
            restraint = self._best(heads, val) if val else L2_PENALTY
            self.head = heads[restraint]
        save_file(vars(self.head), setting.folder / WEIGHTS_FILE)
        return {"restraint": restraint, "sure": sure_scores(self.truth(train))}

    def load(self, notes: dict[str, Any]) -> None:
        self.head = ClassifierHead(**load_file(self.setting.folder / WEIGHTS_FILE))

    def scores(self, examples: Sequence[Example]) -> NDArray[Any]:
        return self.head.scores(self._vectors(examples))

    def scores_in_the_wild(self, examples: Sequence[Example]) -> NDArray[Any]:
        """A head that has met no negative must choose an incident, so the words judge that."""
        taxonomy, scores = self.setting.taxonomy, self.scores(examples)
        if NEGATIVE in self.setting.classes:
            return scores
        words = ClassifierHead.from_words(self.encoder, taxonomy, [*taxonomy.classes, NEGATIVE])
        return np.asarray(scores * (1 - words.scores(self._vectors(examples))[:, -1:]))

    def _best(self, heads: dict[float, ClassifierHead], val: Sequence[Example]) -> float:
        vectors, truth = self._vectors(val), self.truth(val)

        def merit(restraint: float) -> tuple[float, float]:
            scores = heads[restraint].scores(vectors)
            return hits(scores, truth, 1).mean(), np.log((scores * truth).sum(1) + 1e-9).mean()

        return max(heads, key=merit)

    def _vectors(self, examples: Sequence[Example]) -> Vectors:
        files = {example.key: example.path for example in examples}
        vectors = self.encoder.clips(files, self.setting.options.frames or 1, self.setting.progress)
        row = {key: number for number, key in enumerate(files)}
        return vectors[[row[example.key] for example in examples]]
