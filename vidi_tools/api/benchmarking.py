"""Train and score baselines on a split's clips, once the new footage is compared."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from vidi_tools.api.comparing import compare_new_footage
from vidi_tools.bench.baselines.score import ScoredPredictions
from vidi_tools.bench.data.score_tables import ScoreTable, read_score_table, table_from_arrays
from vidi_tools.bench.evaluation import rescoring
from vidi_tools.bench.evaluation.results import BenchResult
from vidi_tools.bench.options import BenchOptions
from vidi_tools.bench.pipelines import clips, fusion, scoring
from vidi_tools.bench.training import distributed
from vidi_tools.corpus import Corpus
from vidi_tools.corpus.splits.settings import has_split
from vidi_tools.jobs import Progress
from vidi_tools.records.cells import one_line

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def bench(corpus: Corpus, options: BenchOptions, progress: Progress | None = None) -> BenchResult:
    """Train the baseline `options.model` on a split, and return its result on the test clips.

    The clips on disk that are new are compared first, and a split that cannot be trusted is
    refused. The same options and clips always get the same folder under runs/. Calling this again
    returns the stored result, or goes on with a run that was interrupted.
    """
    if has_split(corpus, options.split):  # A mistyped name is refused with no wait.
        _compare_in_main_process(corpus, progress)
    return clips.bench(corpus, options, progress)


def score(
    corpus: Corpus,
    scores: ArrayLike,
    ids: Sequence[str],
    classes: Sequence[str],
    *,
    name: str = "predictions",
    split: str = "default",
    fold: int | None = None,
    seed: int = 0,
    target: str | None = None,
    progress: Progress | None = None,
) -> BenchResult:
    """Score your own model's predictions on a split, and store them as a run.

    This needs no media and no extra. A test clip that is not among `ids` counts as a miss, and the
    scores of any validation clips choose the thresholds.

    Args:
        corpus: The corpus whose clips were predicted.
        scores: Probabilities or logits, with the shape (ids, classes).
        ids: The clip id of each row.
        classes: The class of each column.
        name: The model's name in `list_runs`.
        split: The split's name.
        fold: The fold to test on, if the split has folds.
        seed: The seed that the model was trained with. `list_runs` joins the seeds of one name.
        target: The class to tell from all others, in a binary task.
        progress: Gets messages on how the scores were read.
    """
    table = table_from_arrays(corpus.taxonomy, scores, ids, classes)
    options = BenchOptions(ScoredPredictions.name, split, fold, seed, target=target)
    return _score_table(corpus, table, options, name, progress)


def score_file(
    corpus: Corpus,
    path: Path | str,
    *,
    name: str | None = None,
    split: str = "default",
    fold: int | None = None,
    seed: int = 0,
    target: str | None = None,
    progress: Progress | None = None,
) -> BenchResult:
    """Score the predictions in a CSV file, as `score` does. `name` defaults to the file's.

    The columns are `id` and one for each class, or `id,label,score`, or `id,label`.
    """
    table = read_score_table(corpus.taxonomy, Path(path))
    options = BenchOptions(ScoredPredictions.name, split, fold, seed, target=target)
    return _score_table(corpus, table, options, name or Path(path).stem, progress)


def evaluate_run(
    corpus: Corpus, name: Path | str, device: str | None = None, progress: Progress | None = None
) -> BenchResult:
    """Score a finished run on its split's test clips and labels as they are now.

    `name` is the run's folder, or its name in runs/. The result goes into the run's subfolder
    eval/. Raises VidiError if the run has seen any of those clips, or a copy of one.
    """
    _compare_in_main_process(corpus, progress)
    return rescoring.evaluate_run(corpus, name, device, progress)


def fuse_runs(
    corpus: Corpus, names: Sequence[Path | str], progress: Progress | None = None
) -> BenchResult:
    """Fuse two or more finished runs, and return the result on the test clips that all have.

    Each name is a run's folder, or its name in runs/. Each member's own result is a variant.
    """
    _compare_in_main_process(corpus, progress)
    return fusion.fuse_runs(corpus, names)


def _score_table(
    corpus: Corpus, table: ScoreTable, options: BenchOptions, name: str, progress: Progress | None
) -> BenchResult:
    # Under `torchrun`, one process alone may be scoring, so this waits for no other.
    if has_split(corpus, options.split):
        compare_new_footage(corpus, progress)
    return scoring.score_predictions(corpus, table, options, one_line(name), progress or Progress())


def _compare_in_main_process(corpus: Corpus, progress: Progress | None) -> None:
    """Compare the new footage once for all the processes of a `torchrun`, which wait for it."""
    if distributed.is_main_process():
        compare_new_footage(corpus, progress)
    distributed.barrier()
