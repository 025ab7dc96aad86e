"""Rules for the stored splits: no leaks, no change to what is frozen, and nothing left unplaced.

A split puts each unit (a source, a clip or a satellite patch) in a part, such as `train`; the row
that says so is a placement. Every part but `train` is held out. A group is a set of sources that
must share a part, and it leaks if they do not. A frozen split lists its held-out clips, which may
then not change.
"""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass

from vidi_tools.corpus.query.snapshot import Snapshot
from vidi_tools.corpus.splits.frozen import frozen_faults
from vidi_tools.corpus.splits.leaks import find_leaks
from vidi_tools.corpus.splits.parts import rows_of_split, unit_of, unknown_part_faults
from vidi_tools.corpus.splits.sequences import frozen_sequence_faults, leaking_patches
from vidi_tools.corpus.splits.settings import TRAIN, SplitSettings, frozen_file, placements_file
from vidi_tools.curate.check.findings import Finding
from vidi_tools.curate.check.references import may_be_in_unreadable_row
from vidi_tools.records.clips import Clip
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
    for name in _split_names(snapshot):
        yield from _check_split(snapshot, name)
    if not snapshot.parts:
        empty_split = _Split("default", SplitSettings(), placements={}, frozen=[])
        yield from _report_unsplit(snapshot.accepted, empty_split.name)
        yield from _check_patches(snapshot, empty_split)


def _split_names(snapshot: Snapshot) -> list[str]:
    """Return the name of each split that has placements, settings or frozen clips."""
    frozen_files = snapshot.tables[FrozenClip].values()
    frozen_names = {split_name(file.rows[0]) for file in frozen_files if file.rows}
    return sorted({*snapshot.parts, *snapshot.split_settings, *frozen_names})


def _check_split(snapshot: Snapshot, name: str) -> Iterator[Finding]:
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
    # A row that could not be read would look missing to these rules, and be reported twice.
    faulty_files = {fault.file for fault in snapshot.faults}
    if frozen_file(name) not in faulty_files:
        yield from _check_frozen_clips(snapshot, split)
    if placements_file(name) not in faulty_files:
        yield from _check_frozen_placements(snapshot, split)
        yield from _check_unsplit_clips(snapshot, split)
    yield from _check_leaks(snapshot, split)
    yield from _check_patches(snapshot, split)


def _check_frozen_clips(snapshot: Snapshot, split: _Split) -> Iterator[Finding]:
    """Yield a finding for each frozen clip that has changed, and if their list has."""
    for clip_id, error in frozen_faults(split.name, split.settings, split.frozen, snapshot.clips):
        if not clip_id or not may_be_in_unreadable_row(snapshot, clip_id):
            yield Finding.from_error(error)


def _check_frozen_placements(snapshot: Snapshot, split: _Split) -> Iterator[Finding]:
    """Yield findings unless a frozen split holds out what it froze, and nothing else."""
    if not split.frozen:
        return
    moved: dict[str, Finding] = {}  # one finding for each source
    for clip in split.frozen:
        placement = split.placements.get(unit_of(clip, split.placements))
        if not placement or placement.part != clip.part:
            message = f"{short_name(clip.video)} is frozen in {clip.part}. Run `vidi split`."
            moved.setdefault(clip.video, Finding.for_row(placement or clip, "frozen", message))
    yield from moved.values()
    yield from _check_additions_to_frozen_parts(snapshot, split, already_reported=moved)


def _check_additions_to_frozen_parts(
    snapshot: Snapshot, split: _Split, already_reported: Container[str]
) -> Iterator[Finding]:
    """Yield a finding for each placement that holds out an accepted clip which was not frozen."""
    frozen_places = {(unit, clip.part) for clip in split.frozen for unit in (clip.id, clip.video)}
    accepted_units = {unit for clip in snapshot.accepted for unit in (clip.id, clip.video)}
    for unit, placement in split.placements.items():
        if placement.part == TRAIN or (unit, placement.part) in frozen_places:
            continue
        if unit in accepted_units and unit not in already_reported:
            message = f"{placement.part} is frozen, and takes no more. Move this row to train."
            yield Finding.for_row(placement, "frozen", message)


