"""Recipes that give each of several channels its SVMs, and fuse their scores."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from vidi_tools.bench import descriptors
from vidi_tools.bench.channels import Channel, Fisher, Stills
from vidi_tools.bench.data import Example
from vidi_tools.bench.learner import WEIGHTS_FILE, Learner, Setting
from vidi_tools.bench.machines import (
    MOST_CLIPS,
    fit_machine,
    load_states,
    machine_scores,
    save_states,
    swarm_weights,
)
from vidi_tools.bench.metrics import Array
from vidi_tools.models.features import FeatureExtractor

LEARNT, EQUAL, EARLY = "fused, learnt weights", "fused, equal weights", "fused early"


class Fused(Learner):
    """Its headline is the fusion with weights that are learnt on validation."""

    channels: dict[str, Channel]
    most_clips, resamples, fuses_early = MOST_CLIPS, 1, False

    def fit(self, train: Sequence[Example], val: Sequence[Example]) -> dict[str, Any]:
        seed = self.setting.options.seed
        self.states = {
            f"{name} codebook": channel.learn(train) for name, channel in self.channels.items()
        }
        truth = self.truth(train)
        for name, features in self._features(train).items():
            kernel = self.channels[name].kernel if name in self.channels else "linear"
            self.states[name] = fit_machine(features, truth, kernel, "svm", self.resamples, seed)
        weights = np.full(len(self.channels), 1 / len(self.channels))
        if val:
            alone = self._alone(val)
            weights = swarm_weights([alone[name] for name in self.channels], self.truth(val), seed)
        self.states[LEARNT] = {"weights": weights}
        save_states(self.states, self.setting.folder / WEIGHTS_FILE)
        return {"fusion_weights": dict(zip(self.channels, weights.tolist(), strict=True))}

    def load(self, notes: dict[str, Any]) -> None:
        self.states = load_states(self.setting.folder / WEIGHTS_FILE)

    def scores(self, examples: Sequence[Example]) -> Array:
        return self.variants(examples)[LEARNT]

    def variants(self, examples: Sequence[Example]) -> dict[str, Array]:
        alone = self._alone(examples)
        stacked = np.stack([alone[name] for name in self.channels])
        return alone | {
            EQUAL: stacked.mean(0),
            LEARNT: np.tensordot(self.states[LEARNT]["weights"], stacked, 1),
        }

    def _alone(self, examples: Sequence[Example]) -> dict[str, Array]:
        return {
            name: machine_scores(self.states[name], each)
            for name, each in self._features(examples).items()
        }

    def _features(self, examples: Sequence[Example]) -> dict[str, Array]:
        features = {
            n: c.encode(self.states.get(f"{n} codebook", {}), examples)
            for n, c in self.channels.items()
        }
        return features | ({EARLY: np.hstack(list(features.values()))} if self.fuses_early else {})


class Fusion(Fused):
    """NII-UIT's system for violent scenes: stills, motion and sound."""

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self.channels = {
            "stills": Stills(setting),
            "motion": Fisher(
                setting, descriptors.trajectories, [descriptors.HOG_HOF, descriptors.MBH], 128
            ),
            "sound": Fisher(setting, descriptors.mfcc, [slice(None)], None),
        }


class Ensemble(Fused):
    """UTAOS's system for flood pictures: the features of several pretrained networks."""

    resamples, fuses_early = 5, True

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        options = setting.options
        self.channels = {}
        for number, name in enumerate(options.all_weights, 1):
            each = FeatureExtractor(name, options.frames or 1, options.device)
            title = f"{each.name} {number}" if each.name in self.channels else each.name
            self.channels[title] = Channel(setting, f"features {each.mark}", each)
