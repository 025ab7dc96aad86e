"""Rules for the stored splits: no leaks, no change to what is frozen, and nothing left unplaced.

A split puts each unit (a source, a clip or a satellite patch) in a part, such as `train`; the row
that says so is a placement. Every part but `train` is held out. A group is a set of sources that
must share a part, and it leaks if they do not. A frozen split lists its held-out clips, which may
then not change.
"""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from vidi_tools.corpus.query.snapshot import Snapshot
from vidi_tools.corpus.splits.contents import Records, SplitContents
from vidi_tools.corpus.splits.parts import (
    parts_by_unit,
    rows_of_split,
    split_command,
    unit_of,
    unknown_part_faults,
)
from vidi_tools.corpus.splits.settings import (
    DEFAULT_SPLIT,
    TRAIN,
    SplitSettings,
    frozen_file,
    placements_file,
)
from vidi_tools.corpus.splits.trust import Assessment, assess_split
from vidi_tools.curate.check.findings import Finding
from vidi_tools.curate.check.references import may_be_in_unreadable_row
from vidi_tools.records.clips import Clip
from vidi_tools.records.pairs import Pair
from vidi_tools.records.patches import Patch
from vidi_tools.records.splits import FrozenClip, Placement, split_name
from vidi_tools.records.videos import short_name


@dataclass(frozen=True)
class _Split:
    """One split, as its files have it."""

    name: str
    settings: SplitSettings
    placements: Mapping[str, Placement]  # by unit
    frozen: Sequence[FrozenClip]


def check_splits(snapshot: Snapshot) -> Iterator[Finding]:
    """Yield the findings about every split. With no split, everything is reported as unsplit."""
    records = Records(
        clips=list(snapshot.clips.values()),
        pairs=snapshot.rows(Pair),
        groups=snapshot.groups,
        patches=[patch for patch in snapshot.rows(Patch) if patch.labels],
    )
    for name in _split_names(snapshot):
        yield from _check_split(snapshot, records, name)
    if not snapshot.tables[Placement]:
        yield from _report_unsplit(snapshot.accepted, DEFAULT_SPLIT)
        empty_split = _Split(DEFAULT_SPLIT, SplitSettings(), placements={}, frozen=[])
        yield from _check_unsplit_events(records, empty_split, parts={})


def _split_names(snapshot: Snapshot) -> list[str]:
    """Return the name of each split that has placements, settings or frozen clips."""
    frozen_files = snapshot.tables[FrozenClip].values()
    frozen_names = {split_name(file.rows[0]) for file in frozen_files if file.rows}
    placed_names = {PurePosixPath(file).stem for file in snapshot.tables[Placement]}
    return sorted({*placed_names, *snapshot.split_settings, *frozen_names})


def _check_split(snapshot: Snapshot, records: Records, name: str) -> Iterator[Finding]:
    placements = rows_of_split(name, snapshot.rows(Placement))
    frozen = rows_of_split(name, snapshot.rows(FrozenClip))
    stored_settings = snapshot.split_settings.get(name)
    if stored_settings:
        for error in unknown_part_faults(stored_settings, [*placements, *frozen]):
            yield Finding.from_error(error)
    split = _Split(
        name,
        settings=stored_settings or SplitSettings(),
        placements={placement.unit: placement for placement in placements},
        frozen=frozen,
    )
    assessment = assess_split(
        SplitContents(
            name=name,
            settings=split.settings,
            units=parts_by_unit(placements),
            frozen_clips=frozen,
            records=records,
        )
    )
    # A row that could not be read would look missing to these rules, and be reported twice.
    faulty_files = {fault.file for fault in snapshot.faults}
    if frozen_file(name) not in faulty_files:
        yield from _check_frozen_clips(snapshot, assessment)
    if placements_file(name) not in faulty_files:
        yield from _check_frozen_placements(snapshot, split)
        yield from _check_unsplit_clips(snapshot, split, assessment.parts)
    yield from _check_leaks(split, assessment)
    yield from map(Finding.from_error, assessment.frozen_patch_faults)
    yield from _check_unsplit_events(records, split, assessment.parts)


def _check_frozen_clips(snapshot: Snapshot, assessment: Assessment) -> Iterator[Finding]:
    """Yield a finding for each frozen clip that has changed, and if their list has."""
    for clip_id, error in assessment.frozen_clip_faults:
        if not clip_id or not may_be_in_unreadable_row(snapshot, clip_id):
            yield Finding.from_error(error)


