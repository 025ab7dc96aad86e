"""Fuse finished runs, the *members*, into a new run.

No model is loaded: the weights are learnt from the members' stored validation scores alone, and the
fusion is tested on their stored test scores.
"""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vidi_tools.bench import registry
from vidi_tools.bench.arrays import Array
from vidi_tools.bench.baselines.fuse import MEMBERS_NOTE, FusedRuns
from vidi_tools.bench.data.examples import ClipData, Example
from vidi_tools.bench.data.labels import multi_hot
from vidi_tools.bench.evaluation.results import BenchResult, finish_run
from vidi_tools.bench.options import BenchOptions
from vidi_tools.bench.runs.folder import Run
from vidi_tools.bench.runs.predictions import Predictions
from vidi_tools.bench.runs.record import RunRecord, content_keys_by_part, retimed_media_keys
from vidi_tools.bench.runs.trained import TrainedRun, unverified_names
from vidi_tools.bench.training.score_fusion import fuse_scores, learn_fusion_weights
from vidi_tools.corpus import Corpus
from vidi_tools.errors import UsageError
from vidi_tools.jobs import Progress


class _SharedScores(NamedTuple):
    """The clips of one part that all members scored, and each member's scores of them."""

    examples: list[Example]
    member_scores: list[Array]  # each (examples, classes), in the first member's order of classes


def fuse_runs(corpus: Corpus, names: Sequence[Path | str]) -> BenchResult:
    """Fuse two or more finished runs, and return the result on the test clips that all have.

    Each name is a run's folder, or its name in runs/. Each member's own result is a variant.
    """
    opened = [TrainedRun(corpus.root, name, needs_model=False) for name in names]
    member_by_name = {member.run.folder.name: member for member in opened}
    members = list(member_by_name.values())
    _check_members(members)
    first = members[0]
    data = first.baseline.load_data(corpus, first.options, Progress())
    for member in members:
        member.require_unseen_test(data)

    shared = {part: _shared_scores(corpus, members, data, part) for part in ("val", "test")}
    data = replace(data, parts=data.parts | {part: shared[part].examples for part in shared})
    val_targets = multi_hot([example.labels for example in data.parts["val"]], first.classes)
    val_scores = [np.nan_to_num(scores) for scores in shared["val"].member_scores]
    weights = learn_fusion_weights(val_scores, val_targets).tolist()
    weight_of_member = dict(zip(member_by_name, weights, strict=True))

    options = replace(first.options, model=FusedRuns.name, weights=None, zero_shot=False)
    record = _fusion_record(members, options, data)
    run = Run.for_inputs(corpus.root, FusedRuns.name, (record, weight_of_member))
    run.write_json("run", record)
    run.write_json("notes", {MEMBERS_NOTE: weight_of_member})

    variant_names = [f"{name}, weight {weight:.2f}" for name, weight in weight_of_member.items()]
    variant_scores = {}
    for part, (examples, member_scores) in shared.items():
        fused = fuse_scores([np.nan_to_num(scores) for scores in member_scores], weights)
        fused[np.isnan(np.stack(member_scores)).all(axis=0)] = np.nan  # No member gave a score.
        run.save_predictions(part, Predictions.for_examples(examples, first.classes, fused))
        variant_scores[part] = dict(zip(variant_names, member_scores, strict=True))
    return finish_run(
        corpus,
        run,
        options,
        data,
        validation=run.validation_predictions(),
        variant_scores=variant_scores,
        unverified_runs=unverified_names(members),
    )


def _check_members(members: Sequence[TrainedRun]) -> None:
    """Raise UsageError unless the runs can be fused."""
    class_sets = {frozenset(member.classes) for member in members}
    if len(members) < 2 or len(class_sets) > 1:
        raise UsageError("give two or more runs with the same classes.")
    all_have_validation = all(member.record["clips"]["val"] for member in members)
    # A fused run gets its task from its options, which cannot express a baseline's own target.
    if members[0].baseline.has_own_target or not all_have_validation:
        unfit = [name for name, each in registry.clip_baselines().items() if each.has_own_target]
        raise UsageError(
            f"each run needs validation clips, and a task other than {registry.join_names(unfit)}."
        )


def _shared_scores(
    corpus: Corpus, members: Sequence[TrainedRun], data: ClipData, part: str
) -> _SharedScores:
    """Return the clips of a part that every member scored as they are now, in span and content."""
    stored = [member.stored_predictions(part) for member in members]
    shared_keys = set.intersection(*(set(predictions.ids) for predictions in stored))
    for member in members:
        shared_keys -= member.outdated_keys(corpus, part, data.parts[part])
    examples = [example for example in data.parts[part] if example.media_key in shared_keys]
    if not examples:
        raise UsageError(
            f"no {part} clip on disk was scored by all of the runs, as it is now. Run "
            "`vidi fetch`, or run them again on one split."
        )
    media_keys = [example.media_key for example in examples]
    member_scores = []
    for member, predictions in zip(members, stored, strict=True):
        columns = member.column_indices(members[0].classes)
        member_scores.append(predictions.select(media_keys).scores[:, columns])
    return _SharedScores(examples, member_scores)


def _fusion_record(
    members: Sequence[TrainedRun], options: BenchOptions, data: ClipData
) -> RunRecord:
    """Return the record of a fusion, which has seen whatever any of its members has seen."""
    train_ids: set[str] = set()
    val_ids: set[str] = set()
    videos: set[str] = set()
    train_contents: dict[str, str] = {}
    for member in members:
        train_ids.update(member.record["clips"]["train"])
        val_ids.update(member.record["clips"]["val"])
        train_contents.update(member.recorded_contents("train"))
        videos.update(member.record["videos"])
    test_ids = [example.id for example in data.parts["test"]]
    return {
        "options": asdict(options),
        "version": FusedRuns.version,
        "classes": members[0].classes,
        "clips": {"train": sorted(train_ids), "val": sorted(val_ids), "test": test_ids},
        "content_keys": content_keys_by_part(data) | {"train": train_contents},
        "retimed": retimed_media_keys(data.parts["val"] + data.parts["test"]),
        "videos": sorted(videos),
    }
