"""Rank the finished runs of a corpus, on each test set apart, with seeds joined."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from vidi_tools.bench import registry
from vidi_tools.bench.evaluation.metrics import evaluate
from vidi_tools.bench.evaluation.seeds import summarise_seeds
from vidi_tools.bench.evaluation.significance import Interval
from vidi_tools.bench.runs.folder import Run
from vidi_tools.corpus import Corpus
from vidi_tools.corpus.splits.identity import identify_test_set
from vidi_tools.errors import VidiError
from vidi_tools.jobs import Progress
from vidi_tools.records.patches import FLOODED

# The keys of run.json in which two seeds of one experiment may differ.
_PER_SEED_KEYS = ("versions", "predictions", "classes")
# The options that choose the task and the seed, and not the method.
_NOT_METHOD_OPTIONS = ("model", "seed", "split", "fold", "target", "device")


@dataclass(frozen=True, kw_only=True)
class ListedRun:
    """One finished run. A figure that its kind of run lacks is None."""

    run: str  # the run's folder
    model: str  # the baseline's name
    name: str  # the one given to scored predictions, or else the baseline's
    seed: int | None
    options: dict[str, Any]  # the others that set the method, such as `frames`
    test_id: str
    target: str | None  # the positive class of a binary task
    test_clips: int  # or sequences
    top1: float | None
    top1_interval: Interval | None
    top5: float | None
    map: float | None
    min_ndc: float | None
    f1: float | None
    macro_f1: float | None
    missing: int  # the test clips with no prediction
    withdrawn: int  # the clips of the test set that had been withdrawn when the run was scored
    partial: bool
    leak: float
    is_rescored: bool = False  # whether the figures are those of `vidi bench eval`


@dataclass(frozen=True)
class Experiment:
    """Runs that differ only in their seed."""

    runs: list[ListedRun]
    means: dict[str, float]  # of each headline metric
    spreads: dict[str, float]  # sample standard deviations; empty for a single run
    rank: int = 1  # Experiments with the same score share one.


@dataclass(frozen=True)
class Ranking:
    """The experiments on one test set and task, the best first."""

    test_id: str
    target: str | None  # the positive class of a binary task
    test_clips: int  # or sequences
    metric: str  # the one that ranks them: `f1` in a binary task, and otherwise `top1`
    experiments: list[Experiment]


def list_runs(corpus: Corpus, progress: Progress | None = None) -> list[Ranking]:
    """Return a ranking for each test set and task that has a finished run, the largest first.

    A run that was scored again on another test set is ranked on that one too. A run whose files
    are damaged is left out, and `progress` is told of it.
    """
    by_test: dict[tuple[str, str | None, int], dict[str, list[ListedRun]]]
    by_test = defaultdict(lambda: defaultdict(list))
    for run in Run.all_finished(corpus.root):
        try:
            results = _read_results(run)
            experiment_key = _experiment_key(run)
        except VidiError, OSError, LookupError, TypeError, ValueError:
            message = (
                f"Left out {run.folder}, whose files are damaged. Delete it, and run it again."
            )
            (progress or Progress()).say(message)
            continue
        for listed in results:
            by_test[_test_of(listed)][experiment_key].append(listed)
    rankings = [_rank(list(groups.values())) for groups in by_test.values()]
    return sorted(rankings, key=lambda ranking: ranking.test_clips, reverse=True)


def _test_of(listed: ListedRun) -> tuple[str, str | None, int]:
    """Return what two results must share to be ranked together."""
    return listed.test_id, listed.target, listed.withdrawn


def _read_results(run: Run) -> list[ListedRun]:
    """Return a run's own result, and that of scoring it again if the test was another."""
    own = _as_listed(run, run.read_json("result"))
    later_result = run.rescored.read_json("result")
    if not later_result or "test_id" not in later_result:
        return [own]
    later = replace(_as_listed(run, later_result), is_rescored=True)
    return [own] if _test_of(later) == _test_of(own) else [own, later]


def _as_listed(run: Run, result: dict[str, Any]) -> ListedRun:
    record = run.read_json("run") or {}  # A run on sequences has none.
    options = record.get("options", {})
    if _is_fusion(result["model"]):
        options = {}  # They are its first member's.
    is_on_sequences = "test_sequences" in result
    if "test_id" not in result:
        result |= _recomputed_fields(run, record.get("retimed", {}), is_on_sequences)
    return ListedRun(
        run=str(run.folder),
        model=result["model"],
        name=result.get("name") or result["model"],
        seed=options.get("seed"),
        options={key: value for key, value in options.items() if key not in _NOT_METHOD_OPTIONS},
        test_id=result["test_id"],
        target=FLOODED if is_on_sequences else result["target"],
        test_clips=result["test_sequences" if is_on_sequences else "test_clips"],
        top1=result.get("top1"),
        top1_interval=result.get("top1_interval"),
        top5=result.get("top5"),
        map=result.get("map"),
        min_ndc=result.get("min_ndc"),
        f1=result["f1"],
        macro_f1=result.get("macro_f1"),
        missing=result.get("missing", 0),
        withdrawn=len(result.get("withdrawn", ())),
        partial=result.get("partial", False),
        leak=result.get("leak", 0),
    )


def _recomputed_fields(run: Run, retimed: dict[str, str], is_on_sequences: bool) -> dict[str, Any]:
    """Return the `test_id` of a run that stored none, and its metrics by the present rules."""
    predictions = run.predictions("test")
    media_keys = [retimed.get(clip_id, clip_id) for clip_id in predictions.ids]
    test_id = identify_test_set(zip(media_keys, predictions.labels, strict=True))
    metrics = {} if is_on_sequences else vars(evaluate(predictions))
    return metrics | {"test_id": test_id}


def _experiment_key(run: Run) -> str:
    """Return a text that two runs share only if they differ in nothing but their seed."""
    record = run.read_json("run")
    if record is None or _is_fusion(record["options"]["model"]):
        return str(run.folder)  # Its record does not hold all that decides its result.
    shared = {key: value for key, value in record.items() if key not in _PER_SEED_KEYS}
    shared["options"] = record["options"] | {"seed": None}
    return json.dumps(shared, sort_keys=True)


def _is_fusion(model: str) -> bool:
    baseline = registry.all_baselines().get(model)
    return baseline is not None and baseline.input_kind == "runs"


def _rank(groups: Sequence[list[ListedRun]]) -> Ranking:
    """Return the ranking of some groups of runs, all of which are on one test set and task."""
    first = groups[0][0]
    metric = "f1" if first.target else "top1"
    experiments = [experiment for group in groups for experiment in _join_seeds(group)]
    experiments.sort(key=lambda experiment: experiment.means.get(metric, 0), reverse=True)
    scores = [experiment.means.get(metric, 0) for experiment in experiments]
    ranked = [
        replace(experiment, rank=scores.index(score) + 1)
        for experiment, score in zip(experiments, scores, strict=True)
    ]
    return Ranking(first.test_id, first.target, first.test_clips, metric, ranked)


def _join_seeds(runs: list[ListedRun]) -> list[Experiment]:
    """Return the runs as one experiment, or each as its own if a seed is repeated among them.

    A repeated seed means that other predictions were scored under the same name.
    """
    if len({run.seed for run in runs}) < len(runs):
        return [experiment for run in runs for experiment in _join_seeds([run])]
    summary = summarise_seeds(runs)
    in_order = sorted(runs, key=lambda run: run.seed or 0)
    return [Experiment(in_order, summary.means, summary.spreads)]
