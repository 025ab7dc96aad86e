"""Train a baseline on the clips of a split, test it, and store the run."""

from contextlib import nullcontext
from typing import TYPE_CHECKING

from vidi_tools import extras
from vidi_tools.bench import registry
from vidi_tools.bench.data.examples import ClipData
from vidi_tools.bench.evaluation.results import BenchResult, finish_run
from vidi_tools.bench.interface import ClipBaseline, RunContext
from vidi_tools.bench.options import BenchOptions
from vidi_tools.bench.runs.folder import CHECKPOINT_FILE, Run
from vidi_tools.bench.runs.predictions import Predictions
from vidi_tools.bench.runs.record import (
    RunRecord,
    build_record,
    find_pretrained_weights,
    library_versions,
)
from vidi_tools.bench.training import distributed
from vidi_tools.corpus import Corpus
from vidi_tools.errors import UsageError, VidiError
from vidi_tools.jobs import Progress

if TYPE_CHECKING:
    from vidi_tools.models.hub import Weights


def bench(corpus: Corpus, options: BenchOptions, progress: Progress | None = None) -> BenchResult:
    """Train the baseline `options.model` on a split, and return its result on the test clips.

    The same options, recipe and clips, with the same files, always get the same folder under runs/.
    Calling this again returns the stored result, or goes on with a run that was interrupted.
    """
    baseline = _find_baseline(options.model)
    for extra in baseline.required_extras:
        extras.require(extra, "`vidi bench`")
    if progress is None or not distributed.is_main_process():
        progress = Progress()

    data = baseline.load_data(corpus, options, progress)
    _check_options(baseline, options)
    options = baseline.with_defaults(options, data)
    _check_data(baseline, options, data)
    weights = _find_weights(baseline, options, progress)
    record = build_record(corpus, baseline, options, data, weights)
    run = Run.for_inputs(corpus.root, baseline.name, record)
    if len(set(distributed.all_gather(run))) > 1:
        raise VidiError("the processes see different clips or weights. Run it again.")

    context = RunContext(
        options=options,
        classes=data.classes,
        taxonomy=corpus.taxonomy,
        corpus_root=corpus.root,
        folder=run.folder,
        progress=progress,
    )
    model = baseline(context)
    with run.locked() if distributed.is_main_process() else nullcontext():
        if stored_result := _stored_result(run, data):
            return stored_result
        _fit_or_load(model, run, record, data)
        return _test(corpus, model, run, data)


def _find_baseline(name: str) -> type[ClipBaseline]:
    """Return the baseline of that name, which must be one that trains on clips."""
    baselines = {
        baseline.name: baseline
        for baseline in registry.clip_baselines().values()
        if baseline.input_kind == "clips"
    }
    if name not in baselines:
        raise UsageError(f"there is no model {name!r}. Use one of: {', '.join(baselines)}.")
    return baselines[name]


def _check_options(baseline: type[ClipBaseline], options: BenchOptions) -> None:
    """Raise UsageError if the baseline cannot be run in the way that is asked."""
    if options.zero_shot and "zero_shot" not in baseline.options:
        baselines = registry.clip_baselines().values()
        able = [f"`{each.name}`" for each in baselines if "zero_shot" in each.options]
        raise UsageError(f"only {registry.join_names(able)} can be run with no training.")
    baseline.check_options(options)
    if distributed.world_size() > 1 and not baseline.supports_torchrun:
        raise UsageError(f"`{baseline.name}` learns in one process. Run it without torchrun.")


def _check_data(baseline: type[ClipBaseline], options: BenchOptions, data: ClipData) -> None:
    """Raise VidiError if the baseline cannot learn from these clips."""
    if len(data.classes) < 2:
        raise VidiError(f"this split has only {data.classes[0]}. Add another class, or negatives.")
    train_count = len(data.parts["train"])
    if train_count == 0 and not options.zero_shot:
        raise VidiError("no training clip is on disk. Run `vidi fetch` first.")
    limit = baseline.max_training_clips
    if limit is not None and train_count > limit:
        raise UsageError(
            f"`{baseline.name}` takes up to {limit:,} training clips. "
            f"Use `{registry.quick_baseline_name()}`."
        )


def _find_weights(
    baseline: type[ClipBaseline], options: BenchOptions, progress: Progress
) -> list[Weights]:
    """Return the pretrained networks, and pass on what the baseline says of its default ones."""
    uses_default_weights = options.weights == ",".join(baseline.default_weights)
    if uses_default_weights and baseline.weights_notice:
        progress.say(baseline.weights_notice)
    try:
        return find_pretrained_weights(baseline, options)
    except VidiError as error:
        message = str(error)
        if uses_default_weights and baseline.weights_hint:
            message += f"\n{baseline.weights_hint}"
        raise VidiError(message) from None


def _stored_result(run: Run, data: ClipData) -> BenchResult | None:
    """Return the result of a finished run, unless the split's sizes or its leak have changed.

    Clips that are not on disk do not affect a run's folder, but its result counts them.
    """
    stored = distributed.broadcast(run.read_json("result"))
    if not stored or "test_id" not in stored:  # An earlier version scored by other rules.
        return None
    counts_then = {part: expected for part, (_, expected) in stored["clips"].items()}
    if counts_then != data.expected_counts or stored["leak"] != round(data.leak_percent, 2):
        return None
    return BenchResult(**stored | {"run": str(run.folder)})  # The corpus may have been moved.


def _fit_or_load(model: ClipBaseline, run: Run, record: RunRecord, data: ClipData) -> None:
    """Train the model, or load it if its run has finished training. notes.json marks that."""
    notes = distributed.broadcast(run.read_json("notes"))
    if notes is not None:
        model.load(notes)
        return
    notes = model.fit(data.parts["train"], data.parts["val"])
    if distributed.is_main_process():
        run.write_json("run", {**record, "versions": library_versions()})
        run.write_json("notes", notes)
        (run.folder / CHECKPOINT_FILE).unlink(missing_ok=True)


def _test(corpus: Corpus, model: ClipBaseline, run: Run, data: ClipData) -> BenchResult:
    """Score the validation and test clips, and store the predictions and the result."""
    held_out = {part: data.parts[part] for part in ("val", "test") if data.parts[part]}
    scores = {part: model.scores(examples) for part, examples in held_out.items()}
    variant_scores = {part: model.variant_scores(examples) for part, examples in held_out.items()}
    result = None
    if distributed.is_main_process():
        for part, examples in held_out.items():
            predictions = Predictions.for_examples(examples, data.classes, scores[part])
            run.save_predictions(part, predictions)
        result = finish_run(
            corpus,
            run,
            model.context.options,
            data,
            validation=run.validation_predictions(),
            variant_scores=variant_scores,
        )
    result = distributed.broadcast(result)
    assert result is not None  # It is the main process's.
    return result
