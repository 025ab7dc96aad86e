"""Finish git's merge of a CSV table, row by row and cell by cell.

Git merges by lines, so it marks a conflict wherever two branches touch the same or neighbouring
lines. This module redoes the three-way merge by each row's key. As in git, the versions are called
ours, theirs, and the base: their common ancestor.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from vidi_tools.corpus.store.conflicts import CONFLICT_MARKER
from vidi_tools.corpus.store.tables import (
    FileHeading,
    ParsedTable,
    format_rows,
    format_table,
    parse_table,
)
from vidi_tools.records.clips import Clip
from vidi_tools.records.ledgers import Imported
from vidi_tools.records.row import Row
from vidi_tools.records.taxonomy import Taxonomy

# The section that each conflict marker opens, by its first character. Outside a conflict, a line is
# common to all versions.
_SECTION_OF_MARKER = {"<": "ours", "|": "base", "=": "theirs", ">": "common"}
_NEXT_SECTIONS = {
    "common": ("ours",),
    "ours": ("base", "theirs"),
    "base": ("theirs",),
    "theirs": ("common",),
}


class Versions[T](NamedTuple):
    """The three versions of a file or of a row in a merge."""

    ours: T
    base: T
    theirs: T


@dataclass
class _MergedRows[R: Row]:
    """The rows that a merge could settle, and those that are left for a person."""

    settled: list[R] = field(default_factory=list)
    disputed: list[Versions[R | None]] = field(default_factory=list)  # None: a version lacks it


def merge_file[R: Row](
    model: type[R], text: str, *, ancestor: bytes | None, name: str, taxonomy: Taxonomy
) -> str | None:
    """Merge a table's `text`, which has conflict markers. Return None if a side cannot be read.

    The result has markers only around the rows that are still in dispute, at its end. `ancestor` is
    the base as git has it. Without that, the base is taken from the markers if they show one. With
    no base at all a deletion cannot be told from an addition, so a row that one side lacks is kept.
    """
    texts = _split_versions(text)
    if not texts:
        return None
    ours = parse_table(model, texts.ours, name, taxonomy)
    base = parse_table(model, texts.base if ancestor is None else ancestor, name, taxonomy)
    theirs = parse_table(model, texts.theirs, name, taxonomy)
    if not _is_mergeable(ours) or not _is_mergeable(theirs):
        return None
    has_base = (ancestor is not None or "\n|||||||" in text) and not base.faults
    rows = Versions(
        ours=_rows_by_key(ours),
        base=_rows_by_key(base) if has_base else {},
        theirs=_rows_by_key(theirs),
    )
    merged = _merge_rows(rows, has_base=has_base)
    all_rows = [*rows.ours.values(), *rows.base.values(), *rows.theirs.values()]
    used_columns = [
        column for column in model.columns() if any(row.cell(column) for row in all_rows)
    ]
    heading = _merge_headings(ours.heading, theirs.heading, used_columns)
    table = format_table(model, sorted(merged.settled, key=lambda row: row.sort_key), heading)
    conflicts = [_format_conflict(row, heading, has_base=has_base) for row in merged.disputed]
    return table.decode() + "".join(sorted(conflicts))


def _split_versions(text: str) -> Versions[bytes] | None:
    """Return the three versions of a file, or None if its conflict markers are out of order."""
    lines: dict[str, list[str]] = {"ours": [], "base": [], "theirs": []}
    section = "common"
    for line in text.split("\n"):
        if CONFLICT_MARKER.match(line):
            next_section = _SECTION_OF_MARKER[line[0]]
            if next_section not in _NEXT_SECTIONS[section]:
                return None
            section = next_section
        elif section == "common":
            for version_lines in lines.values():
                version_lines.append(line)
        else:
            lines[section].append(line)
    if section != "common":
        return None
    return Versions(
        ours="\n".join(lines["ours"]).encode(),
        base="\n".join(lines["base"]).encode(),
        theirs="\n".join(lines["theirs"]).encode(),
    )


def _rows_by_key[R: Row](table: ParsedTable[R]) -> dict[str, R]:
    return {row.key: row for row in table.rows}


def _is_mergeable[R: Row](table: ParsedTable[R]) -> bool:
    """Return whether every row could be read, and no key has two different rows."""
    if table.faults:
        return False
    rows = _rows_by_key(table)
    return all(_filled_cells(row) == _filled_cells(rows[row.key]) for row in table.rows)


def _filled_cells(row: Row) -> dict[str, str]:
    """Return the text of a row's non-empty cells, by column."""
    return {column: cell for column in [*row.columns(), *row.extra] if (cell := row.cell(column))}


