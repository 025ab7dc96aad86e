"""Run a baseline, score a finished run again, or compare two."""

import hashlib
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from vidi_tools import extras
from vidi_tools.bench import team
from vidi_tools.bench.data import Data, retimed
from vidi_tools.bench.learner import Learner, Setting, learner_for
from vidi_tools.bench.metrics import chance_of, hits, interval
from vidi_tools.bench.options import KINETICS, MODELS, BenchOptions
from vidi_tools.bench.results import BenchResult, as_predictions, conclude
from vidi_tools.bench.runs import Run, versions
from vidi_tools.bench.tasks import data_for
from vidi_tools.bench.trained import Trained
from vidi_tools.corpus import Corpus
from vidi_tools.corpus.store import layout
from vidi_tools.errors import UsageError, VidiError
from vidi_tools.jobs import Progress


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
    progress = progress if progress and team.leads() else Progress()
    data = data_for(corpus, options, progress)
    options = options.with_defaults(all(e.is_image for part in data.parts.values() for e in part))
    if len(data.classes) < 2:
        raise VidiError(f"this split has only {data.classes[0]}. Add another class, or negatives.")
    if not data.parts["train"] and not options.zero_shot:
        raise VidiError("no training clip is on disk. Run `vidi fetch` first.")
    if team.size() > 1 and not MODELS[options.model].is_tuned:
        raise UsageError(f"`{options.model}` learns in one process. Run it without torchrun.")
    record = _record(corpus, options, data, progress)
    run = Run.of(corpus.root, options.model, record)
    if len(set(team.gather(run))) > 1:
        raise VidiError("the processes see different clips or weights. Run it again.")
    learner = learner_for(
        Setting(options, data.classes, corpus.taxonomy, corpus.root, run.folder, progress)
    )
    if len(data.parts["train"]) > learner.most_clips:
        raise UsageError(
            f"`{options.model}` takes up to {learner.most_clips:,} training clips. Use `probe`."
        )
    run.folder.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(run.folder / ".lock") if team.leads() else nullcontext():
        stored, notes = team.gather((run.read("result"), run.read("notes")))[0]
        if stored and all(stored["clips"][part][1] == n for part, n in data.promised.items()):
            return BenchResult(**stored | {"run": str(run.folder)})
        if notes is not None:
            learner.load(notes)
        else:
            notes = learner.fit(data.parts["train"], data.parts["val"])
            if team.leads():
                run.write("run", record | {"versions": versions()})
                run.write("notes", notes)
                (run.folder / "checkpoint.pt").unlink(missing_ok=True)
        return team.gather(_test(learner, run, data))[0]  # type: ignore[return-value]


def _test(learner: Learner, run: Run, data: Data) -> BenchResult | None:
    held_out = {part: data.parts[part] for part in ("val", "test") if data.parts[part]}
    scores = {part: learner.scores(examples) for part, examples in held_out.items()}
    variants = {part: learner.variants(examples) for part, examples in held_out.items()}
    if not team.leads():
        return None
    for part, examples in held_out.items():
        run.save_predictions(part, as_predictions(examples, data.classes, scores[part]))
    return conclude(run, learner.setting.options, data, run.validation(), variants)


def evaluate_run(
    corpus: Corpus, name: Path | str, device: str | None = None, progress: Progress | None = None
) -> BenchResult:
    """Score a run on its split's test clips as they are now, into its folder `eval`."""
    model = Trained(corpus.root, name, device, progress)
    model.refuse_seen(data := data_for(corpus, model.options, progress or Progress()))
    again, test, trained = (
        Run(model.run.folder / "eval"),
        data.parts["test"],
        {*model.record["clips"]["train"]},
    )
    again.save_predictions("test", as_predictions(test, model.classes, model.scores(test)))
    parts = data.parts | {"train": [e for e in data.parts["train"] if e.id in trained]}
    return conclude(again, model.options, replace(data, parts=parts), model.validation(), {})


def compare_runs(corpus: Corpus, a: Path | str, b: Path | str) -> Comparison:
    """Test whether two runs differ, on the labels that the first one had."""
    models = [Trained(corpus.root, name) for name in (a, b)]
    if models[0].target != models[1].target:
        raise UsageError("the two runs answer different questions. Give runs with one --target.")
    first, second = (model.stored("test") for model in models)
    if not (shared := sorted(set(first.ids) & set(second.ids))):
        raise VidiError("the two runs have no test clip in common. Run both on one split.")
    first = first.only(shared)
    second = replace(second.only(shared), labels=first.labels)
    old, new = (hits(each.scores, each.truth, 1).astype(int) for each in (first, second))
    a_top1, b_top1, gain = (round(100 * float(each.mean()), 2) for each in (old, new, new - old))
    drawn = interval(new - old, first.groups), chance_of(new - old, first.groups)
    return Comparison(len(shared), a_top1, b_top1, gain, *drawn)


def _record(
    corpus: Corpus, options: BenchOptions, data: Data, progress: Progress
) -> dict[str, Any]:
    """All that decides a result."""
    from vidi_tools.models.hub import find_weights

    if options.weights == KINETICS:
        progress.say(f"{KINETICS} is for non-commercial use only (CC BY-NC 4.0).")
    try:
        weights = list(map(find_weights, options.all_weights))
    except VidiError as error:
        hint = "\nOr start from a ViT: --weights google/vit-base-patch16-224"
        raise VidiError(f"{error}{hint * (options.weights == KINETICS)}") from None
    words: list[object] = []
    if options.model == "probe":
        words = [corpus.taxonomy.classes.get(name) for name in data.classes]
    if options.model == "text":
        words = [(corpus.root / name).read_bytes() for name in layout.lexicon_files(corpus.root)]
    contents = [
        (e.key, e.labels, e.shows, e.group, e.text * (options.model == "text"))
        for part in data.parts.values()
        for e in part
    ]
    return {
        "options": asdict(replace(options, device=None, weights=",".join(w.name for w in weights))),
        "weights_revision": ",".join(each.revision for each in weights),
        "classes": data.classes,
        "contents": hashlib.sha256(repr((contents, words)).encode()).hexdigest()[:16],
        "clips": {part: [example.id for example in each] for part, each in data.parts.items()},
        "retimed": retimed(data.parts["val"] + data.parts["test"]),
        "videos": sorted({e.video for part in ("train", "val") for e in data.parts[part]}),
    }
