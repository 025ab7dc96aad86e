"""Store the split that imported files come with, such as the `split` column of Kinetics.

A split is stored as placements, each of which puts one unit (a whole video, or a single clip) in a
part, such as `train`. The files' split is kept as it is, even if it leaks; the leak is reported.
"""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from itertools import chain, count

from vidi_tools.corpus import Edit
from vidi_tools.corpus.splits.groups import find_groups
from vidi_tools.corpus.splits.leaks import find_leaks
from vidi_tools.corpus.splits.parts import infer_settings, rows_of_split, unit_of
from vidi_tools.corpus.splits.settings import placements_file, settings_file, stored_settings
from vidi_tools.records.cells import parse_part
from vidi_tools.records.clips import Clip
from vidi_tools.records.pairs import Pair
from vidi_tools.records.splits import Placement
from vidi_tools.records.taxonomy import normalise_name

_SPELLINGS_OF_NO_PART = ("", "none", "null", "nan", "n a")  # as `normalise_name` gives them


@dataclass(frozen=True)
class ImportedSplit:
    """The split in which an import stored the parts that its files gave."""

    name: str
    leaking_videos: int  # groups of videos that are in more than one part
    elsewhere: int  # clips that stay in another part than their file says


def parse_optional_part(text: str) -> str | None:
    """Return the part that a `split` cell names, or None if the cell is blank or says so."""
    return None if normalise_name(text) in _SPELLINGS_OF_NO_PART else parse_part(text)


def store_split(edit: Edit, parts: Mapping[str, str], added_ids: Set[str]) -> ImportedSplit | None:
    """Store the part that the files give each clip id. Return None if they give none.

    `added_ids` are the clips that this import added. Any other clip keeps the part that it has.
    """
    if not parts:
        return None
    name = _choose_split_name(edit)
    part_of_unit = _place_clips(edit, name, parts, added_ids)
    clips = edit.table(Clip)
    stored_parts = {}
    for clip in clips.values():
        if part := part_of_unit.get(unit_of(clip, part_of_unit)):
            stored_parts[clip.id] = part
    groups = find_groups(list(clips.values()), edit.table(Pair).values())
    leaks = find_leaks(
        (groups[clips[clip_id].video], part) for clip_id, part in stored_parts.items()
    )
    _write_settings(edit, name, has_leaks=bool(leaks))
    elsewhere = sum(stored_parts.get(clip_id, part) != part for clip_id, part in parts.items())
    return ImportedSplit(name, leaking_videos=len(leaks), elsewhere=elsewhere)


def _choose_split_name(edit: Edit) -> str:
    """Return the first of `default`, `imported`, `imported-2`, ... that an import may add to."""
    numbered_names = (f"imported-{number}" for number in count(2))
    names = chain(["default", "imported"], numbered_names)
    return next(name for name in names if _takes_imports(edit, name))


def _takes_imports(edit: Edit, name: str) -> bool:
    """Return False for a split that vidi made or that is frozen, which imports must not alter."""
    settings = stored_settings(edit, name)
    return not settings or (settings.imported and not settings.frozen)


def _place_clips(
    edit: Edit, name: str, parts: Mapping[str, str], added_ids: Set[str]
) -> dict[str, str]:
    """Add the placements that `parts` calls for, and return the part of every unit of the split."""
    placements = rows_of_split(name, edit.table(Placement).values())
    file = placements[0].file if placements else placements_file(name)
    part_of_unit = {placement.unit: placement.part for placement in placements}
    units_before = set(part_of_unit)
    stored_clips = edit.table(Clip)
    clips = [stored_clips[clip_id] for clip_id in parts if clip_id in stored_clips]
    for clip in sorted(clips, key=lambda clip: clip.sort_key):
        part = parts[clip.id]
        # A video is placed whole. Only a clip that disagrees with it gets a row of its own.
        agrees_with_video = part_of_unit.get(clip.video, part) == part
        unit = clip.video if agrees_with_video else clip.id
        had_part = clip.id not in added_ids and clip.video in units_before
        if unit not in part_of_unit and not had_part:
            part_of_unit[unit] = part
            edit.put(Placement(unit=unit, part=part, file=file))
    return part_of_unit


def _write_settings(edit: Edit, name: str, *, has_leaks: bool) -> None:
    """Make a split's settings agree with its placements. One that leaks is marked as by clip."""
    placements = rows_of_split(name, edit.table(Placement).values())
    given = {"imported": True, "by": "clip" if has_leaks else "group"}
    settings = infer_settings(placements, [], given)
    stored = stored_settings(edit, name)
    if stored:
        settings = stored.model_copy(update={"by": settings.by, "folds": settings.folds})
    if settings != stored:
        edit.write(settings_file(name), settings.as_toml())
