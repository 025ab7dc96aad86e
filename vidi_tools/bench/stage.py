"""Run a baseline, score a finished run again, compare two, or label new files with one."""

import hashlib
import importlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from vidi_tools import extras
from vidi_tools.bench.data import Data, Example, gather
from vidi_tools.bench.learner import Learner, Setting
from vidi_tools.bench.metrics import Metrics, Predictions, chance_of, evaluate, hits, interval
from vidi_tools.bench.options import KINETICS, MODELS, BenchOptions
from vidi_tools.bench.runs import RUNS, Run, versions
from vidi_tools.corpus import Corpus
from vidi_tools.errors import UsageError, VidiError
from vidi_tools.jobs import Progress
from vidi_tools.sources.local import content_hash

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


@dataclass(frozen=True)
class Comparison:
    """Top-1 of two runs on the test clips that both have. The difference is `b` minus `a`."""

    clips: int
    a: float
    b: float
    difference: float
    interval: tuple[float, float]
    p: float


def bench(corpus: Corpus, options: BenchOptions, progress: Progress | None = None) -> BenchResult:
    """Train and test. The same options and clips have the same folder, so a rerun goes on."""
    import filelock

    extras.require("models", "`vidi bench`")
    data, progress = gather(corpus, options.split, options.fold), progress or Progress()
    options = options.with_defaults(all(example.is_image for example in data.parts["test"]))
    if not data.parts["train"] and not options.zero_shot:
        raise VidiError("no training clip is on disk. Run `vidi fetch` first.")
    record = _record(corpus, options, data, progress)
    name = f"{options.model}-{hashlib.sha256(repr(record).encode()).hexdigest()[:8]}"
    run = Run(corpus.root / RUNS / name)
    learner = _learner(
        Setting(options, data.classes, corpus.taxonomy, corpus.root, run.folder, progress)
    )
    run.folder.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(run.folder / ".lock"):
        if not run.read("result"):
            if notes := run.read("notes"):
                learner.load(notes)
            else:
                run.write("run", record | {"versions": versions()})
                run.write("notes", learner.fit(data.parts["train"], data.parts["val"]))
            (run.folder / "checkpoint.pt").unlink(missing_ok=True)
            for part in filter(data.parts.get, ["val", "test"]):
                run.save_predictions(part, _predict(learner, data.parts[part], data.classes))
        return _conclude(run, options, data)


def evaluate_run(
    corpus: Corpus, name: Path | str, device: str | None = None, progress: Progress | None = None
) -> BenchResult:
    """Score a run on its split's test clips as they are now, into its folder `eval`."""
    run = Run.finished(corpus.root, name)
    learner, options, classes = _revive(corpus, run, device, progress or Progress())
    data, record = gather(corpus, options.split, options.fold), run.read("run")
    seen = {clip_id for part in ("train", "val") for clip_id in record["clips"][part]}
    seen = set() if options.zero_shot else seen
    groups = {
        e.group for part in data.parts.values() for e in part if e.id in seen and not data.leak
    }
    if any(example.id in seen or example.group in groups for example in data.parts["test"]):
        raise VidiError(
            "the split has changed, and the run has seen some of its test videos. Train again."
        )
    again = Run(run.folder / "eval")
    again.folder.mkdir(exist_ok=True)
    named = [corpus.taxonomy.find(each) or each for each in classes]  # Some may have been renamed.
    again.save_predictions("test", _predict(learner, data.parts["test"], named))
    return _conclude(again, options, data, trained=len(record["clips"]["train"]))


