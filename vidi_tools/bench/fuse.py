"""Fuse finished runs, with weights that are learnt on validation alone."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from vidi_tools.bench.data import Example, retimed
from vidi_tools.bench.learner import Learner
from vidi_tools.bench.metrics import Array
from vidi_tools.bench.options import FLOOD_LEVEL, FUSE
from vidi_tools.bench.results import BenchResult, as_predictions, conclude
from vidi_tools.bench.runs import Run
from vidi_tools.bench.tasks import data_for
from vidi_tools.bench.trained import Trained
from vidi_tools.corpus import Corpus
from vidi_tools.errors import UsageError
from vidi_tools.jobs import Progress


class Blend(Learner):
    """A fused run, for new clips. It needs the runs that it was made of."""

    def fit(self, train: Sequence[Example], val: Sequence[Example]) -> dict[str, Any]:
        raise UsageError("a fusion is made of finished runs: `vidi bench fuse RUN RUN`.")

    def load(self, notes: dict[str, Any]) -> None:
        root, device, progress = (
            self.setting.caches,
            self.setting.options.device,
            self.setting.progress,
        )
        self.members = {
            Trained(root, name, device, progress): w for name, w in notes["runs"].items()
        }

    def scores(self, examples: Sequence[Example]) -> Array:
        return self._blend(examples, in_the_wild=False)

    def scores_in_the_wild(self, examples: Sequence[Example]) -> Array:
        return self._blend(examples, in_the_wild=True)

    def _blend(self, examples: Sequence[Example], in_the_wild: bool) -> Array:
        classes = self.setting.classes
        scores = [m.scores(examples, in_the_wild)[:, m.columns(classes)] for m in self.members]
        return np.tensordot(list(self.members.values()), np.stack(scores), 1)


def fuse_runs(corpus: Corpus, names: Sequence[Path | str]) -> BenchResult:
    """On the validation and test clips that all the runs have."""
    models = {
        model.run.folder.name: model for model in (Trained(corpus.root, name) for name in names)
    }
    from vidi_tools.bench.machines import swarm_weights

    records = [model.record for model in models.values()]
    if len(models) < 2 or len({frozenset(model.classes) for model in models.values()}) > 1:
        raise UsageError("give two or more runs with the same classes.")
    first = next(iter(models.values()))
    if first.options.model == FLOOD_LEVEL or not all(record["clips"]["val"] for record in records):
        raise UsageError("each run needs validation clips, and a task other than flood-level.")
    data = data_for(corpus, first.options, Progress())
    for model in models.values():
        model.refuse_seen(data)
    parts, scores = dict(data.parts), dict[str, list[Array]]()
    for part in "val", "test":
        parts[part], scores[part] = _shared(data.parts[part], list(models.values()), part)
    truth = as_predictions(parts["val"], first.classes, scores["val"][0]).truth
    weights = dict(zip(models, swarm_weights(scores["val"], truth).tolist(), strict=True))

    options = replace(first.options, model=FUSE, weights=None, zero_shot=False)
    seen = {
        part: sorted({i for r in records for i in r["clips"][part]}) for part in ("train", "val")
    }
    record = {
        "options": vars(options),
        "classes": first.classes,
        "clips": seen | {"test": [example.id for example in parts["test"]]},
        "retimed": retimed(parts["val"] + parts["test"]),
        "videos": sorted({video for each in records for video in each["videos"]}),
    }
    run = Run.of(corpus.root, FUSE, (record, weights))
    run.write("run", record)
    run.write("notes", {"runs": weights})
    for part, each in scores.items():
        fused = np.tensordot(list(weights.values()), np.stack(each), 1)
        run.save_predictions(part, as_predictions(parts[part], first.classes, fused))
    titles = [f"{name}, weight {weight:.2f}" for name, weight in weights.items()]
    alone = {part: dict(zip(titles, each, strict=True)) for part, each in scores.items()}
    return conclude(run, options, replace(data, parts=parts), run.validation(), alone)


def _shared(
    examples: Sequence[Example], models: Sequence[Trained], part: str
) -> tuple[list[Example], list[Array]]:
    """The clips that every run scored as they are now, and those scores in the first's order."""
    stored = [model.stored(part) for model in models]
    keys = set.intersection(*({*each.ids} for each in stored))
    if not (kept := [example for example in examples if example.key in keys]):
        raise UsageError(
            f"no {part} clip on disk was scored by all of the runs. Run `vidi fetch`, or run them "
            "on one split."
        )
    return kept, [
        each.only([example.key for example in kept]).scores[:, model.columns(models[0].classes)]
        for model, each in zip(models, stored, strict=True)
    ]
