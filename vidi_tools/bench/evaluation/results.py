"""Finish a run: score its stored test predictions, draw its plots, and write result.json."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from importlib.util import find_spec
from statistics import fmean
from typing import TypedDict

from vidi_tools.bench import registry
from vidi_tools.bench.arrays import Array
from vidi_tools.bench.data.examples import ClipData, Example
from vidi_tools.bench.evaluation.metrics import Metrics, evaluate, f1_score
from vidi_tools.bench.evaluation.thresholds import DEFAULT_THRESHOLD, class_thresholds
from vidi_tools.bench.options import BenchOptions
from vidi_tools.bench.runs.folder import Run
from vidi_tools.bench.runs.predictions import Predictions
from vidi_tools.corpus import Corpus
from vidi_tools.corpus.query.published import holds_published_annotations
from vidi_tools.corpus.splits.identity import identify_test_set
from vidi_tools.records.taxonomy import NEGATIVE
from vidi_tools.records.videos import youtube_id

# The scores of a model's parts or other heads: by `val` or `test`, and then by the variant's name.
type VariantScores = Mapping[str, Mapping[str, Array]]

_MIN_SHARE_USED = 0.8  # With less of the training or the test clips, a result is partial.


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
    name: str = ""  # the one that scored predictions were given
    test_id: str = ""  # of the clips that were tested; the split's own, if that was all of them
    withdrawn: Sequence[str] = ()  # the test clips that `test_id` covers, but that were withdrawn
    on_vidi: bool = False  # whether those are VIDI's published clips
    missing: int = 0  # the test clips with no prediction, each of which counts as a miss
    thresholds: dict[str, float] = field(default_factory=dict)  # each class's best on validation
    macro_f1: float | None = None  # the incident classes' mean at those; None with no validation


def finish_run(
    corpus: Corpus,
    run: Run,
    options: BenchOptions,
    data: ClipData,
    *,
    validation: Predictions | None,
    variant_scores: VariantScores,
    unverified_runs: Sequence[str] = (),
    name: str = "",
) -> BenchResult:
    """Score the run's stored test predictions, write its plots and its result, and return that.

    `validation` chooses the thresholds. The plots are left out if matplotlib is not installed.
    """
    examples = data.parts["test"]
    test = run.predictions("test")
    metrics = evaluate(test)
    if find_spec("matplotlib"):
        from vidi_tools.bench.evaluation.plots import save_result_plots

        files = {each.id: each.path for each in examples if each.content}
        save_result_plots(test, metrics, files, run.folder)

    is_binary = registry.clip_baselines()[options.model].is_binary(options)
    target = test.classes[0] if is_binary else None
    variants = {}
    for variant, scores in variant_scores.get("test", {}).items():
        variant_validation = None
        if validation is not None:
            variant_validation = replace(validation, scores=variant_scores["val"][variant])
        variant_test = replace(test, scores=scores)
        variants[variant] = _variant_metrics(variant_test, variant_validation, target)

    tested_classes = {label for example in examples for label in example.labels}
    thresholds = class_thresholds(validation)
    answered_count = int(test.is_answered.sum())
    labelled_keys = [(each.media_key, each.original_labels or each.labels) for each in examples]
    labelled_keys += [(row.media_key, row.labels) for row in data.withdrawn]
    result = BenchResult(
        **vars(metrics),
        run=str(run.folder),
        model=options.model,
        frames=options.frames or 1,
        on_images=all(example.is_image for example in examples),
        test_clips=len(examples),
        clips={part: (len(used), data.expected_counts[part]) for part, used in data.parts.items()},
        partial=_is_partial(data, options, answered_count),
        untested_classes=[name for name in data.classes if name not in tested_classes],
        leak=round(data.leak_percent, 2),
        target=target,
        threshold=thresholds.get(target) if target else None,
        f1=_target_f1(test, validation, target),
        variants=variants,
        unverified_runs=list(unverified_runs),
        name=name,
        test_id=identify_test_set(labelled_keys),
        withdrawn=[row.id for row in data.withdrawn],
        on_vidi=_is_on_vidi(corpus, examples),
        missing=len(examples) - answered_count,
        thresholds=thresholds,
        macro_f1=_mean_f1(test, test.classes, thresholds) if thresholds and not target else None,
    )
    run.write_json("result", asdict(result))
    return result


def _is_partial(data: ClipData, options: BenchOptions, answered_count: int) -> bool:
    """Return whether too many of the split's clips were not on disk, or had no prediction."""
    used_counts = {"test": answered_count}
    if not options.zero_shot:
        used_counts["train"] = len(data.parts["train"])
    return any(
        count < _MIN_SHARE_USED * data.expected_counts[part] for part, count in used_counts.items()
    )


def _is_on_vidi(corpus: Corpus, test: Sequence[Example]) -> bool:
    """Return whether the corpus is VIDI, and the test is not mostly of files added to it."""
    from_youtube = sum(1 for example in test if youtube_id(example.video))
    return from_youtube > len(test) / 2 and holds_published_annotations(corpus)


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
    return _mean_f1(test, [target], class_thresholds(validation)) if target else None


def _mean_f1(
    test: Predictions, classes: Sequence[str], thresholds: Mapping[str, float]
) -> float | None:
    """Return the mean F1 of those incident classes that have a positive, or None if none has."""
    targets = test.targets
    f1_scores = []
    for name in classes:
        column = test.classes.index(name)
        if name != NEGATIVE and targets[:, column].any():
            is_predicted = test.scores[:, column] >= thresholds.get(name, DEFAULT_THRESHOLD)
            f1_scores.append(f1_score(targets[:, column], is_predicted))
    return round(fmean(f1_scores), 2) if f1_scores else None
