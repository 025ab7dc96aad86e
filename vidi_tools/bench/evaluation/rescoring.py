"""Score a finished run again, after its corpus has changed."""

from dataclasses import replace
from pathlib import Path

from vidi_tools.bench.evaluation.results import BenchResult, finish_run
from vidi_tools.bench.runs.predictions import Predictions
from vidi_tools.bench.runs.trained import TrainedRun
from vidi_tools.corpus import Corpus
from vidi_tools.jobs import Progress


def evaluate_run(
    corpus: Corpus, name: Path | str, device: str | None = None, progress: Progress | None = None
) -> BenchResult:
    """Score a finished run on its split's test clips and labels as they are now.

    `name` is the run's folder, or its name in runs/. The result goes into the run's subfolder
    eval/. Raises VidiError if the run has seen any of those clips, or a copy of one.
    """
    trained = TrainedRun(corpus.root, name, device, progress)
    data = trained.baseline.load_data(corpus, trained.options, progress or Progress())
    trained.require_unseen_test(data)

    test = data.parts["test"]
    output = trained.run.rescored
    predictions = Predictions.for_examples(test, trained.classes, trained.scores(test))
    output.save_predictions("test", predictions)

    # Training clips that were added or replaced later do not count as used.
    train = trained.used_in_training(data.parts["train"])
    return finish_run(
        corpus,
        output,
        trained.options,
        replace(data, parts=data.parts | {"train": train}),
        validation=trained.validation_predictions(corpus),
        variant_scores={},
    )
