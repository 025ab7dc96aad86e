"""Train a baseline on the satellite sequences of a split, test it, and store the result.

These baselines take seconds to fit, so their runs hold no model: only test.csv and result.json.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

from vidi_tools import extras, jobs
from vidi_tools.bench import registry
from vidi_tools.bench.arrays import Array
from vidi_tools.bench.data.examples import SequenceExample
from vidi_tools.bench.data.sequences import load_sequences
from vidi_tools.bench.evaluation.metrics import f1_score
from vidi_tools.bench.evaluation.thresholds import DEFAULT_THRESHOLD
from vidi_tools.bench.interface import RunContext, SequenceBaseline
from vidi_tools.bench.options import BenchOptions
from vidi_tools.bench.runs.folder import Run
from vidi_tools.bench.runs.predictions import Predictions
from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.content import content_key
from vidi_tools.corpus.splits.identity import identify_test_set
from vidi_tools.errors import UsageError, VidiError
from vidi_tools.jobs import Progress
from vidi_tools.records.patches import FLOODED


@dataclass(frozen=True)
class FloodResult:
    """How well a baseline finds the flooded test sequences."""

    model: str  # the baseline's name
    f1: float  # of the class `flooded`, from 0 to 100
    always_flooded: float  # the F1 of calling every sequence flooded
    setting: str  # the hyperparameters that cross-validation chose
    test_sequences: int
    sequences: tuple[int, int]  # the number on disk, and the number in the split
    by_blocks: bool  # whether all are of one event, so that the score says little of another
    run: str  # the run's folder
    test_id: str  # a checksum of the ids and labels of the sequences that were tested


def bench_floods(
    corpus: Corpus, model: str, split: str = "default", fold: int | None = None, seed: int = 0
) -> FloodResult:
    """Train the satellite baseline named `model` on a split, and return its test result.

    All sequences outside the test are for training: baselines tune themselves on folds of those.
    """
    baseline = _find_baseline(model)
    for extra in baseline.required_extras:
        extras.require(extra, f"`vidi bench {model}`")
    in_split = load_sequences(corpus, split, fold)
    if not in_split:
        raise UsageError(f"the split {split!r} has no sequence. Fetch some, and run `vidi split`.")
    on_disk = [sequence for sequence in in_split if sequence.scenes]
    train = [sequence for sequence in on_disk if sequence.part != "test"]
    test = [sequence for sequence in on_disk if sequence.part == "test"]
    if not test or len({sequence.is_flooded for sequence in train}) < 2:
        raise VidiError(
            "this needs test sequences, and training ones of both labels. Fetch more events."
        )

    contents = jobs.map_on_engine(_describe_inputs, on_disk, Progress(), "hashing")
    run = Run.for_inputs(corpus.root, model, (baseline.version, seed, contents))
    context = RunContext(
        options=BenchOptions(model, split=split, fold=fold, seed=seed),
        classes=[FLOODED],
        taxonomy=corpus.taxonomy,
        corpus_root=corpus.root,
        folder=run.folder,
        progress=Progress(),
    )
    classifier = baseline(context)
    notes = classifier.fit(train, val=[])
    scores = classifier.scores(test)
    run.save_predictions("test", _as_predictions(test, scores))

    is_flooded = np.array([sequence.is_flooded for sequence in test])
    result = FloodResult(
        model=model,
        f1=f1_score(is_flooded, scores[:, 0] >= DEFAULT_THRESHOLD),
        always_flooded=f1_score(is_flooded, np.ones_like(is_flooded)),
        setting=notes.get("setting", ""),
        test_sequences=len(test),
        sequences=(len(on_disk), len(in_split)),
        by_blocks=len({sequence.patch.event for sequence in in_split}) == 1,
        run=str(run.folder),
        test_id=identify_test_set((each.patch.id, each.patch.labels) for each in test),
    )
    run.write_json("result", asdict(result))
    return result


def _find_baseline(name: str) -> type[SequenceBaseline]:
    baselines = registry.sequence_baselines()
    if name not in baselines:
        raise UsageError(f"there is no model {name!r}. Use {registry.join_names(list(baselines))}.")
    return baselines[name]


def _describe_inputs(sequence: SequenceExample) -> str:
    """Return all that a baseline can learn from a sequence, with each scene as its content key."""
    patch = sequence.patch
    scenes = [
        (content_key(scene.path), scene.time.isoformat(), scene.cloud, scene.black)
        for scene in sequence.scenes
    ]
    place = (patch.event, patch.day, patch.x, patch.y)
    return repr((patch.id, patch.labels, sequence.part, place, scenes))


def _as_predictions(sequences: Sequence[SequenceExample], scores: Array) -> Predictions:
    """Return the scores in the form of clips' predictions, with each event as a group."""
    patches = [sequence.patch for sequence in sequences]
    return Predictions(
        ids=[patch.id for patch in patches],
        labels=[patch.labels for patch in patches],
        groups=[patch.event for patch in patches],
        langs=[""] * len(patches),
        classes=[FLOODED],
        scores=scores,
    )
