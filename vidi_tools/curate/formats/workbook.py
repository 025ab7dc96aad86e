"""Excel workbooks."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from datetime import time, timedelta
from typing import Any

from vidi_tools.corpus.store.csv_sheets import Line, find_table, no_header_error
from vidi_tools.corpus.store.text_files import MAX_FILE_BYTES
from vidi_tools.curate.formats.entry import Entries, as_text
from vidi_tools.curate.formats.tabular import COLUMNS, REQUIRED, read_rows
from vidi_tools.errors import InvalidError

_MAX_UNPACKED = 4 * MAX_FILE_BYTES
_MAX_COLUMNS = 100


def is_workbook(data: bytes) -> bool:
    """Whether a file is an .xlsx."""
    return data.startswith(b"PK") and b"xl/workbook" in data


def read_workbook(data: bytes, name: str) -> Entries:
    """The rows of every visible sheet that has the header."""
    sheets, found = _sheets(data, name), False
    for title, lines in sheets.items():
        try:
            place = name if len(sheets) == 1 else f"{name} [{title}]"
            sheet = find_table(lines, place, COLUMNS, REQUIRED)
        except InvalidError as fault:
            if fault.rule != "unreadable":
                raise
        else:
            found = True
            yield from read_rows(sheet)
    if not found:
        raise no_header_error(name, REQUIRED, "a workbook of something else")


def _sheets(data: bytes, name: str) -> dict[str, list[Line]]:
    import openpyxl

    try:
        unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
        if unpacked > _MAX_UNPACKED:
            raise ValueError(f"it unpacks to more than the limit of {_MAX_UNPACKED // 2**20} MiB")
        with warnings.catch_warnings(action="ignore"):  # of styles and other things not read
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            return {s.title: list(_lines(s)) for s in book.worksheets if s.sheet_state == "visible"}
    except Exception as error:  # The library's errors have no common base.
        message = f"this looks like a workbook that cannot be read: {error}. Save it as CSV."
        raise InvalidError("unreadable", message, name) from None


def _lines(sheet: Any) -> Iterator[Line]:
    sheet.reset_dimensions()  # Some writers state too few rows, and some a million.
    for number, row in enumerate(sheet.iter_rows(), 1):
        if any(cells := [_shown(cell) for cell in row[:_MAX_COLUMNS]]):
            yield number, cells


def _shown(cell: Any) -> str:
    """A cell as it was typed. Excel takes 1:23 for hours and minutes, and shows it as 1:23."""
    value = cell.value
    if isinstance(value, time):
        value = timedelta(0, value.second, value.microsecond, 0, value.minute, value.hour)
    if not isinstance(value, timedelta):
        return as_text(int(value) if isinstance(value, float) and value % 1 == 0 else value).strip()
    # From 24:00 on, it shows what was typed as 24:00:00.
    in_minutes = "s" not in cell.number_format.lower() or (value.days and not value.seconds % 60)
    return as_text(value.total_seconds() / (60 if in_minutes else 1))
