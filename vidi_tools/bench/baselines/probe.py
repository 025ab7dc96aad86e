"""A linear probe on a frozen SigLIP 2.

The head starts as the zero-shot classifier that the class descriptions give, and logistic
regression then corrects it. An L2 penalty holds the correction back.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from vidi_tools import models
from vidi_tools.bench.arrays import Array
from vidi_tools.bench.data.examples import ClipData, Example
from vidi_tools.bench.interface import (
    SCORE_CEILINGS_NOTE,
    ClipBaseline,
    Notes,
    RunContext,
    Settings,
)
from vidi_tools.bench.options import TASK_OPTIONS, BenchOptions
from vidi_tools.fileio.atomic import atomic_file
from vidi_tools.records.taxonomy import NEGATIVE

if TYPE_CHECKING:
    from vidi_tools.corpus import Corpus
    from vidi_tools.models.head import ClassifierHead


class Probe(ClipBaseline):
    """A small head on each clip's SigLIP embedding, whose L2 penalty is chosen on validation."""

    name = "probe"
    summary = "Fit a small head on a frozen SigLIP 2. Quick on a laptop."
    version = 1
    options = (*TASK_OPTIONS, "zero_shot")
    default_weights = (models.SIGLIP,)
    default_frames = models.SIGLIP_FRAMES
    default_image_frames = models.SIGLIP_FRAMES  # so that it shares its cache with `vidi suggest`
    is_quick = True

    @classmethod
    def training_settings(cls, options: BenchOptions, data: ClipData) -> Settings:
        from vidi_tools.models import head

        return {"head_version": head.VERSION, "l2_penalty": head.L2_PENALTY}

    @classmethod
    def feature_versions(cls) -> dict[str, int]:
        from vidi_tools.models import siglip

        return {"embeddings": siglip.VERSION}

    @classmethod
    def other_inputs(cls, corpus: Corpus, classes: Sequence[str]) -> list[object]:
        """Return what the taxonomy says of the classes, since the head starts from those texts."""
        taxonomy = corpus.taxonomy
        return [
            taxonomy.ordinary if name == NEGATIVE else taxonomy.classes.get(name)
            for name in classes
        ]

    def __init__(self, context: RunContext) -> None:
        from vidi_tools.models.siglip import Siglip

        super().__init__(context)
        options = context.options
        self._encoder = Siglip(context.corpus_root, options.weights or "", options.device)

    def fit(self, train: Sequence[Example], val: Sequence[Example]) -> Notes:
        from safetensors.torch import save_file

        from vidi_tools.bench.data.labels import softmax_ceilings

        self._head = self._zero_shot_head(self.context.classes)
        l2_penalty = None
        if not self.context.options.zero_shot:
            l2_penalty = self._correct_head(train, val)
        with atomic_file(self.context.weights_file) as staged:
            save_file(vars(self._head), staged)
        return {"restraint": l2_penalty, SCORE_CEILINGS_NOTE: softmax_ceilings(self.targets(train))}

    def load(self, notes: Notes) -> None:
        from safetensors.torch import load_file

        from vidi_tools.models.head import ClassifierHead

        self._head = ClassifierHead(**load_file(self.context.weights_file))

    def scores(self, examples: Sequence[Example]) -> Array:
        return self._head.scores(self._embed(examples))

    def open_set_scores(self, examples: Sequence[Example]) -> Array:
        """Return the scores, times the probability that the clip shows any incident at all.

        A head that was trained without negatives must choose an incident, so a zero-shot head over
        the whole taxonomy judges that probability.
        """
        if NEGATIVE in self.context.classes:
            return self.scores(examples)
        embeddings = self._embed(examples)
        judge = self._zero_shot_head([*self.context.taxonomy.classes, NEGATIVE])
        negative_scores: Array = judge.scores(embeddings)[:, -1:]
        scores: Array = self._head.scores(embeddings) * (1 - negative_scores)
        return scores

    def _zero_shot_head(self, classes: Sequence[str]) -> ClassifierHead:
        from vidi_tools.models.head import ClassifierHead

        return ClassifierHead.zero_shot(self._encoder, self.context.taxonomy, classes)

    def _correct_head(self, train: Sequence[Example], val: Sequence[Example]) -> float:
        """Replace the head with one that is fitted on `train`, and return its L2 penalty."""
        from vidi_tools.models.head import L2_PENALTY

        embeddings = self._embed(train)
        targets = self.targets(train)
        if not val:
            self._head = self._head.fitted(embeddings, targets, L2_PENALTY)
            return L2_PENALTY

        penalties = [L2_PENALTY, L2_PENALTY / 10, L2_PENALTY * 10]  # The first wins a tie.
        heads = {penalty: self._head.fitted(embeddings, targets, penalty) for penalty in penalties}
        val_embeddings = self._embed(val)
        val_targets = self.targets(val)
        best_penalty = max(
            penalties,
            key=lambda penalty: _ranking(heads[penalty].scores(val_embeddings), val_targets),
        )
        self._head = heads[best_penalty]
        return best_penalty

    def _embed(self, examples: Sequence[Example]) -> Array:
        """Return a unit vector for each example."""
        files = [example.file for example in examples]
        frame_count = self.context.options.frames or 1
        return self._encoder.clips(files, frame_count, self.context.progress)


def _ranking(scores: Array, targets: Array) -> tuple[float, float]:
    """Return a key that is greater for a better head: top-1 accuracy, then mean log-likelihood."""
    import numpy as np

    from vidi_tools.bench.evaluation.metrics import top_k_hits

    accuracy = top_k_hits(scores, targets, k=1).mean()
    likelihoods = np.where(targets, scores, 0).sum(axis=1)
    return accuracy, np.log(likelihoods + 1e-9).mean()
