"""Read Excel workbooks (.xlsx), each of whose sheets may hold a table."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from datetime import time, timedelta
from typing import Any

from vidi_tools.corpus.store.csv_sheets import Line, no_header_error
from vidi_tools.corpus.store.decoding import MAX_FILE_BYTES
from vidi_tools.curate.formats.entry import ReadItem, ReadOptions, as_text
from vidi_tools.curate.formats.table import NO_TABLE, REQUIRED_COLUMNS
from vidi_tools.curate.formats.table_finding import find_table_in_lines
from vidi_tools.curate.formats.tabular import read_table
from vidi_tools.errors import InvalidError

_MAX_UNPACKED_BYTES = 4 * MAX_FILE_BYTES
_MAX_COLUMNS = 100


def is_workbook(data: bytes) -> bool:
    """Return whether a file's content is a ZIP archive that holds an Excel workbook."""
    return data.startswith(b"PK") and b"xl/workbook" in data


def read_workbook(data: bytes, name: str, options: ReadOptions) -> Iterator[ReadItem]:
    """Yield the items of every visible sheet that holds a table. Raise if no sheet does."""
    worksheets = load_visible_worksheets(data, name)
    tables = []
    for title, lines in worksheets.items():
        sheet_name = name if len(worksheets) == 1 else f"{name} [{title}]"
        if table := find_table_in_lines(lines, sheet_name, name, options):
            tables.append(table)
    # Beside a sheet with the expected header, the others hold something else, such as notes.
    refusals = []
    tables = [table for table in tables if table.has_expected_header] or tables
    for table in tables:
        try:
            yield from read_table(table, options)
        except InvalidError as error:
            if error.rule != NO_TABLE:
                raise
            refusals.append(error)
    if len(refusals) == len(tables):
        raise no_header_error(name, REQUIRED_COLUMNS, "a workbook of something else")


def load_visible_worksheets(data: bytes, name: str) -> dict[str, list[Line]]:
    """Return the numbered rows of each visible sheet, by the sheet's title."""
    import openpyxl

    try:
        _check_unpacked_size(data)
        with warnings.catch_warnings(action="ignore"):  # about styles and other things not read
            workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            visible = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
            return {sheet.title: list(_non_empty_rows(sheet)) for sheet in visible}
    except Exception as error:  # openpyxl's errors have no common base.
        message = f"this looks like a workbook that cannot be read: {error}. Save it as CSV."
        raise InvalidError("unreadable", message, name) from None


def _check_unpacked_size(data: bytes) -> None:
    """Raise ValueError for an archive that would unpack to more than the limit."""
    members = zipfile.ZipFile(io.BytesIO(data)).infolist()
    if sum(member.file_size for member in members) > _MAX_UNPACKED_BYTES:
        limit_mib = _MAX_UNPACKED_BYTES // 2**20
        raise ValueError(f"it unpacks to more than the limit of {limit_mib} MiB")


def _non_empty_rows(worksheet: Any) -> Iterator[Line]:
    """Yield the number and the cell texts of each row that has content."""
    worksheet.reset_dimensions()  # Some writers state too few rows, and some a million.
    for number, row in enumerate(worksheet.iter_rows(), 1):
        cells = [_cell_text(cell) for cell in row[:_MAX_COLUMNS]]
        if any(cells):
            yield number, cells


def _cell_text(cell: Any) -> str:
    """Return a cell's value as the text that was typed, with a time given in seconds."""
    value = cell.value
    if isinstance(value, time):
        value = timedelta(
            hours=value.hour,
            minutes=value.minute,
            seconds=value.second,
            microseconds=value.microsecond,
        )
    if isinstance(value, timedelta):
        return as_text(_typed_seconds(value, cell.number_format))
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return as_text(value).strip()


def _typed_seconds(stored: timedelta, number_format: str) -> float:
    """Return the seconds that a person meant by a time cell.

    Someone who types 1:23 means minutes and seconds. Excel stores hours and minutes, and gives the
    cell a format without seconds. From 24:00 on, though, it shows what was typed as 24:00:00.
    """
    shows_seconds = "s" in number_format.lower()
    is_whole_minutes_past_a_day = stored.days != 0 and stored.seconds % 60 == 0
    if not shows_seconds or is_whole_minutes_past_a_day:
        return stored.total_seconds() / 60
    return stored.total_seconds()
