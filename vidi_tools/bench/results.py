"""From a run's predictions to its figures, pictures and result.json."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace

from vidi_tools.bench.data import Data, Example
from vidi_tools.bench.metrics import Array, Metrics, Predictions, evaluate, f1, thresholds
from vidi_tools.bench.options import BenchOptions
from vidi_tools.bench.runs import Run

PARTIAL_BELOW = 0.8


@dataclass(frozen=True)
class BenchResult(Metrics):
    """A run's figures, and what they rest on."""

    run: str  # its folder
    model: str
    frames: int
    on_images: bool
    test_clips: int
    clips: dict[str, tuple[int, int]]  # by part: how many were used, of how many in the split
    partial: bool
    untested_classes: list[str]
    leak: float  # the percentage of test clips whose group is in training
    target: str | None  # the one class of a binary task
    threshold: float | None  # of that class, if validation could choose one
    f1: float | None  # at that threshold, or else at 0.5
    variants: dict[str, dict[str, float | None]]  # the figures of its parts and other heads


def as_predictions(
    examples: Sequence[Example], classes: Sequence[str], scores: Array
) -> Predictions:
    """Scores, with what is known of their clips."""
    ids, labels, groups, langs = map(
        list, zip(*((e.id, e.labels, e.group, e.lang) for e in examples), strict=True)
    )
    return Predictions(ids, labels, groups, langs, list(classes), scores)


def conclude(
    run: Run,
    options: BenchOptions,
    data: Data,
    validation: Predictions | None,
    variants: Mapping[str, Mapping[str, Array]],
) -> BenchResult:
    """Score the stored test predictions. `variants` holds more scores, by part and then name."""
    from vidi_tools.bench.pictures import draw

    test, predictions = data.parts["test"], run.predictions("test")
    metrics, is_binary = evaluate(predictions), options.is_binary
    target = predictions.classes[0]
    draw(predictions, metrics, {example.id: example.path for example in test}, run.folder)

    def binary_f1(known: Predictions | None, scores: Array) -> float | None:
        if not is_binary or not (has := predictions.truth[:, 0]).any():
            return None
        return f1(has, scores[:, 0] >= thresholds(known).get(target, 0.5))

    def figures(name: str, scores: Array) -> dict[str, float | None]:
        each = evaluate(replace(predictions, scores=scores))
        known = validation and replace(validation, scores=variants["val"][name])
        return {
            "top1": each.top1,
            "map": each.map,
            "min_ndc": each.min_ndc,
            "f1": binary_f1(known, scores),
        }

    clips = {part: (len(each), data.promised[part]) for part, each in data.parts.items()}
    needed = [clips["test"]] + [clips["train"]] * (not options.zero_shot)
    result = BenchResult(
        **vars(metrics),
        run=str(run.folder),
        model=options.model,
        frames=options.frames or 1,
        on_images=all(example.is_image for example in test),
        test_clips=len(test),
        clips=clips,
        partial=any(used < PARTIAL_BELOW * promised for used, promised in needed),
        untested_classes=[name for name in data.classes if not any(name in e.labels for e in test)],
        leak=round(data.leak, 2),
        target=target if is_binary else None,
        threshold=thresholds(validation).get(target) if is_binary else None,
        f1=binary_f1(validation, predictions.scores),
        variants={name: figures(name, each) for name, each in variants.get("test", {}).items()},
    )
    run.write("result", asdict(result))
    return result
