"""Keep the split that imported files bring along."""

from collections import Counter
from collections.abc import Mapping, Set
from dataclasses import dataclass
from itertools import count

from vidi_tools.corpus import Edit, splits
from vidi_tools.records.cells import parse_part
from vidi_tools.records.rows import Clip, Placement
from vidi_tools.records.taxonomy import fold


@dataclass(frozen=True)
class KeptSplit:
    """Where an import put the parts that its files gave."""

    name: str
    leaking_videos: int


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
    settings = splits.infer_settings(rows, list(clips.values()), {"imported": True})
    if stored := splits.stored_settings(edit, name):
        settings = stored.model_copy(update={"by": settings.by, "folds": settings.folds})
    if settings != stored:
        edit.write(splits.settings_file(name), settings.as_toml())
    sides = {(clip.video, units.get(clip.id) or units.get(clip.video)) for clip in clips.values()}
    in_parts = Counter(video for video, part in sides if part)
    return KeptSplit(name, sum(number > 1 for number in in_parts.values()))


def _open_split(edit: Edit) -> str:
    """The default split, unless vidi dealt or froze that: an import must not bend it."""

    def is_open(name: str) -> bool:
        settings = splits.stored_settings(edit, name)
        return not settings or (settings.imported and not settings.frozen)

    others = ("imported" if n == 1 else f"imported-{n}" for n in count(1))
    return "default" if is_open("default") else next(filter(is_open, others))
