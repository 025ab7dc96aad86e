"""Finish a run: score its stored test predictions, draw its plots, and write result.json."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import TypedDict

from vidi_tools.bench import registry
from vidi_tools.bench.arrays import Array
from vidi_tools.bench.data.examples import ClipData
from vidi_tools.bench.evaluation.metrics import Metrics, evaluate, f1_score
from vidi_tools.bench.evaluation.thresholds import DEFAULT_THRESHOLD, class_thresholds
from vidi_tools.bench.options import BenchOptions
from vidi_tools.bench.runs.folder import Run
from vidi_tools.bench.runs.predictions import Predictions

# The scores of a model's parts or other heads: by `val` or `test`, and then by the variant's name.
type VariantScores = Mapping[str, Mapping[str, Array]]

_MIN_SHARE_ON_DISK = 0.8  # With less of the training or the test clips, a result is partial.


class VariantMetrics(TypedDict):
    """The main metrics of one of a model's parts or other heads."""

    top1: float
    map: float | None
    min_ndc: float | None
    f1: float | None


@dataclass(frozen=True)
class BenchResult(Metrics):
    """A run's test metrics, and the facts that are needed to judge them."""

    run: str  # the run's folder
    model: str  # the baseline's name
    frames: int  # per clip
    on_images: bool  # whether every test clip is an image
    test_clips: int
    clips: dict[str, tuple[int, int]]  # by part: the number used, and the number in the split
    partial: bool  # whether more than 20% of the training or the test clips were missing
    untested_classes: list[str]
    leak: float  # the percentage of test clips whose group is in training
    target: str | None  # the positive class of a binary task
    threshold: float | None  # the target's, if validation could choose one
    f1: float | None  # the target's, at that threshold or else at 0.5
    variants: dict[str, VariantMetrics]
    unverified_runs: Sequence[str] = ()  # a fusion's members that did not record their content


def finish_run(
    run: Run,
    options: BenchOptions,
    data: ClipData,
    *,
    validation: Predictions | None,
    variant_scores: VariantScores,
    unverified_runs: Sequence[str] = (),
) -> BenchResult:
    """Score the run's stored test predictions, write its plots and its result, and return that.

    `validation` chooses the threshold of a binary task.
    """
    from vidi_tools.bench.evaluation.plots import save_result_plots

    examples = data.parts["test"]
    test = run.predictions("test")
    metrics = evaluate(test)
    save_result_plots(test, metrics, {each.id: each.path for each in examples}, run.folder)

    is_binary = registry.clip_baselines()[options.model].is_binary(options)
    target = test.classes[0] if is_binary else None
    variants = {}
    for name, scores in variant_scores.get("test", {}).items():
        variant_validation = None
        if validation is not None:
            variant_validation = replace(validation, scores=variant_scores["val"][name])
        variants[name] = _variant_metrics(replace(test, scores=scores), variant_validation, target)

    tested_classes = {label for example in examples for label in example.labels}
    result = BenchResult(
        **vars(metrics),
        run=str(run.folder),
        model=options.model,
        frames=options.frames or 1,
        on_images=all(example.is_image for example in examples),
        test_clips=len(examples),
        clips={part: (len(used), data.expected_counts[part]) for part, used in data.parts.items()},
        partial=_is_partial(data, options),
        untested_classes=[name for name in data.classes if name not in tested_classes],
        leak=round(data.leak_percent, 2),
        target=target,
        threshold=class_thresholds(validation).get(target) if target else None,
        f1=_target_f1(test, validation, target),
        variants=variants,
        unverified_runs=list(unverified_runs),
    )
    run.write_json("result", asdict(result))
    return result


def _is_partial(data: ClipData, options: BenchOptions) -> bool:
    """Return whether too many of the clips that the result rests on were not on disk."""
    needed_parts = ["test"] if options.zero_shot else ["test", "train"]
    return any(
        len(data.parts[part]) < _MIN_SHARE_ON_DISK * data.expected_counts[part]
        for part in needed_parts
    )


def _variant_metrics(
    test: Predictions, validation: Predictions | None, target: str | None
) -> VariantMetrics:
    metrics = evaluate(test)
    return {
        "top1": metrics.top1,
        "map": metrics.map,
        "min_ndc": metrics.min_ndc,
        "f1": _target_f1(test, validation, target),
    }


def _target_f1(
    test: Predictions, validation: Predictions | None, target: str | None
) -> float | None:
    """Return the target class's test F1, or None if there is no target or it has no positive."""
    if target is None:
        return None
    column = test.classes.index(target)
    is_positive = test.targets[:, column]
    if not is_positive.any():
        return None
    threshold = class_thresholds(validation).get(target, DEFAULT_THRESHOLD)
    return f1_score(is_positive, test.scores[:, column] >= threshold)
