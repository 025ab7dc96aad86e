"""Store someone's predictions as a run, and score them. This needs no media and no extra."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace

import numpy as np

from vidi_tools.bench.arrays import Array
from vidi_tools.bench.baselines.score import ScoredPredictions
from vidi_tools.bench.data.examples import ClipData, Example
from vidi_tools.bench.data.score_tables import ScoreTable
from vidi_tools.bench.evaluation.results import BenchResult, finish_run
from vidi_tools.bench.options import BenchOptions
from vidi_tools.bench.runs.folder import Run
from vidi_tools.bench.runs.predictions import Predictions
from vidi_tools.bench.runs.record import RunRecord, hash_contents, retimed_media_keys
from vidi_tools.corpus import Corpus
from vidi_tools.errors import InvalidError, VidiError
from vidi_tools.jobs import Progress
from vidi_tools.records.clips import Clip
from vidi_tools.records.taxonomy import NEGATIVE

# Logits beyond this are compressed, or a sigmoid would round different ones to the same score.
_MAX_PLAIN_LOGIT = 10
_ROUNDING_ERROR = 1e-5  # how far outside 0 to 1 a probability may be
_MAX_NAMED_IDS = 3


def score_predictions(
    corpus: Corpus, table: ScoreTable, options: BenchOptions, name: str, progress: Progress
) -> BenchResult:
    """Store the table's validation and test scores as a run called `name`, and return its result.

    Every test clip counts, with or without scores. A validation clip counts only if it has some.
    """
    data = ScoredPredictions.load_data(corpus, options, progress)
    _require_known_ids(corpus, table)
    given_ids = set(table.ids)
    test = data.parts["test"]
    if given_ids.isdisjoint(example.id for example in test):
        raise VidiError(
            f"no test clip of the split {options.split!r} has a prediction. Check --split and "
            "--fold; `vidi list` gives each clip's id and part."
        )
    validation = [example for example in data.parts["val"] if example.id in given_ids]
    if unused := len(given_ids.difference(example.id for example in validation + test)):
        progress.say(f"Clips outside validation and test, which are passed over: {unused:,}")

    held_out = {"val": validation, "test": test} if validation else {"test": test}
    predictions = _predictions_by_part(table, held_out, data.classes)
    predictions = _as_probabilities(predictions, progress)
    if options.target:
        target = data.classes[0]
        if target not in table.classes:
            raise VidiError(f"no clip has a score for {target}. Add them, or leave out --target.")
        options = replace(options, target=target)
        predictions = {part: _as_binary(each, target) for part, each in predictions.items()}

    record = _build_record(corpus, data, options, name, predictions)
    run = Run.for_inputs(corpus.root, ScoredPredictions.name, record)
    with run.locked():
        run.write_json("run", record)
        for part, each in predictions.items():
            run.save_predictions(part, each)
        return finish_run(
            corpus,
            run,
            options,
            replace(data, parts=data.parts | {"val": validation}),
            validation=predictions.get("val"),
            variant_scores={},
            name=name,
        )


def _require_known_ids(corpus: Corpus, table: ScoreTable) -> None:
    known_ids = {clip.id for clip in corpus.rows(Clip, table.ids)}
    known_ids |= {row.id for row in corpus.withdrawals.rows}  # Earlier predictions stay usable.
    unknown = [clip_id for clip_id in table.ids if clip_id not in known_ids]
    if not unknown:
        return
    named = ", ".join(unknown[:_MAX_NAMED_IDS])
    if len(unknown) > _MAX_NAMED_IDS:
        named += f" and {len(unknown) - _MAX_NAMED_IDS:,} more"
    message = f"the corpus has no clip {named}. Use the ids that `vidi list` gives."
    line = table.lines[table.ids.index(unknown[0])] if table.file else 1
    raise InvalidError("id", message, table.file, line)


def _predictions_by_part(
    table: ScoreTable, parts: Mapping[str, Sequence[Example]], split_classes: Sequence[str]
) -> dict[str, Predictions]:
    """Return the table's scores of each part's examples, with NaN where it has none."""
    # A class that no clip has stays in, since dropping it would hide the mistakes that name it.
    classes = sorted({*split_classes, *table.classes})
    columns = [classes.index(name) for name in table.classes]
    row_of_id = {clip_id: row for row, clip_id in enumerate(table.ids)}
    predictions = {}
    for part, examples in parts.items():
        scores = np.full((len(examples), len(classes)), np.nan)
        for row, example in enumerate(examples):
            if example.id in row_of_id:
                scores[row, columns] = table.scores[row_of_id[example.id]]
        predictions[part] = Predictions.for_examples(examples, classes, scores)
    return predictions


def _as_probabilities(parts: dict[str, Predictions], progress: Progress) -> dict[str, Predictions]:
    """Return the predictions as they are, or through a sigmoid if any score is outside 0 to 1."""
    scores = np.vstack([predictions.scores for predictions in parts.values()])
    if np.nanmin(scores) >= -_ROUNDING_ERROR and np.nanmax(scores) <= 1 + _ROUNDING_ERROR:
        return parts
    progress.say("Some scores are outside 0 to 1, so all are read as logits.")
    return {part: replace(each, scores=_sigmoid(each.scores)) for part, each in parts.items()}


def _sigmoid(logits: Array) -> Array:
    """Return scores from 0 to 1 that keep the logits' order, within each clip and each class."""
    plain = logits.clip(-_MAX_PLAIN_LOGIT, _MAX_PLAIN_LOGIT)
    compressed = plain + np.arcsinh(logits - plain)
    with np.errstate(over="ignore"):
        return np.asarray(1 / (1 + np.exp(-compressed)))


def _as_binary(predictions: Predictions, target: str) -> Predictions:
    """Return the predictions with the columns `target` and `none`, from the target's alone."""
    scores = predictions.scores[:, predictions.classes.index(target)]
    # A clip that was given other classes, and not the target, was called a negative.
    scores = np.where(predictions.is_answered, np.nan_to_num(scores), np.nan)
    both_columns = np.column_stack([scores, 1 - scores])
    return replace(predictions, classes=[target, NEGATIVE], scores=both_columns)


def _build_record(
    corpus: Corpus,
    data: ClipData,
    options: BenchOptions,
    name: str,
    predictions: Mapping[str, Predictions],
) -> RunRecord:
    """Return the record of a model that is taken to have seen the split's training clips."""
    clip_ids = {"train": [example.id for example in data.parts["train"]], "val": [], "test": []}
    digest = hashlib.sha256()
    for part, each in predictions.items():
        clip_ids[part] = each.ids
        digest.update(each.scores.tobytes())
    return {
        "options": asdict(options),
        "version": ScoredPredictions.version,
        "name": name,
        "predictions": digest.hexdigest(),
        "classes": predictions["test"].classes,
        "contents": hash_contents(corpus, ScoredPredictions, data),
        "clips": clip_ids,
        "content_keys": {part: {} for part in data.parts},  # It may have read any copy of a clip.
        "retimed": retimed_media_keys(data.parts["val"] + data.parts["test"]),
        "videos": sorted({example.video for example in data.parts["train"] + data.parts["val"]}),
    }
