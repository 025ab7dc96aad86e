"""The base class of satellite baselines that choose a setting by cross-validation.

Baselines import this module, so it imports numpy and scikit-learn only inside functions.
"""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence

from vidi_tools import jobs
from vidi_tools.bench.arrays import Array
from vidi_tools.bench.data.examples import SequenceExample
from vidi_tools.bench.interface import Notes, SequenceBaseline

# From features (sequences, dimensions) to whether each sequence is flooded.
type Predictor = Callable[[Array], Array]
# From training features and whether each sequence is flooded, to a fitted predictor.
type FitFunction = Callable[[Array, Array], Predictor]

_MAX_FOLDS = 5


class GridSearchBaseline(SequenceBaseline):
    """A classifier on one feature vector per sequence, whose setting has the best F1 over folds."""

    @staticmethod
    @abstractmethod
    def extract_features(sequence: SequenceExample) -> Array:
        """Return a sequence's feature vector. It is static, so that it can be sent to Ray."""

    @abstractmethod
    def candidates(self) -> Mapping[str, FitFunction]:
        """Return the settings to choose from, by name. The first is used if nothing can decide."""

    def fit(self, train: Sequence[SequenceExample], val: Sequence[SequenceExample]) -> Notes:
        import numpy as np

        features = self._features(train)
        is_flooded = np.array([sequence.is_flooded for sequence in train])
        groups = _fold_groups(train)
        candidates = self.candidates()
        setting = next(iter(candidates))
        if len(set(groups)) > 1:
            f1_of_setting = {
                name: _cross_validated_f1(fit, features, is_flooded, groups)
                for name, fit in candidates.items()
            }
            setting = max(f1_of_setting, key=lambda name: f1_of_setting[name])
        self._predict = candidates[setting](features, is_flooded)
        return {"setting": setting}

    def scores(self, examples: Sequence[SequenceExample]) -> Array:
        answers = self._predict(self._features(examples))
        return answers.astype(float).reshape(-1, 1)

    def _features(self, sequences: Sequence[SequenceExample]) -> Array:
        import numpy as np

        progress = self.context.progress
        return np.stack(jobs.map_on_engine(self.extract_features, sequences, progress, "measuring"))


def _fold_groups(sequences: Sequence[SequenceExample]) -> list[str]:
    """Return each sequence's event or, if all are of one event, its block of 2 by 2 patches."""
    from vidi_tools.records.patches import PATCH_METRES

    patches = [sequence.patch for sequence in sequences]
    events = [patch.event for patch in patches]
    if len(set(events)) > 1:
        return events
    block_metres = 2 * PATCH_METRES
    return [f"{patch.x // block_metres} {patch.y // block_metres}" for patch in patches]


def _cross_validated_f1(
    fit: FitFunction, features: Array, is_flooded: Array, groups: Sequence[str]
) -> float:
    """Return the F1 of answers that are each given without training on the sequence's group."""
    import numpy as np
    from sklearn.model_selection import GroupKFold

    from vidi_tools.bench.evaluation.metrics import f1_score

    folds = GroupKFold(n_splits=min(len(set(groups)), _MAX_FOLDS))
    answers = np.zeros_like(is_flooded)
    for train_rows, held_out_rows in folds.split(is_flooded, groups=groups):
        if is_flooded[train_rows].any():  # With no flood to learn from, the answers stay no.
            predict = fit(features[train_rows], is_flooded[train_rows])
            answers[held_out_rows] = predict(features[held_out_rows])
    return f1_score(is_flooded, answers)