def _merge_rows[R: Row](rows: Versions[dict[str, R]], *, has_base: bool) -> _MergedRows[R]:
    """Merge the three versions of a table, each given as its rows by key."""
    merged = _MergedRows[R]()
    for key in rows.ours.keys() | rows.theirs.keys():
        ours = rows.ours.get(key)
        base = rows.base.get(key)
        theirs = rows.theirs.get(key)
        if ours and theirs:
            if row := merge_row(ours, theirs, base=base, both_added=has_base and not base):
                merged.settled.append(row)
            else:
                merged.disputed.append(Versions(ours, base, theirs))
            continue
        remaining = ours or rows.theirs[key]
        if not base:  # One side added it.
            merged.settled.append(remaining)
        elif _filled_cells(remaining) != _filled_cells(base):  # One changed it, one deleted it.
            merged.disputed.append(Versions(ours, base, theirs))
        # Otherwise one side deleted it and the other left it alone, so it is dropped.
    return merged


def merge_row[R: Row](
    ours: R, theirs: R, *, base: R | None = None, both_added: bool = False
) -> R | None:
    """Merge two versions of a row cell by cell. Return None if they disagree in a cell.

    `both_added` says that the row is known to be new on both sides, which is why it has no base.
    """
    changes: dict[str, Any] = {}
    extra = dict(ours.extra)
    for column in dict.fromkeys([*ours.columns(), *ours.extra, *theirs.extra]):
        our_cell = ours.cell(column)
        their_cell = theirs.cell(column)
        if our_cell == their_cell or (base and their_cell == base.cell(column)):
            continue
        if column == "labels" and _labels_add_up(ours, theirs, base):
            changes[column] = tuple(sorted({*getattr(ours, column), *getattr(theirs, column)}))
            continue
        superseded = _superseded_cell(column, ours, theirs, base=base, both_added=both_added)
        if superseded == their_cell:
            continue
        if superseded != our_cell:
            return None
        if column in ours.columns():
            changes[column] = getattr(theirs, column)
        else:
            extra[column] = their_cell
    return ours.replace(**changes, extra=extra)


def _labels_add_up(ours: Row, theirs: Row, base: Row | None) -> bool:
    """Return whether the labels are what two imports gave, or what two searches guessed."""
    return isinstance(ours, Imported) or (not base and _are_proposals(ours, theirs))


def _superseded_cell(
    column: str, ours: Row, theirs: Row, *, base: Row | None, both_added: bool
) -> str | None:
    """Return the text that gives way to any other in a column where two rows differ.

    If it is neither side's text, or is None, the two sides disagree.
    """
    if column in ours.incidental_columns or (column == "lang" and _are_proposals(ours, theirs)):
        # vidi filled these in, so either will do. A blank gives way, or else the greater text.
        cells = (ours.cell(column), theirs.cell(column))
        return "" if "" in cells else max(cells)
    if base:
        return base.cell(column)
    if both_added:  # The value that a new row starts with stands in for the base.
        return "proposed" if isinstance(ours, Clip) and column == "status" else ""
    return None


def _are_proposals(ours: Row, theirs: Row) -> bool:
    return isinstance(ours, Clip) and ours.cell("status") == theirs.cell("status") == "proposed"


def _merge_headings(
    ours: FileHeading, theirs: FileHeading, used_columns: Iterable[str]
) -> FileHeading:
    """Return the columns and notes of both sides and `used_columns`: each once, and ours first."""
    columns = dict.fromkeys([*ours.columns, *theirs.columns, *used_columns])
    notes = dict.fromkeys([*ours.notes, *theirs.notes])
    return FileHeading(list(columns), list(notes))


def _format_conflict[R: Row](
    versions: Versions[R | None], heading: FileHeading, *, has_base: bool
) -> str:
    """Return the versions of a disputed row between conflict markers, as git writes them."""

    def section(marker: str, row: Row | None) -> str:
        return f"{marker}\n" + format_rows([row] if row else [], heading.columns)

    text = section("<<<<<<< ours", versions.ours)
    if has_base:
        text += section("||||||| base", versions.base)
    text += section("=======", versions.theirs)
    return text + ">>>>>>> theirs\n"
