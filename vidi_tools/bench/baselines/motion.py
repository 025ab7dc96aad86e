"""`probe` with a sense of motion: its head also sees statistics of the clip's optical flow."""

from collections.abc import Sequence
from pathlib import Path

from vidi_tools.bench.arrays import Array
from vidi_tools.bench.baselines.probe import Probe
from vidi_tools.bench.data.examples import ClipData, Example
from vidi_tools.bench.interface import Notes, Settings
from vidi_tools.bench.options import TASK_OPTIONS, BenchOptions


class Motion(Probe):
    """One logistic regression on a clip's embedding and its flow statistics.

    Cross-validation chooses how much the statistics count. Where they do not help, this is `probe`.
    """

    name = "motion"
    summary = "Fit a small head on a frozen SigLIP 2 and on optical flow."
    version = 1
    options = TASK_OPTIONS
    is_quick = False

    @classmethod
    def training_settings(cls, options: BenchOptions, data: ClipData) -> Settings:
        from vidi_tools.bench.training.joint_head import SCALES

        return super().training_settings(options, data) | {"motion_scales": list(SCALES)}

    @classmethod
    def feature_versions(cls) -> dict[str, int]:
        from vidi_tools.bench.features import flow

        return super().feature_versions() | {"flow": flow.VERSION}

    def fit(self, train: Sequence[Example], val: Sequence[Example]) -> Notes:
        from vidi_tools.bench.training.parameter_files import save_parameters

        notes = super().fit(train, val)
        save_parameters({"motion": self._motion_term}, self._motion_file)
        return notes | {"motion_scale": self._motion_scale}

    def load(self, notes: Notes) -> None:
        from vidi_tools.bench.training.parameter_files import load_parameters

        super().load(notes)
        self._motion_term = load_parameters(self._motion_file).get("motion", {})

    def scores(self, examples: Sequence[Example]) -> Array:
        from vidi_tools.bench.training.joint_head import JointHead

        if not self._motion_term:
            return super().scores(examples)
        head = JointHead(self._head, self._motion_term)
        return head.scores(self._embed(examples), self._flow(examples))

    def open_set_scores(self, examples: Sequence[Example]) -> Array:
        # A row of `probe`'s scores adds up to the probability that the clip has any of the classes.
        has_any_class = super().open_set_scores(examples).sum(axis=1, keepdims=True)
        scores: Array = self.scores(examples) * has_any_class
        return scores

    @property
    def _motion_file(self) -> Path:
        return self.context.folder / "motion.safetensors"

    def _correct_head(self, train: Sequence[Example], val: Sequence[Example]) -> float:
        from vidi_tools.bench.training.group_folds import group_folds
        from vidi_tools.bench.training.joint_head import JointHead, LabelledClips, choose_scale
        from vidi_tools.models.head import L2_PENALTY

        examples = [*train, *val]
        clips = LabelledClips(self._embed(examples), self._flow(examples), self.targets(examples))
        self._motion_scale = choose_scale(self._head, clips, group_folds(examples))
        if not self._motion_scale:
            self._motion_term = {}
            return super()._correct_head(train, val)
        training_clips = clips.select(slice(len(train)))
        self._head, self._motion_term = JointHead.fit(
            self._head, training_clips, self._motion_scale
        )
        return L2_PENALTY

    def _flow(self, examples: Sequence[Example]) -> Array:
        """Return a vector of flow statistics for each example."""
        import numpy as np

        from vidi_tools.bench.features import flow
        from vidi_tools.bench.features.channels import Channel
        from vidi_tools.corpus.local.cache import Cache

        cache = Cache.for_method(self.context.corpus_root, "flow", flow.VERSION)
        channel = Channel(self.context, cache, flow.flow_statistics)
        return np.stack([flow.summarise(moments) for moments in channel.descriptors(examples)])
