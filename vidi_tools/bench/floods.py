"""Two baselines on satellite sequences, tuned on folds of the training part and scored by F1."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GroupKFold

from vidi_tools import jobs
from vidi_tools.bench import flood_features
from vidi_tools.bench.data import with_fold
from vidi_tools.bench.metrics import Array, Predictions, best_threshold, f1
from vidi_tools.bench.runs import Run
from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.scenes import scenes_of
from vidi_tools.corpus.splits.sequences import placed_patches
from vidi_tools.errors import UsageError, VidiError
from vidi_tools.records.patches import FLOODED, PATCH_METRES, Patch

type Classify = Callable[
    [Array, Array, Array], Array
]  # training features, their truth, new features


@dataclass(frozen=True)
class FloodResult:
    """F1 of `flooded`, from 0 to 100."""

    model: str
    f1: float
    always_flooded: float  # the F1 of that answer
    setting: str  # the one that the folds chose
    test_sequences: int
    sequences: tuple[int, int]  # on disk, of those in the split
    by_blocks: bool  # one event, so the score says little of another
    run: str


def bench_floods(
    corpus: Corpus, model: str, split: str = "default", fold: int | None = None, seed: int = 0
) -> FloodResult:
    """Run `flood-texture` or `flood-index`."""
    measure, settings = _method(model, seed)
    if not (parts := with_fold(placed_patches(corpus, split), fold)):
        raise UsageError(f"the split {split!r} has no sequence. Fetch some, and run `vidi split`.")
    placed = [patch for patch in corpus.rows(Patch) if patch.id in parts]
    scenes = {patch.id: scenes_of(corpus.root, patch) for patch in placed}
    patches = [patch for patch in placed if scenes[patch.id]]
    truth = np.array([FLOODED in patch.labels for patch in patches])
    test = np.array([parts[patch.id] == "test" for patch in patches], bool)
    if not test.any() or len(set(truth[~test])) < 2:
        raise VidiError(
            "this needs test sequences, and training ones of both labels. Fetch more events."
        )
    sequences = [(scenes[patch.id], patch.day) for patch in patches]
    features = np.stack(
        jobs.map_on_engine(lambda each: measure(*each), sequences, jobs.Progress(), "measuring")
    )
    train = [patch for patch, is_test in zip(patches, test, strict=True) if not is_test]
    chosen = _tune(settings, features[~test], truth[~test], train)
    answers = settings[chosen](features[~test], truth[~test], features[test])

    tested = [patch for patch in patches if parts[patch.id] == "test"]
    run = Run.of(corpus.root, model, (seed, [(p.id, p.labels, parts[p.id]) for p in patches]))
    ids, labels, events = ([getattr(p, name) for p in tested] for name in ("id", "labels", "event"))
    run.save_predictions(
        "test", Predictions(ids, labels, events, [""] * len(ids), [FLOODED], answers[:, None] * 1.0)
    )
    result = FloodResult(
        model=model,
        f1=f1(truth[test], answers),
        always_flooded=f1(truth[test], np.ones_like(answers)),
        setting=chosen,
        test_sequences=len(tested),
        sequences=(len(patches), len(placed)),
        by_blocks=len({patch.event for patch in placed}) == 1,
        run=str(run.folder),
    )
    run.write("result", asdict(result))
    return result


def _method(model: str, seed: int) -> tuple[Any, dict[str, Classify]]:
    if model == "flood-index":
        levels = enumerate(flood_features.WATER_LEVELS)
        return flood_features.new_water, {
            f"MNDWI over {level}": partial(_by_threshold, n) for n, level in levels
        }
    if model == "flood-texture":
        return flood_features.texture_change, {
            f"depth {n}": partial(_by_trees, n, seed) for n in (4, 2, 12)
        }
    raise UsageError(f"there is no model {model!r}. Use flood-index or flood-texture.")


def _by_threshold(column: int, features: Array, truth: Array, new: Array) -> Array:
    return np.asarray(new[:, column] >= best_threshold(truth, features[:, column]))


def _by_trees(depth: int, seed: int, features: Array, truth: Array, new: Array) -> Array:
    trees = RandomForestClassifier(200, max_depth=depth, random_state=seed)
    return np.asarray(trees.fit(features, truth).predict(new))


def _tune(
    settings: dict[str, Classify], features: Array, truth: Array, patches: Sequence[Patch]
) -> str:
    """Folds are by event; or, of one event, by blocks of four patches."""
    groups = [patch.event for patch in patches]
    if len(set(groups)) == 1:
        groups = [
            f"{patch.x // (2 * PATCH_METRES)} {patch.y // (2 * PATCH_METRES)}" for patch in patches
        ]
    if len(set(groups)) == 1:
        return next(iter(settings))
    folds = list(GroupKFold(min(len(set(groups)), 5)).split(truth, groups=groups))

    def merit(name: str) -> float:
        answers = np.zeros_like(truth)
        for known, held_out in folds:
            if truth[known].any():
                answers[held_out] = settings[name](
                    features[known], truth[known], features[held_out]
                )
        return f1(truth, answers)

    return max(settings, key=merit)
