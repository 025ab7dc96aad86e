"""Store the split that imported files come with, such as the `split` column of Kinetics.

A split is stored as placements, each of which puts one unit (a whole video, or a single clip) in a
part, such as `train`. The files' split is kept as it is, even if it leaks; the leak is reported.

A split with one part divides nothing, so it does not become the default. It waits under another
name, and becomes the default once an import gives it a second part.

Only the import that first divides the clips can mark a split as by clip, which allows its leaks.
After that, a leak is a fault, whether new rows bring it or a pair that was found since.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass
from itertools import count, takewhile

from vidi_tools.corpus import Edit
from vidi_tools.corpus.splits.groups import find_groups
from vidi_tools.corpus.splits.leaks import find_leaks
from vidi_tools.corpus.splits.parts import infer_settings, parts_by_unit, rows_of_split, unit_of
from vidi_tools.corpus.splits.settings import (
    SplitSettings,
    placements_file,
    settings_file,
    stored_settings,
)
from vidi_tools.records.cells import parse_part
from vidi_tools.records.clips import Clip
from vidi_tools.records.pairs import Pair
from vidi_tools.records.splits import FrozenClip, Placement
from vidi_tools.records.taxonomy import normalise_name

_DEFAULT = "default"
_SPELLINGS_OF_NO_PART = ("", "none", "null", "nan", "n a")  # as `normalise_name` gives them


@dataclass(frozen=True)
class ImportedSplit:
    """The split in which an import stored the parts that its files gave."""

    name: str
    leaking_videos: int  # groups of videos that are in more than one part
    elsewhere: int  # clips that stay in another part than their file says
    by: str  # "clip" if the split came with its leaks; with "group", a leak must be mended


def parse_optional_part(text: str) -> str | None:
    """Return the part that a `split` cell names, or None if the cell is blank or says so."""
    return None if normalise_name(text) in _SPELLINGS_OF_NO_PART else parse_part(text)


def store_split(edit: Edit, parts: Mapping[str, str], added_ids: Set[str]) -> ImportedSplit | None:
    """Store the part that the files give each clip id. Return None if they give none.

    `added_ids` are the clips that this import added. Any other clip keeps the part that it has.
    """
    if not parts:
        return None
    clips = edit.table(Clip)
    groups = find_groups(list(clips.values()), edit.table(Pair).values())
    name = None if added_ids else _find_frozen_import(edit, parts, groups)
    was_divided = True
    if not name:
        name = _choose_split_name(edit)
        stored_part_names = set(_stored_units(edit, name).values())
        was_divided = len(stored_part_names) > 1
        divides = not was_divided and len(stored_part_names.union(parts.values())) > 1
        if divides and _is_unused(edit, _DEFAULT):
            name = _rename_split(edit, name, _DEFAULT)
        _place_clips(edit, name, parts, added_ids)
    stored_parts = _stored_parts(edit, name)
    leaks = _leaking_groups(edit, stored_parts, groups)
    came_with_leaks = False
    if leaks and not was_divided:
        # A leak that only the corpus's pairs show is not the files' own.
        unpaired_groups = find_groups(list(clips.values()), pairs=())
        came_with_leaks = bool(_leaking_groups(edit, stored_parts, unpaired_groups))
    settings = _write_settings(edit, name, came_with_leaks=came_with_leaks)
    elsewhere = sum(stored_parts.get(clip_id, part) != part for clip_id, part in parts.items())
    return ImportedSplit(name, leaking_videos=len(leaks), elsewhere=elsewhere, by=settings.by)


def _leaking_groups(edit: Edit, parts: Mapping[str, str], groups: Mapping[str, str]) -> Set[str]:
    """Return the groups that are in more than one of the `parts`, which are by clip id."""
    clips = edit.table(Clip)
    placed = ((groups[clips[clip_id].video], part) for clip_id, part in parts.items())
    return find_leaks(placed).keys()


def _split_names(edit: Edit) -> Iterator[str]:
    """Yield the names of imported splits: `default` if it exists, `imported`, `imported-2`, ..."""
    if not _is_unused(edit, _DEFAULT):
        yield _DEFAULT
    yield "imported"
    yield from (f"imported-{number}" for number in count(2))


def _is_unused(edit: Edit, name: str) -> bool:
    has_rows = _stored_units(edit, name) or rows_of_split(name, edit.table(FrozenClip).values())
    return not has_rows and not stored_settings(edit, name)


def _choose_split_name(edit: Edit) -> str:
    """Return the first split that an import may add to."""
    return next(name for name in _split_names(edit) if _takes_imports(edit, name))


def _rename_split(edit: Edit, old: str, new: str) -> str:
    """Move the placements and the settings that a split has, if any, and return its new name."""
    placements = edit.table(Placement)
    for placement in rows_of_split(old, list(placements.values())):
        del placements[placement.key]
        edit.put(placement.replace(file=placements_file(new), line=0))
        edit.write(placement.file, None)
    if (settings := edit.read(settings_file(old))) is not None:
        edit.write(settings_file(new), settings)
        edit.write(settings_file(old), None)
    return new


def _takes_imports(edit: Edit, name: str) -> bool:
    """Return False for a split that vidi made or that is frozen, which imports must not alter."""
    if rows_of_split(name, edit.table(FrozenClip).values()):
        return False
    settings = stored_settings(edit, name)
    if not settings:
        return True
    return settings.imported and not settings.frozen and not settings.frozen_sequences


def _find_frozen_import(
    edit: Edit, parts: Mapping[str, str], groups: Mapping[str, str]
) -> str | None:
    """Return the split that an earlier import made of these `parts`, if it was frozen since."""
    clips = edit.table(Clip)
    videos_per_group = Counter(groups.values())
    # A video that is linked to others may have left its part to mend a leak.
    unmoved_parts = {
        clip_id: part
        for clip_id, part in parts.items()
        if clip_id in clips and videos_per_group[groups[clips[clip_id].video]] == 1
    }
    for name in takewhile(lambda name: not _takes_imports(edit, name), _split_names(edit)):
        settings = stored_settings(edit, name)
        was_imported = settings and settings.imported
        if was_imported and unmoved_parts.items() <= _stored_parts(edit, name).items():
            return name
    return None


def _stored_units(edit: Edit, name: str) -> dict[str, str]:
    return parts_by_unit(rows_of_split(name, edit.table(Placement).values()))


def _stored_parts(edit: Edit, name: str) -> dict[str, str]:
    """Return the part that a split's rows give each clip, whatever its status, by id."""
    part_of_unit = _stored_units(edit, name)
    return {
        clip.id: part
        for clip in edit.table(Clip).values()
        if (part := part_of_unit.get(unit_of(clip, part_of_unit)))
    }


def _place_clips(edit: Edit, name: str, parts: Mapping[str, str], added_ids: Set[str]) -> None:
    """Add the placements that `parts` calls for."""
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


def _write_settings(edit: Edit, name: str, *, came_with_leaks: bool) -> SplitSettings:
    """Make a split's settings agree with its placements, and return them."""
    placements = rows_of_split(name, edit.table(Placement).values())
    settings = infer_settings(placements, {"imported": True})
    stored = stored_settings(edit, name)
    if stored:
        folds = max(stored.folds or 0, settings.folds or 0) or None
        settings = stored.model_copy(update={"folds": folds})
    if came_with_leaks:
        settings = settings.model_copy(update={"by": "clip"})
    if settings != stored:
        edit.write(settings_file(name), settings.as_toml())
    return settings
