"""A weighted mean of the scores of finished runs. `pipelines.fusion` learns the weights."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from vidi_tools.bench.arrays import Array
from vidi_tools.bench.data.examples import Example
from vidi_tools.bench.interface import ClipBaseline, Notes
from vidi_tools.errors import UsageError

if TYPE_CHECKING:
    from vidi_tools.bench.runs.trained import TrainedRun

MEMBERS_NOTE = "runs"  # the note that maps the name of each member run to its weight


class FusedRuns(ClipBaseline):
    """A model that scores new clips with each of its member runs, which must still exist."""

    name = "fuse"
    summary = "Fuse finished runs, with weights that are learnt on validation."
    version = 1
    input_kind = "runs"

    def fit(self, train: Sequence[Example], val: Sequence[Example]) -> Notes:
        raise UsageError("a fusion is made of finished runs: `vidi bench fuse RUN RUN`.")

    def load(self, notes: Notes) -> None:
        from vidi_tools.bench.runs.trained import TrainedRun

        context = self.context
        self._weights = list(notes[MEMBERS_NOTE].values())
        self._members = [
            TrainedRun(context.corpus_root, name, context.options.device, context.progress)
            for name in notes[MEMBERS_NOTE]
        ]

    def scores(self, examples: Sequence[Example]) -> Array:
        return self._weighted_mean(lambda member: member.scores(examples))

    def open_set_scores(self, examples: Sequence[Example]) -> Array:
        return self._weighted_mean(lambda member: member.open_set_scores(examples))

    def _weighted_mean(self, score_with: Callable[[TrainedRun], Array]) -> Array:
        from vidi_tools.bench.training.score_fusion import fuse_scores

        member_scores = []
        for member in self._members:
            columns = member.column_indices(self.context.classes)
            member_scores.append(score_with(member)[:, columns])
        return fuse_scores(member_scores, self._weights)