def _check_unsplit_clips(snapshot: Snapshot, split: _Split) -> Iterator[Finding]:
    """Yield a finding if there are accepted clips that `vidi split` would place."""
    # Only this machine knows what is fetched, and frozen folds have no training part to grow.
    if split.settings.only_fetched or (split.frozen and split.settings.folds):
        return
    # A new clip of a frozen group can join no part, so it is not waiting for one.
    frozen_groups = {snapshot.groups.get(clip.video) for clip in split.frozen}
    parts = snapshot.parts.get(split.name, {})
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
    command = "vidi split" if name == "default" else f"vidi split --name {name}"
    message = f"{lead} no part in the {name} split yet. Run `{command}`."
    subject = f"{name}: {len(clips)} from {clips[0].id}"
    yield Finding.for_row(clips[0], "unsplit", message, subject)


def _check_leaks(snapshot: Snapshot, split: _Split) -> Iterator[Finding]:
    """Yield an error for each extra part of a group; or one warning, if the split is by clip."""
    leaks = _leaking_placements(snapshot, split)
    if leaks and split.settings.by == "clip":
        message = (
            f"this split is by clip, and has {len(leaks):,} of its videos in more than one part. "
            "Use a split by group for results that hold on new videos."
        )
        first_placement = leaks[0][0]
        yield Finding(first_placement.file, 1, "clip-leak", message, subject=split.name)
        return
    for first, *others in leaks:
        for placement in others:
            message = (
                f"{short_name(placement.unit)} is in {placement.part}, and in one group with "
                f"{short_name(first.unit)} in {first.part} (line {first.line}). Run `vidi split`."
            )
            yield Finding.for_row(placement, "leak", message)


def _leaking_placements(snapshot: Snapshot, split: _Split) -> list[list[Placement]]:
    """Return, for each group that leaks, one placement from each of its parts: `train` first."""
    placements = split.placements
    first_placements: dict[tuple[str, str], Placement] = {}  # by group and part
    for clip in snapshot.accepted:
        if placement := placements.get(unit_of(clip, placements)):
            first_placements.setdefault((snapshot.groups[clip.video], placement.part), placement)
    leaks = []
    position = {key: number for number, key in enumerate(first_placements)}
    for group, parts in find_leaks(first_placements).items():
        train_first = sorted(parts, key=lambda part: (part != TRAIN, position[group, part]))
        leaks.append([first_placements[group, part] for part in train_first])
    return leaks


def _check_patches(snapshot: Snapshot, split: _Split) -> Iterator[Finding]:
    """Yield the findings about a split's labelled satellite patches, and their events' clips."""
    patches = [patch for patch in snapshot.rows(Patch) if patch.labels]
    placed = [patch for patch in patches if patch.id in split.placements]
    parts = {patch.id: split.placements[patch.id].part for patch in placed}
    for error in frozen_sequence_faults(split.name, split.settings, patches, parts):
        yield Finding.from_error(error)

    leaking = {patch.event: patch for patch in leaking_patches(patches, parts, split.settings)}
    for event, patch in leaking.items():
        message = (
            f"patches of {event} are held out beside others in another part. Run `vidi split`."
        )
        yield Finding.for_row(split.placements[patch.id], "leak", message)

    parts_of_event = defaultdict(set)
    for patch in placed:
        parts_of_event[patch.event].add(parts[patch.id])
    # A lone event is split in blocks of ground, so its clips have no side to keep to.
    if len({patch.event for patch in patches}) > 1:
        yield from _check_clips_follow_events(snapshot, split, parts_of_event)

    unplaced = {patch.event: patch for patch in patches if patch.event not in parts_of_event}
    for event, patch in unplaced.items():
        message = f"{event} has no part in the {split.name} split yet. Run `vidi split`."
        yield Finding.for_row(patch, "unsplit", message, subject=f"{split.name}: {event}")


def _check_clips_follow_events(
    snapshot: Snapshot, split: _Split, parts_of_event: Mapping[str, set[str]]
) -> Iterator[Finding]:
    """Yield a leak for each training clip whose event is wholly held out, or the reverse."""
    for clip in snapshot.accepted:
        patch_parts = parts_of_event.get(clip.event)
        placement = split.placements.get(clip.video)
        if not patch_parts or not placement:
            continue
        clip_is_held_out = placement.part != TRAIN
        if all((part != TRAIN) != clip_is_held_out for part in patch_parts):
            message = (
                f"the patches of its event, {clip.event}, are on the other side. Run `vidi split`."
            )
            yield Finding.for_row(placement, "leak", message)
