"""Test whether two runs differ in top-1 accuracy."""

from dataclasses import dataclass, replace
from pathlib import Path

from vidi_tools.bench.evaluation.metrics import top_k_hits
from vidi_tools.bench.evaluation.significance import (
    Interval,
    bootstrap_interval,
    percent,
    permutation_p_value,
)
from vidi_tools.bench.runs.footage import differing_keys
from vidi_tools.bench.runs.trained import TrainedRun, unverified_names
from vidi_tools.corpus import Corpus
from vidi_tools.errors import UsageError, VidiError

_SIGNIFICANCE_LEVEL = 0.05


@dataclass(frozen=True)
class Comparison:
    """The top-1 accuracy of two runs, in percent, on the test clips that both scored."""

    clips: int
    a: float
    b: float
    difference: float  # `b` minus `a`
    interval: Interval  # the 95% interval of the difference
    p: float  # the two-sided p-value of the difference
    replaced_clips: int = 0  # those left out, since the runs scored different files of them
    unverified_runs: tuple[str, ...] = ()  # those that did not record their files' content

    @property
    def is_significant(self) -> bool:
        """Whether the difference is unlikely to be chance, at the 5% level."""
        return self.p <= _SIGNIFICANCE_LEVEL


def compare_runs(corpus: Corpus, a: Path | str, b: Path | str) -> Comparison:
    """Compare the stored test predictions of two runs, against the labels that run `a` had.

    A clip counts only if both runs scored the same span of it, in a file with the same content.
    """
    run_a = TrainedRun(corpus.root, a, needs_model=False)
    run_b = TrainedRun(corpus.root, b, needs_model=False)
    if run_a.target != run_b.target:
        raise UsageError("the two runs answer different questions. Give runs with one --target.")
    test_a = run_a.stored_predictions("test")
    test_b = run_b.stored_predictions("test")
    replaced = differing_keys(
        run_a.scored_contents(corpus, "test"), run_b.scored_contents(corpus, "test")
    )
    shared_ids = sorted((set(test_a.ids) & set(test_b.ids)) - replaced)
    if not shared_ids:
        raise VidiError(
            "the two runs have no test clip in common, with the same file. Run both on one split."
        )

    test_a = test_a.select(shared_ids)
    test_b = replace(test_b.select(shared_ids), labels=test_a.labels)
    hits_a = top_k_hits(test_a.scores, test_a.targets, k=1).astype(int)
    hits_b = top_k_hits(test_b.scores, test_b.targets, k=1).astype(int)
    differences = hits_b - hits_a
    return Comparison(
        clips=len(shared_ids),
        a=percent(hits_a.mean()),
        b=percent(hits_b.mean()),
        difference=percent(differences.mean()),
        interval=bootstrap_interval(differences, test_a.groups, bounds=(-1, 1)),
        p=permutation_p_value(differences, test_a.groups),
        replaced_clips=len(replaced),
        unverified_runs=unverified_names([run_a, run_b]),
    )
