"""Call a satellite sequence flooded by how its texture changes from scene to scene."""

from functools import partial

from vidi_tools.bench.arrays import Array
from vidi_tools.bench.data.examples import SequenceExample
from vidi_tools.bench.training.grid_search import FitFunction, GridSearchBaseline, Predictor

_TREES = 200
_DEPTHS = (4, 2, 12)  # The first wins a tie.


class FloodTexture(GridSearchBaseline):
    """A random forest on changes of texture. Cross-validation chooses the depth of its trees."""

    name = "flood-texture"
    summary = "Random trees on how a sequence's texture changes."
    version = 1

    @staticmethod
    def extract_features(sequence: SequenceExample) -> Array:
        from vidi_tools.bench.features.texture import texture_change

        return texture_change(sequence.scenes)

    def candidates(self) -> dict[str, FitFunction]:
        return {f"depth {depth}": partial(self._fit_forest, depth=depth) for depth in _DEPTHS}

    def _fit_forest(self, features: Array, is_flooded: Array, depth: int) -> Predictor:
        from sklearn.ensemble import RandomForestClassifier

        seed = self.context.options.seed
        forest = RandomForestClassifier(n_estimators=_TREES, max_depth=depth, random_state=seed)
        predict: Predictor = forest.fit(features, is_flooded).predict
        return predict
