"""A stored split: its settings, where it puts each unit, and the clips that it has frozen."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence

from vidi_tools.corpus.splits.leaks import find_leaks
from vidi_tools.corpus.splits.settings import TRAIN, SplitSettings
from vidi_tools.corpus.store.corpus import Corpus
from vidi_tools.corpus.store.database import keys_or_all
from vidi_tools.errors import InvalidError
from vidi_tools.records.clips import Clip, Span
from vidi_tools.records.splits import FrozenClip, Placement, split_name


def rows_of_split[SplitRow: (Placement, FrozenClip)](
    name: str, rows: Iterable[SplitRow]
) -> list[SplitRow]:
    """The rows that belong to one split."""
    rows = list(rows)
    one_a_file = {row.file: row for row in rows}
    files = {file for file, row in one_a_file.items() if split_name(row) == name}
    return [row for row in rows if row.file in files]


def unit_of(clip: Span, units: Container[str]) -> str:
    """Return the unit that places a clip: its id if the split lists that, or else its source."""
    return clip.id if clip.id in units else clip.video


def parts_of(
    clips: Iterable[Clip], units: Mapping[str, str], frozen: Iterable[FrozenClip]
) -> dict[str, str]:
    """The part of each accepted clip that has one, by clip id, given the part of each unit."""
    held_out = {row.id: row.part for row in frozen}
    parts = {}
    for clip in clips:
        part = units.get(unit_of(clip, units))
        if held_out:
            # A new clip of a held-out video can join neither its frozen part nor training.
            part = held_out.get(clip.id, part if part == TRAIN else None)
        if part and clip.status == "accepted":
            parts[clip.id] = part
    return parts


def stored_parts(corpus: Corpus, clips: Sequence[Clip], name: str = "default") -> dict[str, str]:
    """The part of each accepted clip that has one in the split `name`, by clip id."""
    ids = keys_or_all([clip.id for clip in clips])
    placed = corpus.rows(Placement, ids and [*ids, *(clip.video for clip in clips)], "unit")
    frozen = corpus.rows(FrozenClip, ids, "id")
    # A row of each file besides, which shows that its split is frozen.
    frozen += corpus.index.rows(
        FrozenClip, "rowid IN (SELECT min(rowid) FROM frozen GROUP BY file)"
    )
    return parts_of(
        clips,
        {row.unit: row.part for row in rows_of_split(name, placed)},
        rows_of_split(name, frozen),
    )


def infer_settings(
    rows: Sequence[Placement], clips: Sequence[Clip], given: Mapping[str, object]
) -> SplitSettings:
    """Settings for a new split, or for one that was imported or typed, which they must keep."""
    inferred: dict[str, object] = {}
    folds = [int(row.part.removeprefix("fold")) for row in rows if row.part.startswith("fold")]
    if folds and "ratios" not in given:
        inferred["folds"] = max(2, *folds)
    parts = parts_of(clips, {row.unit: row.part for row in rows}, ())
    if find_leaks((clip.video, parts[clip.id]) for clip in clips if clip.id in parts):
        inferred["by"] = "clip"
    return SplitSettings.model_validate({**inferred, **given})


def unknown_part_faults(
    settings: SplitSettings, rows: Iterable[Placement | FrozenClip]
) -> Iterator[InvalidError]:
    """The stored parts that the split does not have."""
    parts = list(settings.shares)
    for row in rows:
        if row.part not in parts:
            message = (
                f"{row.part} is not a part of this split, which has {parts[0]} to {parts[-1]}. "
                "Correct the row, or start again with --reset or --name."
            )
            yield InvalidError("part", message, row.file, row.line)
