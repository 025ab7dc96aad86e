"""Work out each clip's part from the stored rows of a split.

A split's file gives a part to *units*: usually to a source video, and so to all of its clips, but
sometimes to a single clip. In a frozen split, the list of frozen clips outranks that file.
"""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence

from vidi_tools.corpus.splits.settings import (
    DEFAULT_SPLIT,
    FOLD_PREFIX,
    MIN_FOLDS,
    TRAIN,
    SplitSettings,
)
from vidi_tools.corpus.store.corpus import Corpus
from vidi_tools.corpus.store.database import keys_or_all
from vidi_tools.errors import InvalidError, UsageError
from vidi_tools.records.clips import Clip, Span
from vidi_tools.records.splits import FrozenClip, Placement, split_name

_FIRST_ROW_OF_EACH_FROZEN_FILE = "rowid IN (SELECT min(rowid) FROM frozen GROUP BY file)"


def split_names_by_file(rows: Iterable[Placement | FrozenClip]) -> dict[str, str]:
    """Return the name of the split that each of the rows' files belongs to."""
    # Parsing a path is slow, so it is done once for each file and not for each row.
    one_row_per_file = {row.file: row for row in rows}
    return {file: split_name(row) for file, row in one_row_per_file.items()}


def rows_of_split[SplitRow: (Placement, FrozenClip)](
    name: str, rows: Iterable[SplitRow]
) -> list[SplitRow]:
    """Return those of the rows that belong to the split called `name`."""
    rows = list(rows)
    split_of_file = split_names_by_file(rows)
    return [row for row in rows if split_of_file[row.file] == name]


def withdrawn_from(name: str, frozen: Iterable[FrozenClip]) -> list[FrozenClip]:
    """Return the frozen clips of the split called `name` whose sources were withdrawn."""
    return rows_of_split(name, (row for row in frozen if row.withdrawn))


def parts_by_unit(placements: Iterable[Placement]) -> dict[str, str]:
    """Return the rows of one split as a mapping from each unit to its part."""
    return {row.unit: row.part for row in placements}


def unit_of(clip: Span, units: Container[str]) -> str:
    """Return the unit that places a clip: its id if the split lists that, or else its source."""
    return clip.id if clip.id in units else clip.video


def parts_by_clip(
    clips: Iterable[Clip], units: Mapping[str, str], frozen: Iterable[FrozenClip]
) -> dict[str, str]:
    """Return the part of each accepted clip that has one, by clip id.

    `units` maps each unit of one split to its part, and `frozen` is that split's frozen clips.
    """
    frozen_parts = {row.id: row.part for row in frozen}
    parts = {}
    for clip in clips:
        part = units.get(unit_of(clip, units))
        if frozen_parts:
            # A new clip of a held-out video can join neither its frozen part nor training.
            part_if_not_frozen = TRAIN if part == TRAIN else None
            part = frozen_parts.get(clip.id, part_if_not_frozen)
        if part and clip.status == "accepted":
            parts[clip.id] = part
    return parts


def stored_parts(
    corpus: Corpus, clips: Sequence[Clip], name: str = DEFAULT_SPLIT
) -> dict[str, str]:
    """Return the part that the stored split `name` gives each accepted clip, by clip id.

    Clips that have no part are left out. For a few clips, only their own rows are read.
    """
    clip_ids = keys_or_all([clip.id for clip in clips])
    units = None if clip_ids is None else [*clip_ids, *(clip.video for clip in clips)]
    placements = corpus.rows(Placement, units, "unit")
    frozen = corpus.rows(FrozenClip, clip_ids, "id")
    # One row of each file shows that its split is frozen, even if none of these clips is.
    frozen += corpus.index.rows(FrozenClip, _FIRST_ROW_OF_EACH_FROZEN_FILE)
    part_of_unit = parts_by_unit(rows_of_split(name, placements))
    return parts_by_clip(clips, part_of_unit, rows_of_split(name, frozen))


def infer_settings(rows: Sequence[Placement], given: Mapping[str, object]) -> SplitSettings:
    """Return the settings for a split that has no settings file.

    The options that were `given` come first. If the split already has `rows`, because it was
    imported or typed by hand, they give the number of folds. `by` is never inferred, since a leak
    in the rows does not show that anyone wanted one.
    """
    inferred: dict[str, object] = {}
    fold_numbers = [
        int(row.part.removeprefix(FOLD_PREFIX)) for row in rows if row.part.startswith(FOLD_PREFIX)
    ]
    if fold_numbers and "ratios" not in given:
        inferred["folds"] = max(MIN_FOLDS, *fold_numbers)
    return SplitSettings.model_validate({**inferred, **given})


def unknown_part_faults(
    settings: SplitSettings, rows: Iterable[Placement | FrozenClip]
) -> Iterator[InvalidError]:
    """Yield an error for each row whose part the split does not have, such as fold 6 of 5."""
    parts = list(settings.shares)
    for row in rows:
        if row.part not in parts:
            message = (
                f"{row.part} is not a part of this split, which has {parts[0]} to {parts[-1]}. "
                "Correct the row, or start again with --reset or --name."
            )
            yield InvalidError("part", message, row.file, row.line)


def missing_split_error(name: str) -> UsageError:
    """Return the error for a command that needs a split which has not been made."""
    return UsageError(f"there is no split {name!r}. Run `{split_command(name)}` first.")


def split_command(name: str) -> str:
    """Return the command that makes, extends or mends the split called `name`."""
    return "vidi split" if name == DEFAULT_SPLIT else f"vidi split --name {name}"
