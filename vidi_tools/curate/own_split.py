"""Keep the split that imported files bring along."""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from itertools import count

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


@dataclass(frozen=True)
class KeptSplit:
    """Where an import put the parts that its files gave."""

    name: str
    leaking_videos: int
    elsewhere: int  # clips that stay in another part than their file says


def own_part(text: str) -> str | None:
    """The part that a file gives a clip, if any."""
    return None if normalise_name(text) in ("", "none", "null", "nan", "n a") else parse_part(text)


def keep_split(edit: Edit, parts: Mapping[str, str], new: Set[str]) -> KeptSplit | None:
    """Place the clips of `parts`. One that is not `new` and has a part keeps it."""
    if not parts:
        return None
    name, clips = _open_split(edit), edit.table(Clip)
    rows = rows_of_split(name, edit.table(Placement).values())
    file = rows[0].file if rows else placements_file(name)
    units = {row.unit: row.part for row in rows}
    known = set(units)
    for clip in sorted((clips[i] for i in parts if i in clips), key=lambda clip: clip.order):
        part = parts[clip.id]
        # A video is placed whole, until one of its clips says otherwise.
        unit = clip.video if units.get(clip.video, part) == part else clip.id
        if unit not in units and (clip.id in new or clip.video not in known):
            units[unit] = part
            edit.put(Placement(unit=unit, part=part, file=file))
    rows = rows_of_split(name, edit.table(Placement).values())
    placed = {c.id: p for c in clips.values() if (p := units.get(unit_of(c, units)))}
    groups = find_groups(list(clips.values()), edit.table(Pair).values())
    leaking = len(find_leaks((groups[clips[i].video], part) for i, part in placed.items()))
    elsewhere = sum(placed.get(clip_id, part) != part for clip_id, part in parts.items())
    settings = infer_settings(rows, [], {"imported": True, "by": "clip" if leaking else "group"})
    if stored := stored_settings(edit, name):
        settings = stored.model_copy(update={"by": settings.by, "folds": settings.folds})
    if settings != stored:
        edit.write(settings_file(name), settings.as_toml())
    return KeptSplit(name, leaking, elsewhere)


def _open_split(edit: Edit) -> str:
    """The default split, unless vidi dealt or froze that: an import must not bend it."""

    def is_open(name: str) -> bool:
        settings = stored_settings(edit, name)
        return not settings or (settings.imported and not settings.frozen)

    others = ("imported" if n == 1 else f"imported-{n}" for n in count(1))
    return "default" if is_open("default") else next(filter(is_open, others))
