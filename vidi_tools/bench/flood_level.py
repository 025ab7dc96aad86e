"""Is someone standing in water above the knee? A flood classifier, then a rule on poses."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from vidi_tools.bench.data import Example, as_target
from vidi_tools.bench.learner import Learner, Setting
from vidi_tools.bench.metrics import Array
from vidi_tools.bench.probe import Probe
from vidi_tools.media.frames import sample_frames
from vidi_tools.models.pose import PoseEstimator
from vidi_tools.records.patches import FLOODED
from vidi_tools.records.taxonomy import NEGATIVE

_SHOULDERS, _HIPS, _LEGS = [5, 6], [11, 12], [13, 14, 15, 16]
_SEEN = 0.3


def has_hidden_knees(joints: Array, height: int) -> bool:
    """Whether a person is upright and shows no knee, though the picture has room for one."""
    shoulders, hips = (joints[pair][joints[pair, 2] > _SEEN, :2] for pair in (_SHOULDERS, _HIPS))
    if not len(shoulders) or (joints[_LEGS, 2] > _SEEN).any():
        return False
    neck = shoulders.mean(0)
    # In water to the chest, the trunk is guessed from the shoulders' width.
    across, trunk = hips.mean(0) - neck if len(hips) else (0, 1.5 * np.ptp(shoulders[:, 0]))
    return bool(trunk > abs(across) and neck[1] + 1.8 * trunk < height)


class FloodLevel(Learner):
    """Only the first step learns."""

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        siglip, detector, pose = setting.options.all_weights
        options = replace(setting.options, weights=siglip)
        self.label = setting.taxonomy.resolve(FLOODED)
        self.flood = Probe(replace(setting, options=options, classes=[self.label, NEGATIVE]))
        self.poses = PoseEstimator(detector, pose, options.device)

    def fit(self, train: Sequence[Example], val: Sequence[Example]) -> dict[str, Any]:
        return self.flood.fit(
            *(
                [as_target(e, self.label, self.label in e.shows) for e in part]
                for part in (train, val)
            )
        )

    def load(self, notes: dict[str, Any]) -> None:
        self.flood.load(notes)

    def scores(self, examples: Sequence[Example]) -> Array:
        scores = self.flood.scores(examples)[:, 0]
        for number, example in enumerate(examples):
            if scores[number] >= 0.5:
                picture = sample_frames(example.path, lambda _: 1, 512)[1][0]
                if not any(
                    has_hidden_knees(joints, len(picture)) for joints in self.poses(picture)
                ):
                    scores[number] /= 2
        return np.column_stack([scores, 1 - scores])
