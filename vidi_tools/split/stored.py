"""Read, check and write the stored files of one split, within an edit of the corpus."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from vidi_tools.corpus import Edit
from vidi_tools.corpus.splits.leaks import find_leaks
from vidi_tools.corpus.splits.parts import (
    infer_settings,
    parts_by_clip,
    parts_by_unit,
    rows_of_split,
    unknown_part_faults,
)
from vidi_tools.corpus.splits.settings import (
    SplitSettings,
    placements_file,
    settings_file,
    stored_settings,
)
from vidi_tools.errors import UsageError
from vidi_tools.records.clips import Clip
from vidi_tools.records.splits import FrozenClip, Placement
from vidi_tools.records.videos import short_name
from vidi_tools.split.options import check_split_name, refuse_changed_options


@dataclass(frozen=True)
class StoredSplit:
    """A split as its files have it before this run.

    `settings` is None if the split has no settings file. A split that is new has no rows either.
    """

    name: str
    settings: SplitSettings | None = None
    placements: Sequence[Placement] = ()
    frozen_clips: Sequence[FrozenClip] = ()


def read_split(edit: Edit, name: str) -> StoredSplit:
    """Return the stored split called `name`, which is empty if there is none yet."""
    all_placements = edit.table(Placement).values()
    check_split_name(name, all_placements)
    return StoredSplit(
        name=name,
        placements=rows_of_split(name, all_placements),
        frozen_clips=edit.withdrawals().screen(
            FrozenClip, rows_of_split(name, edit.table(FrozenClip).values())
        ),
        settings=stored_settings(edit, name),
    )


def reset_split(stored: StoredSplit) -> StoredSplit:
    """Return an empty split to start again from. Refuses to reset a frozen split."""
    if stored.frozen_clips:
        file = stored.frozen_clips[0].file
        raise UsageError(
            f"{file}: this split is frozen, and --reset would change its test clips.\n"
            "Make another with --name, or delete that file to thaw it."
        )
    if stored.settings and stored.settings.frozen_sequences:
        file = settings_file(stored.name)
        raise UsageError(
            f"{file}: its sequences are frozen, and --reset would change them.\n"
            "Make another split with --name, or delete the `frozen_sequences` line."
        )
    return StoredSplit(stored.name)


def resolve_settings(
    edit: Edit, stored: StoredSplit, options: Mapping[str, object], clips: Sequence[Clip]
) -> SplitSettings:
    """Return the split's settings, which the given `options` must not contradict.

    A split that has none gets new ones, which are also written to its file.
    """
    if stored.settings:
        refuse_changed_options(stored.name, stored.settings, options)
        return stored.settings
    if "by" not in options:
        _refuse_parted_videos(stored, clips)
    settings = infer_settings(stored.placements, options)
    write_settings(edit, stored.name, settings)
    return settings


def _refuse_parted_videos(stored: StoredSplit, clips: Sequence[Clip]) -> None:
    """Ask for --by if a split with no settings has a video in two parts.

    Guessing "clip" would keep a leak, and guessing "group" would wreck a split that is by clip.
    """
    if not stored.placements:
        return
    parts = parts_by_clip(clips, parts_by_unit(stored.placements), frozen=())
    leaks = find_leaks((clip.video, parts[clip.id]) for clip in clips if clip.id in parts)
    if leaks:
        raise UsageError(
            f"{settings_file(stored.name)} is missing, and {short_name(min(leaks))} is in more "
            "than one part.\nAdd --by group to mend that, or --by clip to keep the leak."
        )


def check_stored_rows(stored: StoredSplit, settings: SplitSettings) -> None:
    """Raise an error if a row has a part that the split lacks."""
    faults = unknown_part_faults(settings, [*stored.placements, *stored.frozen_clips])
    first_fault = next(faults, None)
    if first_fault:
        raise first_fault


def write_settings(edit: Edit, name: str, settings: SplitSettings) -> None:
    edit.write(settings_file(name), settings.as_toml())


def write_placements(edit: Edit, stored: StoredSplit, units: Mapping[str, str]) -> None:
    """Replace the split's stored rows with `units`, which gives the part of each unit.

    A row that stays keeps any columns that a user has added.
    """
    file = stored.placements[0].file if stored.placements else placements_file(stored.name)
    old_rows = {row.unit: row for row in stored.placements}
    table = edit.table(Placement)
    for unit in old_rows.keys() - units.keys():
        del table[old_rows[unit].key]
    for unit, part in units.items():
        if unit not in old_rows:
            edit.put(Placement(unit=unit, part=part, file=file))
        elif old_rows[unit].part != part:
            edit.put(old_rows[unit].replace(part=part))
