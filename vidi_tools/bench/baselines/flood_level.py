"""UTAOS's answer to whether a picture shows someone standing in water above the knee.

A classifier first decides whether the picture shows a flood. If it does, a pose model looks for an
upright person whose knees are hidden. Only the first step learns.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from vidi_tools import models
from vidi_tools.bench.arrays import Array
from vidi_tools.bench.baselines.probe import Probe
from vidi_tools.bench.data.examples import ClipData, Example
from vidi_tools.bench.interface import ClipBaseline, Notes, RunContext, Settings
from vidi_tools.bench.options import BenchOptions
from vidi_tools.errors import UsageError, VidiError
from vidi_tools.jobs import Progress
from vidi_tools.records.taxonomy import NEGATIVE

if TYPE_CHECKING:
    from vidi_tools.corpus import Corpus

_FLOOD_THRESHOLD = 0.5
_POSE_PICTURE_PIXELS = 512  # on the shorter side


class FloodLevel(ClipBaseline):
    """A probe that finds floods, followed by a rule on poses."""

    name = "flood-level"
    summary = "Is someone standing in water above the knee?"
    version = 2
    options = ()
    default_weights = (models.SIGLIP, "hustvl/yolos-small", "usyd-community/vitpose-base-simple")
    default_frames = 1
    has_own_target = True

    @classmethod
    def load_data(cls, corpus: Corpus, options: BenchOptions, progress: Progress) -> ClipData:
        """Return a binary task, whose positives have a box with water above the knee."""
        from vidi_tools.bench.data.tasks import as_binary_task
        from vidi_tools.records.boxes import ABOVE_KNEE, Box

        data = super().load_data(corpus, replace(options, target=None), progress)
        boxes = corpus.rows(Box)
        if not boxes:
            raise VidiError("no image has a box with a depth. Import a VIA project first.")
        positive_ids = {box.id for box in boxes if box.is_above_knee}
        return as_binary_task(data, ABOVE_KNEE, lambda example: example.id in positive_ids)

    @classmethod
    def check_options(cls, options: BenchOptions) -> None:
        if options.weights and len(cls.weight_names(options)) != len(cls.default_weights):
            raise UsageError(
                "--weights takes a SigLIP, a detector and a ViTPose, with commas between."
            )

    @classmethod
    def training_settings(cls, options: BenchOptions, data: ClipData) -> Settings:
        siglip, *_ = cls.weight_names(options)
        return {
            **Probe.training_settings(replace(options, weights=siglip), data),
            "probe_version": Probe.version,
            "flood_threshold": _FLOOD_THRESHOLD,
        }

    @classmethod
    def feature_versions(cls) -> dict[str, int]:
        return Probe.feature_versions()

    @classmethod
    def other_inputs(cls, corpus: Corpus, classes: Sequence[str]) -> list[object]:
        from vidi_tools.records.patches import FLOODED

        return Probe.other_inputs(corpus, [corpus.taxonomy.resolve(FLOODED), NEGATIVE])

    def __init__(self, context: RunContext) -> None:
        from vidi_tools.models.pose import PoseEstimator
        from vidi_tools.records.patches import FLOODED

        super().__init__(context)
        siglip, detector, pose = self.weight_names(context.options)
        self._flood_label = context.taxonomy.resolve(FLOODED)
        probe_options = replace(context.options, weights=siglip)
        probe_classes = [self._flood_label, NEGATIVE]
        self._flood_probe = Probe(replace(context, options=probe_options, classes=probe_classes))
        self._estimate_poses = PoseEstimator(detector, pose, context.options.device)

    def fit(self, train: Sequence[Example], val: Sequence[Example]) -> Notes:
        return self._flood_probe.fit(self._label_floods(train), self._label_floods(val))

    def load(self, notes: Notes) -> None:
        self._flood_probe.load(notes)

    def scores(self, examples: Sequence[Example]) -> Array:
        import numpy as np

        scores = self._flood_probe.scores(examples)[:, 0]
        for row, example in enumerate(examples):
            if scores[row] >= _FLOOD_THRESHOLD and not self._shows_hidden_knees(example):
                scores[row] /= 2  # The answer becomes no, and floods keep their order.
        return np.column_stack([scores, 1 - scores])

    def _label_floods(self, examples: Sequence[Example]) -> list[Example]:
        """Return the examples labelled by whether they show a flood, of any depth."""
        label = self._flood_label
        return [each.with_binary_label(label, label in each.original_labels) for each in examples]

    def _shows_hidden_knees(self, example: Example) -> bool:
        """Return whether anyone in the example's middle frame has hidden knees."""
        from vidi_tools.bench.features.knees import has_hidden_knees
        from vidi_tools.media.frames import sample_frames

        _, [picture] = sample_frames(example.path, lambda _: 1, _POSE_PICTURE_PIXELS)
        height = picture.shape[0]
        return any(has_hidden_knees(joints, height) for joints in self._estimate_poses(picture))
