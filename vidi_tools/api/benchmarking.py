"""Train and score baselines on a split's clips, once the new footage is compared."""

from collections.abc import Sequence
from pathlib import Path

from vidi_tools.api.comparing import compare_new_footage
from vidi_tools.bench.evaluation import rescoring
from vidi_tools.bench.evaluation.results import BenchResult
from vidi_tools.bench.options import BenchOptions
from vidi_tools.bench.pipelines import clips, fusion
from vidi_tools.bench.training import distributed
from vidi_tools.corpus import Corpus
from vidi_tools.corpus.splits.settings import has_split
from vidi_tools.jobs import Progress


def bench(corpus: Corpus, options: BenchOptions, progress: Progress | None = None) -> BenchResult:
    """Train the baseline `options.model` on a split, and return its result on the test clips.

    The clips on disk that are new are compared first, and a split that cannot be trusted is
    refused. The same options and clips always get the same folder under runs/. Calling this again
    returns the stored result, or goes on with a run that was interrupted.
    """
    if has_split(corpus, options.split):  # A mistyped name is refused with no wait.
        _compare_in_main_process(corpus, progress)
    return clips.bench(corpus, options, progress)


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


def _compare_in_main_process(corpus: Corpus, progress: Progress | None) -> None:
    """Compare the new footage once for all the processes of a `torchrun`, which wait for it."""
    if distributed.is_main_process():
        compare_new_footage(corpus, progress)
    distributed.barrier()
