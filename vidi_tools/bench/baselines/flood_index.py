"""Call a satellite sequence flooded if enough water appears where it is usually dry."""

from functools import partial

from vidi_tools.bench.arrays import Array
from vidi_tools.bench.data.examples import SequenceExample
from vidi_tools.bench.training.grid_search import FitFunction, GridSearchBaseline, Predictor


class FloodIndex(GridSearchBaseline):
    """A threshold on the share of new water. Cross-validation chooses which MNDWI counts as wet."""

    name = "flood-index"
    summary = "Water that appears where a sequence is usually dry."
    version = 2

    @staticmethod
    def extract_features(sequence: SequenceExample) -> Array:
        from vidi_tools.bench.features.water import new_water_shares

        return new_water_shares(sequence.scenes, sequence.patch.day)

    def candidates(self) -> dict[str, FitFunction]:
        from vidi_tools.bench.features.water import WATER_THRESHOLDS

        return {
            f"MNDWI over {threshold}": partial(_fit_share_threshold, column=column)
            for column, threshold in enumerate(WATER_THRESHOLDS)
        }


def _fit_share_threshold(features: Array, is_flooded: Array, column: int) -> Predictor:
    """Return a predictor that compares one feature with the threshold that has the best F1."""
    from vidi_tools.bench.evaluation.thresholds import best_f1_threshold

    threshold = best_f1_threshold(is_flooded, features[:, column])
    return lambda new_features: new_features[:, column] >= threshold
