"""A linear probe on a frozen image or video encoder, by default SigLIP 2.

With a SigLIP, the head starts as the zero-shot classifier that the class descriptions give, and
logistic regression then corrects it. An L2 penalty holds the correction back. With any other
encoder, the head starts at zero.
"""

from collections.abc import Sequence
from dataclasses import replace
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
from vidi_tools.errors import UsageError, VidiError
from vidi_tools.fileio.atomic import atomic_file
from vidi_tools.records.taxonomy import NEGATIVE

if TYPE_CHECKING:
    from vidi_tools.corpus import Corpus
    from vidi_tools.models.head import ClassifierHead

_ENCODER_VERSION_NOTE = "encoder_version"  # Only a run on another encoder than a SigLIP has it.


class Probe(ClipBaseline):
    """A small head on each clip's embedding, whose L2 penalty is chosen on validation."""

    name = "probe"
    summary = "Fit a small head on a frozen SigLIP 2 or any encoder. Quick on a laptop."
    version = 1
    options = (*TASK_OPTIONS, "zero_shot")
    default_weights = (models.SIGLIP,)
    default_frames = models.SIGLIP_FRAMES
    default_image_frames = models.SIGLIP_FRAMES  # so that it shares its cache with `vidi suggest`
    is_quick = True

    @classmethod
    def with_defaults(cls, options: BenchOptions, data: ClipData) -> BenchOptions:
        """Return the options with defaults. A video encoder gets its own number of frames."""
        if _is_siglip(options):
            return super().with_defaults(options, data)
        from vidi_tools.models.hub import find_weights
        from vidi_tools.models.preprocessing import choose_frame_count

        if options.zero_shot:
            raise UsageError(f"--zero-shot needs a SigLIP, such as {models.SIGLIP}.")
        weights = find_weights(options.weights or "")
        frames = choose_frame_count(weights, options.frames, models.SIGLIP_FRAMES)
        return replace(options, frames=frames)

    @classmethod
    def training_settings(cls, options: BenchOptions, data: ClipData) -> Settings:
        from vidi_tools.models import head

        settings = {"head_version": head.VERSION, "l2_penalty": head.L2_PENALTY}
        return settings | _encoder_version(options)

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
        from vidi_tools.models.encoder import ClipEncoder
        from vidi_tools.models.siglip import Siglip

        super().__init__(context)
        options = context.options
        arguments = (context.corpus_root, options.weights or "", options.device)
        self._siglip = Siglip(*arguments) if _is_siglip(options) else None
        self._encoder = self._siglip or ClipEncoder(*arguments)

    def fit(self, train: Sequence[Example], val: Sequence[Example]) -> Notes:
        from safetensors.torch import save_file

        from vidi_tools.bench.data.labels import softmax_ceilings

        self._head = self._untrained_head(train)
        l2_penalty = None
        if not self.context.options.zero_shot:
            l2_penalty = self._correct_head(train, val)
        with atomic_file(self.context.weights_file) as staged:
            save_file(vars(self._head), staged)
        return {
            "restraint": l2_penalty,
            SCORE_CEILINGS_NOTE: softmax_ceilings(self.targets(train)),
            **_encoder_version(self.context.options),
        }

    def load(self, notes: Notes) -> None:
        from safetensors.torch import load_file

        from vidi_tools.models.head import ClassifierHead

        if not _encoder_version(self.context.options).items() <= notes.items():
            raise VidiError(
                f"vidi computes embeddings in another way than when {self.context.folder.name} was "
                "made. Train again."
            )
        self._head = ClassifierHead(**load_file(self.context.weights_file))

    def scores(self, examples: Sequence[Example]) -> Array:
        return self._head.scores(self._embed(examples))

    def open_set_scores(self, examples: Sequence[Example]) -> Array:
        """Return the scores, times the probability that the clip shows any incident at all.

        A head that was trained without negatives must choose an incident, so a zero-shot head over
        the whole taxonomy judges that probability. Only a SigLIP has one.
        """
        from vidi_tools.models.head import ClassifierHead

        if NEGATIVE in self.context.classes or not self._siglip:
            return self.scores(examples)
        embeddings = self._embed(examples)
        taxonomy = self.context.taxonomy
        judge = ClassifierHead.zero_shot(self._siglip, taxonomy, [*taxonomy.classes, NEGATIVE])
        negative_scores: Array = judge.scores(embeddings)[:, -1:]
        scores: Array = self._head.scores(embeddings) * (1 - negative_scores)
        return scores

    def _untrained_head(self, train: Sequence[Example]) -> ClassifierHead:
        from vidi_tools.models.head import ClassifierHead

        classes = self.context.classes
        if self._siglip:
            return ClassifierHead.zero_shot(self._siglip, self.context.taxonomy, classes)
        return ClassifierHead.uninformed(self._embed(train[:1]).shape[1], len(classes))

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


def _is_siglip(options: BenchOptions) -> bool:
    """Return whether the encoder is a SigLIP with its text tower."""
    from vidi_tools.models.hub import find_weights

    return not options.weights or find_weights(options.weights).config.get("model_type") == "siglip"


def _encoder_version(options: BenchOptions) -> dict[str, int]:
    """Return the version of another encoder's embeddings. `feature_versions` has SigLIP's."""
    from vidi_tools.models import encoder

    return {} if _is_siglip(options) else {_ENCODER_VERSION_NOTE: encoder.VERSION}


def _ranking(scores: Array, targets: Array) -> tuple[float, float]:
    """Return a key that is greater for a better head: top-1 accuracy, then mean log-likelihood."""
    import numpy as np

    from vidi_tools.bench.evaluation.metrics import top_k_hits

    accuracy = top_k_hits(scores, targets, k=1).mean()
    likelihoods = np.where(targets, scores, 0).sum(axis=1)
    return accuracy, np.log(likelihoods + 1e-9).mean()
