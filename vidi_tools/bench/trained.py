"""The model of a finished run, for scoring again and for new files."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from vidi_tools import extras
from vidi_tools.bench.data import Data, Example
from vidi_tools.bench.learner import Learner, Setting, learner_for
from vidi_tools.bench.metrics import Array, Predictions, merge_columns, thresholds, todays
from vidi_tools.bench.options import MODELS, BenchOptions
from vidi_tools.bench.runs import Run
from vidi_tools.corpus import Corpus
from vidi_tools.corpus.store import layout
from vidi_tools.errors import UsageError, VidiError
from vidi_tools.jobs import Progress
from vidi_tools.sources.local import content_hash


class Trained:
    """Its `classes` go by today's names. The network is loaded on first use."""

    def __init__(
        self,
        root: Path,
        name: Path | str,
        device: str | None = None,
        progress: Progress | None = None,
    ) -> None:
        extras.require("models", "A trained model")
        self.run, self._taxonomy = Run.finished(root, name), layout.read_taxonomy(root)
        self.record = self.run.read("run")
        self.options = replace(BenchOptions(**self.record["options"]), device=device)
        if self.options.model not in MODELS:
            raise UsageError(
                f"{self.run.folder} is a run of {self.options.model!r}, which this vidi lacks."
            )
        self.classes = todays(self.record["classes"], self._taxonomy)
        self.target = self.classes[0] if self.options.is_binary else None
        self._setting = Setting(
            self.options,
            self.record["classes"],
            self._taxonomy,
            root,
            self.run.folder,
            progress or Progress(),
        )

    @cached_property
    def learner(self) -> Learner:
        """The model itself, whose classes are those that it was trained on."""
        if not MODELS[self.options.model].is_tuned:  # A tuned one keeps all of its weights.
            self._refuse_other_weights()
        learner = learner_for(self._setting)
        learner.load(self.run.read("notes"))
        return learner

    def _refuse_other_weights(self) -> None:
        from vidi_tools.models.hub import find_weights

        now = ",".join(find_weights(name).revision for name in self.options.all_weights)
        if now != self.record.get("weights_revision", ""):
            raise VidiError(
                f"{self.options.weights} has changed since {self.run.folder.name} was made with "
                "it. Train again."
            )

    def scores(self, examples: Sequence[Example], in_the_wild: bool = False) -> Array:
        """For each clip and each of `classes`."""
        score = self.learner.scores_in_the_wild if in_the_wild else self.learner.scores
        return merge_columns(score(examples), self.record["classes"], self._taxonomy)

    def columns(self, classes: Sequence[str]) -> list[int]:
        """Where some classes, by any of their names, stand in `classes`."""
        return [self.classes.index(self._taxonomy.current(name)) for name in classes]

    def stored(self, part: str) -> Predictions:
        """Its scores on `val` or `test`, by media key: a clip keeps its id when it is retimed."""
        stored, keys = self.run.predictions(part).under(self._taxonomy), self.record["retimed"]
        return replace(stored, ids=[keys.get(each, each) for each in stored.ids])

    def validation(self) -> Predictions | None:
        """Its stored scores on validation, if it had any."""
        return self.stored("val") if self.record["clips"]["val"] else None

    def thresholds(self) -> list[float]:
        """For each of `classes`, the best on validation, or else half of a sure score."""
        sure = self.run.read("notes").get("sure", [1] * len(self.record["classes"]))
        halves = merge_columns(np.array([sure]) / 2, self.record["classes"], self._taxonomy)[0]
        learnt = thresholds(self.validation())
        return [learnt.get(name, half) for name, half in zip(self.classes, halves, strict=True)]

    def refuse_seen(self, data: Data) -> None:
        """A test clip must be new to the run, and so must its group unless the split is by clip."""
        ids = {*self.record["clips"]["train"], *self.record["clips"]["val"]}
        groups = {data.groups.get(video) for video in self.record["videos"] if not data.leak}
        is_seen = any(e.id in ids or e.group in groups for e in data.parts["test"])
        if is_seen and not self.options.zero_shot:
            raise VidiError(
                f"{self.run.folder.name} has seen some of today's test videos, or copies of "
                "them. Train again."
            )


def predict(
    corpus: Corpus,
    name: Path | str,
    files: Sequence[Path | str],
    device: str | None = None,
    progress: Progress | None = None,
) -> list[dict[str, float]]:
    """For each video or image, the score of each of a run's classes, the best first."""
    model = Trained(corpus.root, name, device, progress)
    examples = [
        Example(str(path), f"file-{content_hash(path)}", path.resolve())
        for path in map(Path, files)
    ]
    rows = (zip(model.classes, scores, strict=True) for scores in model.scores(examples).tolist())
    return [dict(sorted(row, key=lambda entry: -entry[1])) for row in rows]
