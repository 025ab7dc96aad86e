"""Keep the split that imported files bring along."""

from collections import Counter
from collections.abc import Mapping, Set
from dataclasses import dataclass
from itertools import count

from vidi_tools.corpus import Edit, splits
from vidi_tools.corpus.groups import find_groups
from vidi_tools.records.cells import parse_part
from vidi_tools.records.rows import Clip, Pair, Placement
from vidi_tools.records.taxonomy import fold


@dataclass(frozen=True)
class KeptSplit:
    """Where an import put the parts that its files gave."""

    name: str
    leaking_videos: int
    elsewhere: int  # clips that stay in another part than their file says


def own_part(text: str) -> str | None:
    """The part that a file gives a clip, if any."""
    return None if fold(text) in ("", "none", "null", "nan", "n a") else parse_part(text)


def keep_split(edit: Edit, parts: Mapping[str, str], new: Set[str]) -> KeptSplit | None:
    """Place the clips of `parts`. One that is not `new` and has a part keeps it."""
    if not parts:
        return None
    name, clips = _open_split(edit), edit.table(Clip)
    rows = splits.rows_of(name, edit.table(Placement).values())
    file = rows[0].file if rows else splits.placements_file(name)
    units = {row.unit: row.part for row in rows}
    known = set(units)
    for clip in sorted((clips[i] for i in parts if i in clips), key=lambda clip: clip.order):
        part = parts[clip.id]
        # A video is placed whole, until one of its clips says otherwise.
        unit = clip.video if units.get(clip.video, part) == part else clip.id
        if unit not in units and (clip.id in new or clip.video not in known):
            units[unit] = part
            edit.put(Placement(unit=unit, part=part, file=file))
    rows = splits.rows_of(name, edit.table(Placement).values())
    placed = {c.id: p for c in clips.values() if (p := units.get(c.id) or units.get(c.video))}
    groups = find_groups(list(clips.values()), edit.table(Pair).values())
    sides = {(groups[clips[clip_id].video], part) for clip_id, part in placed.items()}
    leaking = sum(number > 1 for number in Counter(group for group, _ in sides).values())
    elsewhere = sum(placed.get(clip_id, part) != part for clip_id, part in parts.items())
    settings = splits.infer_settings(
        rows, [], {"imported": True, "by": "clip" if leaking else "group"}
    )
    if stored := splits.stored_settings(edit, name):
        settings = stored.model_copy(update={"by": settings.by, "folds": settings.folds})
    if settings != stored:
        edit.write(splits.settings_file(name), settings.as_toml())
    return KeptSplit(name, leaking, elsewhere)


def _open_split(edit: Edit) -> str:
    """The default split, unless vidi dealt or froze that: an import must not bend it."""

    def is_open(name: str) -> bool:
        settings = splits.stored_settings(edit, name)
        return not settings or (settings.imported and not settings.frozen)

    others = ("imported" if n == 1 else f"imported-{n}" for n in count(1))
    return "default" if is_open("default") else next(filter(is_open, others))
