"""Give each column of a table its role: from `--columns`, or else from the column's name."""

import re
from collections.abc import Mapping

from vidi_tools.corpus.store.csv_sheets import (
    Sheet,
    name_columns,
    refuse_misspelt_decision_column,
)
from vidi_tools.curate.formats.column_names import (
    NAMED_ROLES,
    columns_named_for,
    name_key,
    read_time_name,
    words_of,
)
from vidi_tools.curate.formats.entry import ReadOptions
from vidi_tools.curate.formats.table import FOLDER, ROLES, Layout, Table, is_most
from vidi_tools.curate.formats.table_times import split_ranges
from vidi_tools.errors import InvalidError, UsageError
from vidi_tools.records.cells import find_part

FOLDER_NAME = "folder"  # what `--columns` calls the folder of a row's video
_ROLE_OF_ALIAS = {"label": "labels", "event": "group", "license": "licence"}
_ROLES_OF_MANY_COLUMNS = ("start", "end", "labels", "group", "keep")
_SPLIT_WORDS = {"partition", "part", "set", "phase", "split"}


def parse_columns(columns: str | Mapping[str, str | int]) -> dict[str, str]:
    """Return the column of each role, given as a mapping or as text like `video=1,labels=verb`.

    The columns of a role that is given twice are joined by `+`.
    """
    if isinstance(columns, str):
        pieces = re.split(r",(?=\s*\w+\s*=)", columns)
        pairs = [piece.partition("=")[::2] for piece in pieces if piece.strip()]
    else:
        pairs = [(role, str(column)) for role, column in columns.items()]
    parsed: dict[str, str] = {}
    for typed_role, typed_column in pairs:
        role = typed_role.strip().lower()
        role = _ROLE_OF_ALIAS.get(role, role)
        column = typed_column.strip()
        if role not in ROLES or not column:
            raise UsageError(
                f"--columns cannot take {typed_role.strip()!r}. Write ROLE=COLUMN, as in "
                f"video=1,start=2, with these roles: {', '.join(ROLES)}."
            )
        parsed[role] = f"{parsed[role]}+{column}" if role in parsed else column
    return parsed


def find_layout(table: Table, options: ReadOptions) -> Layout:
    """Return the layout that the options and the column names settle. A role may be missing."""
    layout = Layout(times=options.times, fps=options.fps, length=options.length)
    for role, typed in options.columns.items():
        layout.columns[role] = _find_columns(table, role, typed)
    if table.has_header:
        _add_named_roles(table, layout)
        _add_named_times(table, layout)
    if table.separator and "status" not in layout.columns:
        _refuse_misspelt_status(table, layout)
    if len(layout.of("end")) not in (0, len(layout.of("start")) or 1):
        raise UsageError("--columns must give as many columns for end as for start.")
    return layout


def _find_columns(table: Table, role: str, typed: str) -> list[int]:
    """Return the columns that `--columns` gives a role: one, or several that are joined by `+`."""
    is_one = role not in _ROLES_OF_MANY_COLUMNS or typed in table.header
    return [
        _find_column(table, role, each.strip())
        for each in ([typed] if is_one else typed.split("+"))
    ]


def _find_column(table: Table, role: str, typed: str) -> int:
    """Return the index of the column with a name, or at a position that counts from 1."""
    if typed.isdecimal() and 1 <= int(typed) <= len(table.header):
        return int(typed) - 1
    if typed in table.header:
        return table.header.index(typed)
    keys = [name_key(name) for name in table.header]
    if name_key(typed) and name_key(typed) in keys:
        return keys.index(name_key(typed))
    if typed == FOLDER_NAME and role == "labels":
        return FOLDER
    choices = f"a position from 1 to {len(table.header)}"
    if table.has_header:
        choices += f", or one of: {', '.join(table.header)[:300]}"
    message = f"there is no column {typed!r} for {role}. In --columns, give {choices}."
    raise InvalidError("columns", message, table.sheet.name, table.sheet.header_line)


def _add_named_roles(table: Table, layout: Layout) -> None:
    for role in NAMED_ROLES:
        unused = layout.unused(table)
        named = [index for index in columns_named_for(role, table.header) if index in unused]
        if role in layout.columns or not named:
            continue
        if len(named) > 1 and name_key(table.header[named[0]]) == name_key(table.header[named[1]]):
            message = f"two columns are named {role}. Rename one, or choose with --columns."
            raise InvalidError("columns", message, table.sheet.name, table.sheet.header_line)
        layout.columns[role] = named if role == "group" else named[:1]
    if "split" not in layout.columns:
        for index in layout.unused(table):
            cells = table.sample_cells(index)
            is_named = not _SPLIT_WORDS.isdisjoint(words_of(table.header[index]))
            if is_named and cells and all(map(find_part, set(cells))):
                layout.columns.setdefault("split", [index])


def _refuse_misspelt_status(table: Table, layout: Layout) -> None:
    unused_names = [table.header[index] for index in layout.unused(table)]
    sheet = Sheet(table.sheet.name, unused_names, [], [], table.sheet.header_line)
    refuse_misspelt_decision_column(sheet, ["status"])


def _add_named_times(table: Table, layout: Layout) -> None:
    """Add the columns whose names settle the start, and the end or else the duration."""
    if "start" not in layout.columns and (start := _named_time(table, layout, "start")):
        layout.columns["start"] = start
    if "start" not in layout.columns:
        for index in layout.unused(table):
            is_segment = name_key(table.header[index]) == "segment"
            if is_segment and is_most(map(split_ranges, table.sample_cells(index))):
                layout.columns["start"] = layout.columns["end"] = [index]
    if layout.of("end", "duration"):
        return
    if end := _named_time(table, layout, "end"):
        layout.columns["end"] = end
    elif layout.of("start") and not layout.length:
        layout.columns["duration"] = _named_time(table, layout, "duration")


def _named_time(table: Table, layout: Layout, role: str) -> list[int]:
    """Return the best column, in a list, of those whose names settle a time. It may be empty."""
    start_names = [table.header[index] for index in layout.of("start")]
    start = read_time_name(start_names[0]) if start_names else None
    plain_names = name_columns(table.header, [role])
    ranks = {}
    for index in layout.unused(table):
        name = read_time_name(table.header[index])
        # An `offset` is the end after an `onset`, but the start before a `duration`.
        is_lone_offset = "offset" in words_of(table.header[index]) and not any(
            "onset" in words_of(start_name) for start_name in start_names
        )
        if name.role == role and not name.other_words and not is_lone_offset:
            ranks[index] = (
                start is None or (name.unit, name.says_time) == (start.unit, start.says_time),
                layout.times is None or name.unit == layout.times,
                plain_names[index] == role,
                name.unit != "frames",  # Frames need a rate, and are rounded.
            )
    return [max(ranks, key=ranks.__getitem__)] if ranks else []