def compare_runs(corpus: Corpus, a: Path | str, b: Path | str) -> Comparison:
    """Test whether two runs differ, on the labels that the first one had."""
    first, second = (Run.finished(corpus.root, name).predictions("test") for name in (a, b))
    if not (shared := sorted(set(first.ids) & set(second.ids))):
        raise VidiError("the two runs have no test clip in common. Run both on one split.")
    first = first.only(shared)
    second = replace(second.only(shared), labels=first.labels)
    old, new = (hits(each.scores, each.truth, 1).astype(int) for each in (first, second))
    a_top1, b_top1, gain = (round(100 * float(each.mean()), 2) for each in (old, new, new - old))
    drawn = interval(new - old, first.groups), chance_of(new - old, first.groups)
    return Comparison(len(shared), a_top1, b_top1, gain, *drawn)


def predict(
    corpus: Corpus,
    name: Path | str,
    files: Sequence[Path | str],
    device: str | None = None,
    progress: Progress | None = None,
) -> list[dict[str, float]]:
    """For each video or image, the score of each of a run's classes, the best first."""
    learner, _, classes = _revive(
        corpus, Run.finished(corpus.root, name), device, progress or Progress()
    )
    examples = [Example(str(path), f"file-{content_hash(path)}", path) for path in map(Path, files)]
    rows = (zip(classes, scores, strict=True) for scores in learner.scores(examples).tolist())
    return [dict(sorted(row, key=lambda entry: -entry[1])) for row in rows]


def _record(
    corpus: Corpus, options: BenchOptions, data: Data, progress: Progress
) -> dict[str, Any]:
    """All that decides a result."""
    from vidi_tools.models.hub import find_weights

    if options.weights == KINETICS:
        progress.say(f"{KINETICS} is for non-commercial use only (CC BY-NC 4.0).")
    try:
        weights = find_weights(options.weights or "")
    except VidiError as error:
        hint = "\nOr start from a ViT: --weights google/vit-base-patch16-224"
        raise VidiError(f"{error}{hint * (options.weights == KINETICS)}") from None
    words = [corpus.taxonomy.classes.get(name) for name in data.classes if options.model == "probe"]
    contents = [(e.key, e.labels, e.group) for part in data.parts.values() for e in part]
    return {
        "options": asdict(replace(options, device=None, weights=weights.name)),
        "weights_revision": weights.revision,
        "classes": data.classes,
        "contents": hashlib.sha256(repr((contents, words)).encode()).hexdigest()[:16],
        "clips": {part: [example.id for example in each] for part, each in data.parts.items()},
    }


def _learner(setting: Setting) -> Learner:
    module, name = MODELS[setting.options.model].learner.split(":")
    learner: Learner = getattr(importlib.import_module(f"vidi_tools.bench.{module}"), name)(setting)
    return learner


def _revive(
    corpus: Corpus, run: Run, device: str | None, progress: Progress
) -> tuple[Learner, BenchOptions, list[str]]:
    extras.require("models", "A trained model")
    record = run.read("run")
    options = replace(BenchOptions(**record["options"]), device=device)
    if options.model not in MODELS:
        raise UsageError(f"{run.folder} is a run of {options.model!r}, which this vidi lacks.")
    learner = _learner(
        Setting(options, record["classes"], corpus.taxonomy, corpus.root, run.folder, progress)
    )
    learner.load(run.read("notes"))
    return learner, options, record["classes"]


def _predict(learner: Learner, examples: Sequence[Example], classes: list[str]) -> Predictions:
    ids, labels, groups, langs = map(
        list, zip(*((e.id, e.labels, e.group, e.lang) for e in examples), strict=True)
    )
    return Predictions(ids, labels, groups, langs, classes, learner.scores(examples))


def _conclude(
    run: Run, options: BenchOptions, data: Data, trained: int | None = None
) -> BenchResult:
    from vidi_tools.bench.pictures import draw

    test, predictions = data.parts["test"], run.predictions("test")
    metrics = evaluate(predictions)
    draw(predictions, metrics, {example.id: example.path for example in test}, run.folder)
    clips = {part: (len(each), data.promised[part]) for part, each in data.parts.items()}
    clips["train"] = trained or clips["train"][0], clips["train"][1]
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
    )
    run.write("result", asdict(result))
    return result
