"""Rules that hold between rows and files: repeats, references and splits."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from vidi_tools.corpus.query.snapshot import Snapshot
from vidi_tools.corpus.splits.frozen import frozen_faults
from vidi_tools.corpus.splits.groups import disagreeing_copies, giant_groups
from vidi_tools.corpus.splits.leaks import find_leaks
from vidi_tools.corpus.splits.parts import rows_of_split, unit_of, unknown_part_faults
from vidi_tools.corpus.splits.sequences import frozen_sequence_faults, leaking_patches
from vidi_tools.corpus.splits.settings import TRAIN, SplitSettings, frozen_file, placements_file
from vidi_tools.corpus.store.tables import repeated_row_error
from vidi_tools.curate.check.findings import Finding
from vidi_tools.records.boxes import Box
from vidi_tools.records.clips import Clip
from vidi_tools.records.pairs import Pair
from vidi_tools.records.patches import Patch
from vidi_tools.records.row import Row
from vidi_tools.records.splits import FrozenClip, Placement, split_name
from vidi_tools.records.tables import TABLES
from vidi_tools.records.videos import short_name


def check_references(snapshot: Snapshot) -> Iterator[Finding]:
    """No key stands twice, and each id or source that a row names has a clip."""
    conflicted = {fault.file for fault in snapshot.faults if fault.rule == "merge-conflict"}
    for model in TABLES:
        seen: dict[str, Row] = {}
        for row in snapshot.rows(model):
            if (first := seen.setdefault(row.key, row)) is row or row.file in conflicted:
                continue
            if isinstance(row, Placement) and row.part != first.cell("part"):
                message = f"line {first.line} puts this in {first.cell('part')}. Keep one of them."
                yield Finding.at(row, "leak", message)
            else:
                yield Finding.of(repeated_row_error(row, first))
    patches = {patch.id for patch in snapshot.rows(Patch)}
    patches.update(name for file in snapshot.tables[Patch].values() for name in file.unread)
    units = [(row, row.unit) for row in snapshot.rows(Placement) if row.unit not in patches]
    ends = [(pair, end) for pair in snapshot.rows(Pair) for end in (pair.a, pair.b)]
    for row, name in [*units, *ends, *((box, box.id) for box in snapshot.rows(Box))]:
        if (
            name not in snapshot.clips
            and name not in snapshot.groups
            and not _unread(snapshot, name)
        ):
            message = (
                f"no clip has {short_name(name)}. Delete this row, or restore the clip as rejected."
            )
            yield Finding.at(row, "dangling-reference", message)


def _unread(snapshot: Snapshot, name: str) -> bool:
    """Whether a row that could not be read may be the one, whose fault is reported already."""
    files = snapshot.tables[Clip].values()
    return any(name in file.unread or (file.faults and not file.heading.columns) for file in files)


def check_pairs(snapshot: Snapshot) -> Iterator[Finding]:
    """Copies share their labels, and no chain of pairs swallows the corpus."""
    pairs, clips = snapshot.rows(Pair), snapshot.clips
    for pair in disagreeing_copies(clips, pairs):
        a, b = ("; ".join(clips[end].labels) for end in (pair.a, pair.b))
        message = f"these copies are labelled {a} and {b}. Relabel one, or deny the pair."
        yield Finding.at(pair, "copy-labels", message, pair.key)
    giants = giant_groups(list(clips.values()), snapshot.groups) if pairs else {}
    for group, (videos, size) in giants.items():
        message = (
            f"pairs join {videos} videos and {size} clips to {short_name(group)}. Deny wrong ones."
        )
        yield Finding(Pair.pattern, 1, "giant-group", message, group)


def check_splits(snapshot: Snapshot) -> Iterator[Finding]:
    """Each split: its parts, its leaks, what it has frozen and what it lacks."""
    placements, frozen_rows = snapshot.rows(Placement), snapshot.rows(FrozenClip)
    frozen_names = {split_name(row) for row in {row.file: row for row in frozen_rows}.values()}
    broken = {fault.file for fault in snapshot.faults}
    for name in sorted({*snapshot.parts, *snapshot.split_settings, *frozen_names}):
        rows, frozen = rows_of_split(name, placements), rows_of_split(name, frozen_rows)
        settings = snapshot.split_settings.get(name)
        if settings:
            yield from map(Finding.of, unknown_part_faults(settings, [*rows, *frozen]))
        settings, units = settings or SplitSettings(), {row.unit: row for row in rows}
        if frozen_file(name) not in broken:
            for clip_id, fault in frozen_faults(name, settings, frozen, snapshot.clips):
                if not clip_id or not _unread(snapshot, clip_id):
                    yield Finding.of(fault)
        if placements_file(name) not in broken:
            yield from _check_frozen_places(snapshot, units, frozen)
            yield from _check_unsplit(snapshot, name, settings, frozen)
        yield from _check_leaks(snapshot, name, settings, units)
        yield from _check_sequences(snapshot, name, settings, units)
    if snapshot.accepted and not snapshot.parts:
        yield from _unsplit(snapshot.accepted, "default")
    if not snapshot.parts:
        yield from _check_sequences(snapshot, "default", SplitSettings(), {})


def _check_leaks(
    snapshot: Snapshot, name: str, settings: SplitSettings, units: Mapping[str, Placement]
) -> Iterator[Finding]:
    first_rows: dict[tuple[str, str], Placement] = {}  # by group and part
    for clip in snapshot.accepted:
        if row := units.get(unit_of(clip, units)):
            first_rows.setdefault((snapshot.groups[clip.video], row.part), row)
    leaks = [
        [first_rows[group, part] for part in sorted(parts, key=lambda part: (part != TRAIN, part))]
        for group, parts in find_leaks(first_rows).items()
    ]
    if leaks and settings.by == "clip":
        message = (
            f"this split is by clip, and has {len(leaks):,} of its videos in more than one part. "
            "Use a split by group for results that hold on new videos."
        )
        yield Finding(leaks[0][0].file, 1, "clip-leak", message, name)
        return
    for first, *others in leaks:
        for row in others:
            message = (
                f"{short_name(row.unit)} is in {row.part}, and in one group with "
                f"{short_name(first.unit)} in {first.part} (line {first.line}). Run `vidi split`."
            )
            yield Finding.at(row, "leak", message)


def _check_sequences(
    snapshot: Snapshot, name: str, settings: SplitSettings, units: Mapping[str, Placement]
) -> Iterator[Finding]:
    patches = [patch for patch in snapshot.rows(Patch) if patch.labels]
    parts = {patch.id: units[patch.id].part for patch in patches if patch.id in units}
    yield from map(Finding.of, frozen_sequence_faults(name, settings, patches, parts))
    for patch in {
        patch.event: patch for patch in leaking_patches(patches, parts, settings)
    }.values():
        message = (
            f"patches of {patch.event} are held out beside others in another part. Run `vidi "
            "split`."
        )
        yield Finding.at(units[patch.id], "leak", message)
    is_trained = defaultdict(set)
    for patch in (patch for patch in patches if patch.id in parts):
        is_trained[patch.event].add(parts[patch.id] == TRAIN)
    for clip in snapshot.accepted if len({patch.event for patch in patches}) > 1 else ():
        row = units.get(clip.video)
        if row and is_trained.get(clip.event) == {row.part != TRAIN}:
            message = (
                f"the patches of its event, {clip.event}, are on the other side. Run `vidi split`."
            )
            yield Finding.at(row, "leak", message)
    for event, patch in {p.event: p for p in patches if p.event not in is_trained}.items():
        message = f"{event} has no part in the {name} split yet. Run `vidi split`."
        yield Finding.at(patch, "unsplit", message, f"{name}: {event}")


def _check_frozen_places(
    snapshot: Snapshot, units: Mapping[str, Placement], frozen: Sequence[FrozenClip]
) -> Iterator[Finding]:
    """The placements must hold out what is frozen, and nothing else."""
    held_out = {(unit, clip.part) for clip in frozen for unit in (clip.id, clip.video)}
    moved: dict[str, Finding] = {}
    for clip in frozen:
        row = units.get(unit_of(clip, units))
        if not row or row.part != clip.part:
            message = f"{short_name(clip.video)} is frozen in {clip.part}. Run `vidi split`."
            moved.setdefault(clip.video, Finding.at(row or clip, "frozen", message))
    yield from moved.values()
    accepted = {unit for clip in snapshot.accepted for unit in (clip.id, clip.video)}
    for unit, row in units.items() if frozen else ():
        is_new = row.part != TRAIN and (unit, row.part) not in held_out and unit not in moved
        if is_new and unit in accepted:
            message = f"{row.part} is frozen, and takes no more. Move this row to train."
            yield Finding.at(row, "frozen", message)


def _check_unsplit(
    snapshot: Snapshot, name: str, settings: SplitSettings, frozen: Sequence[FrozenClip]
) -> Iterator[Finding]:
    """The clips that `vidi split` would place."""
    if settings.only_fetched or (frozen and settings.folds):
        return
    closed, parts = (
        {snapshot.groups.get(clip.video) for clip in frozen},
        snapshot.parts.get(name, {}),
    )
    waiting = (clip for clip in snapshot.accepted if clip.id not in parts)
    yield from _unsplit([c for c in waiting if snapshot.groups[c.video] not in closed], name)


def _unsplit(clips: Sequence[Clip], name: str) -> Iterator[Finding]:
    if clips:
        more = f" and {len(clips) - 1:,} more have" if len(clips) > 1 else " has"
        command = "vidi split" + f" --name {name}" * (name != "default")
        message = f"this clip{more} no part in the {name} split yet. Run `{command}`."
        yield Finding.at(clips[0], "unsplit", message, f"{name}: {len(clips)} from {clips[0].id}")
