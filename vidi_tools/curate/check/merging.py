"""Finish git's merge of a table, row by row and cell by cell."""

from collections.abc import Sequence
from typing import Any

from vidi_tools.corpus.store.tables import (
    FileHeading,
    ParsedTable,
    format_rows,
    format_table,
    parse_table,
)
from vidi_tools.corpus.store.text_files import CONFLICT_MARKER
from vidi_tools.records.clips import Clip
from vidi_tools.records.ledgers import Imported
from vidi_tools.records.row import Row
from vidi_tools.records.taxonomy import Taxonomy

_MARKERS = ("<<<<<<< ours", "||||||| base", "=======", ">>>>>>> theirs")
_NEXT_MARKERS = {">": "<", "<": "|=", "|": "=", "=": ">"}


def merge_file[R: Row](
    model: type[R], text: str, ancestor: bytes | None, name: str, taxonomy: Taxonomy
) -> str | None:
    """The file with markers only around the rows in dispute. None if a side cannot be read.

    With no ancestor, from git or from the markers, a row that one side lacks is kept.
    """
    if not (texts := _sides(text)):
        return None
    ours, base, theirs = (
        parse_table(model, data, name, taxonomy)
        for data in (texts[0], texts[1] if ancestor is None else ancestor, texts[2])
    )
    sides = [{row.key: row for row in side.rows} for side in (ours, base, theirs)]
    if _is_unsound(ours, sides[0]) or _is_unsound(theirs, sides[2]):
        return None
    has_base = (ancestor is not None or "\n|||||||" in text) and not base.faults
    if not has_base:
        sides[1] = {}
    settled, disputed = [], []
    for key in sides[0].keys() | sides[2].keys():
        a, old, b = (side.get(key) for side in sides)
        only = a or b
        assert only
        if a and b and (joined := combine(a, b, old, has_base)):
            settled.append(joined)
        elif (a and b) or (old and _cells(only) != _cells(old)):
            disputed.append((a, old, b))
        elif not old:
            settled.append(only)
    rows = [row for side in sides for row in side.values()]
    used = [column for column in model.columns() if any(row.cell(column) for row in rows)]
    both = ours.heading, theirs.heading
    heading = FileHeading(
        list(dict.fromkeys([*(c for h in both for c in h.columns), *used])),
        list(dict.fromkeys(note for h in both for note in h.notes)),
    )
    settled.sort(key=lambda row: row.order)
    hunks = sorted(_hunk(versions, heading, has_base) for versions in disputed)
    return format_table(model, settled, heading).decode() + "".join(hunks)


def combine[R: Row](a: R, b: R, old: R | None, is_new: bool) -> R | None:
    """One row from two versions, or None if they disagree. `is_new`: if no `old`, both added it."""
    changes: dict[str, Any] = {}
    extra = dict(a.extra)
    for column in dict.fromkeys([*a.columns(), *a.extra, *b.extra]):
        ours, theirs, before = a.cell(column), b.cell(column), old.cell(column) if old else None
        if ours == theirs or theirs == before:
            continue
        # What two imports gave, or two searches guessed, adds up.
        if column == "labels" and (isinstance(a, Imported) or (not old and _are_proposals(a, b))):
            changes[column] = tuple(sorted({*getattr(a, column), *getattr(b, column)}))
            continue
        if not old and is_new:
            before = "proposed" if isinstance(a, Clip) and column == "status" else ""
        if column in a.incidental or (column == "lang" and _are_proposals(a, b)):
            before = max(ours, theirs, key=lambda cell: (not cell, cell))
        if before not in (ours, theirs):
            return None
        if before == ours and column in a.columns():
            changes[column] = getattr(b, column)
        elif before == ours:
            extra[column] = theirs
    return a.replace(**changes, extra=extra)


def _are_proposals(a: Row, b: Row) -> bool:
    return isinstance(a, Clip) and a.cell("status") == b.cell("status") == "proposed"


def _sides(text: str) -> list[bytes] | None:
    """Our version, the ancestor and theirs. None if the markers are out of order."""
    sides: dict[str, list[str]] = {"<": [], "|": [], "=": []}
    state = ">"
    for line in text.split("\n"):
        if CONFLICT_MARKER.match(line):
            if line[0] not in _NEXT_MARKERS[state]:
                return None
            state = line[0]
        else:
            for side in sides if state == ">" else state:
                sides[side].append(line)
    return ["\n".join(lines).encode() for lines in sides.values()] if state == ">" else None


def _is_unsound[R: Row](side: ParsedTable[R], by_key: dict[str, R]) -> bool:
    return bool(side.faults) or any(_cells(row) != _cells(by_key[row.key]) for row in side.rows)


def _cells(row: Row) -> dict[str, str]:
    return {c: cell for c in [*row.columns(), *row.extra] if (cell := row.cell(c))}


def _hunk(versions: Sequence[Row | None], heading: FileHeading, has_base: bool) -> str:
    parts = [
        f"{marker}\n{format_rows([row] if row else [], heading.columns)}"
        for marker, row in zip(_MARKERS, versions, strict=False)
        if has_base or marker[0] != "|"
    ]
    return "".join(parts) + _MARKERS[-1] + "\n"
