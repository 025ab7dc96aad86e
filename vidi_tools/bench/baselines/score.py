"""Someone's own predictions. `pipelines.scoring` stores them as a run."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Never

from vidi_tools.bench.arrays import Array
from vidi_tools.bench.data.examples import ClipData, Example
from vidi_tools.bench.interface import ClipBaseline, Notes
from vidi_tools.bench.options import BenchOptions
from vidi_tools.errors import UsageError
from vidi_tools.jobs import Progress

if TYPE_CHECKING:
    from vidi_tools.corpus import Corpus


class ScoredPredictions(ClipBaseline):
    """A model of which vidi has only the scores, so that it cannot label anything new."""

    name = "score"
    summary = "Score your own model's predictions, from a CSV file."
    version = 1
    input_kind = "predictions"
    required_extras = ()

    @classmethod
    def load_data(cls, corpus: Corpus, options: BenchOptions, progress: Progress) -> ClipData:
        from vidi_tools.bench.data.tasks import load_task

        return load_task(corpus, options, progress, needs_media=False)

    def fit(self, train: Sequence[Example], val: Sequence[Example]) -> Notes:
        self._refuse()

    def load(self, notes: Notes) -> None:
        self._refuse()

    def scores(self, examples: Sequence[Example]) -> Array:
        self._refuse()

    def _refuse(self) -> Never:
        raise UsageError(
            f"{self.context.folder.name} holds predictions, and no model. Run your model "
            "yourself, and give its predictions to `vidi bench score`."
        )
