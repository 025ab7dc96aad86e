"""Find the test clips that a run got wrong."""

from pathlib import Path

import numpy as np

from vidi_tools.bench.evaluation.metrics import rank_classes
from vidi_tools.bench.runs.predictions import Predictions
from vidi_tools.bench.runs.trained import TrainedRun
from vidi_tools.corpus import Corpus
from vidi_tools.records.mistakes import Mistake


def find_mistakes(predictions: Predictions) -> list[Mistake]:
    """Return the clips whose best-scored class is not a label of theirs, the most confident first.

    A clip with no prediction is left out.
    """
    targets = predictions.targets
    best_columns = rank_classes(predictions.scores, targets)[:, 0]
    mistakes = []
    for row, column in enumerate(best_columns.tolist()):
        score = float(predictions.scores[row, column])
        if not targets[row, column] and not np.isnan(score):
            predicted = predictions.classes[column]
            mistakes.append(
                Mistake(predictions.ids[row], predictions.labels[row], predicted, score)
            )
    return sorted(mistakes, key=lambda mistake: mistake.score, reverse=True)


def run_mistakes(corpus: Corpus, name: Path | str) -> list[Mistake]:
    """Return a finished run's mistakes on its test clips, the most confident first.

    A clip that has been retimed since, or whose file has been replaced, is left out.
    """
    trained = TrainedRun(corpus.root, name, needs_model=False)
    return find_mistakes(trained.current_predictions(corpus, "test"))