def _check_frozen_placements(snapshot: Snapshot, split: _Split) -> Iterator[Finding]:
    """Yield findings unless a frozen split holds out what it froze, and nothing else."""
    if not split.frozen:
        return
    moved: dict[str, Finding] = {}  # one finding for each source
    for clip in split.frozen:
        placement = split.placements.get(unit_of(clip, split.placements))
        if not clip.withdrawn and (not placement or placement.part != clip.part):
            command = split_command(split.name)
            message = f"{short_name(clip.video)} is frozen in {clip.part}. Run `{command}`."
            moved.setdefault(clip.video, Finding.for_row(placement or clip, "frozen", message))
    yield from moved.values()
    yield from _check_additions_to_frozen_parts(snapshot, split, already_reported=moved)


def _check_additions_to_frozen_parts(
    snapshot: Snapshot, split: _Split, already_reported: Container[str]
) -> Iterator[Finding]:
    """Yield a finding for each placement that holds out an accepted clip which was not frozen."""
    frozen_places = {(unit, clip.part) for clip in split.frozen for unit in (clip.id, clip.video)}
    accepted_units = {unit for clip in snapshot.accepted for unit in (clip.id, clip.video)}
    remedy = "Delete this row." if split.settings.folds else "Move this row to train."
    for unit, placement in split.placements.items():
        if placement.part == TRAIN or (unit, placement.part) in frozen_places:
            continue
        if unit in accepted_units and unit not in already_reported:
            message = f"{placement.part} is frozen, and takes no more. {remedy}"
            yield Finding.for_row(placement, "frozen", message)


def _check_unsplit_clips(
    snapshot: Snapshot, split: _Split, parts: Mapping[str, str]
) -> Iterator[Finding]:
    """Yield a finding if there are accepted clips that `vidi split` would place."""
    # Only this machine knows what is fetched, and frozen folds have no training part to grow.
    if split.settings.only_fetched or (split.frozen and split.settings.folds):
        return
    # A new clip of a frozen group can join no part, so it is not waiting for one.
    frozen_groups = {snapshot.groups.get(clip.video) for clip in split.frozen}
    unplaced = [
        clip
        for clip in snapshot.accepted
        if clip.id not in parts and snapshot.groups[clip.video] not in frozen_groups
    ]
    yield from _report_unsplit(unplaced, split.name)


def _report_unsplit(clips: Sequence[Clip], name: str) -> Iterator[Finding]:
    """Yield one finding, at the first of them, for all the clips that lack a part in a split."""
    if not clips:
        return
    others = len(clips) - 1
    lead = f"this clip and {others:,} more have" if others else "this clip has"
    message = f"{lead} no part in the {name} split yet. Run `{split_command(name)}`."
    subject = f"{name}: {len(clips)} from {clips[0].id}"
    yield Finding.for_row(clips[0], "unsplit", message, subject)


def _check_leaks(split: _Split, assessment: Assessment) -> Iterator[Finding]:
    """Yield an error for each leak, and one warning if a split by clip parts some videos."""
    for leak in assessment.leaks:
        yield Finding.for_row(split.placements.get(leak.unit, leak.member), "leak", leak.message)
    if assessment.leaking_groups and split.settings.by == "clip":
        message = (
            f"this split is by clip, and has {assessment.leaking_groups:,} of its videos in more "
            "than one part. Use a split by group for results that hold on new videos."
        )
        yield Finding(placements_file(split.name), 1, "clip-leak", message, subject=split.name)


def _check_unsplit_events(
    records: Records, split: _Split, parts: Mapping[str, str]
) -> Iterator[Finding]:
    """Yield a finding for each event that `vidi split` would place. `parts` is by clip id."""
    settled = {patch.event for patch in records.patches if patch.id in split.placements}
    if split.settings.frozen_sequences:
        if split.settings.folds:
            return
        # An event with a held-out clip can join neither training nor a frozen part.
        settled |= {clip.event for clip in records.clips if parts.get(clip.id, TRAIN) != TRAIN}
    unplaced = {patch.event: patch for patch in records.patches if patch.event not in settled}
    command = split_command(split.name)
    for event, patch in unplaced.items():
        message = f"{event} has no part in the {split.name} split yet. Run `{command}`."
        yield Finding.for_row(patch, "unsplit", message, subject=f"{split.name}: {event}")
