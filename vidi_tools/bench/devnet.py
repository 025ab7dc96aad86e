"""DevNet: a fine-tuned CNN that is max-pooled over key frames, with the paper's two heads."""

from collections.abc import Sequence
from typing import Any

from sklearn.preprocessing import normalize

from vidi_tools.bench import team
from vidi_tools.bench.data import Example
from vidi_tools.bench.finetune import FineTuner
from vidi_tools.bench.machines import (
    MOST_CLIPS,
    fit_machine,
    load_states,
    machine_scores,
    save_states,
)
from vidi_tools.bench.metrics import Array

_HEADS_FILE = "heads.safetensors"


class DevNet(FineTuner):
    """Its headline is the network's own logistic outputs."""

    most_clips = MOST_CLIPS

    def fit(self, train: Sequence[Example], val: Sequence[Example]) -> dict[str, Any]:
        notes, features = super().fit(train, val), self._features(train)
        truth = self.truth(train)
        heads = {
            "SVM": fit_machine(features, truth, "chi2"),
            "kernel ridge": fit_machine(features, truth, "chi2", "ridge"),
        }
        if team.leads():
            save_states(heads, self.setting.folder / _HEADS_FILE)
        team.wait()
        return notes

    def variants(self, examples: Sequence[Example]) -> dict[str, Array]:
        heads, features = load_states(self.setting.folder / _HEADS_FILE), self._features(examples)
        return {name: machine_scores(heads[name], features) for name in sorted(heads)}

    def _features(self, examples: Sequence[Example]) -> Any:
        return normalize(self.outputs(self.clips(examples, 1), features=True).numpy(), "l1")
