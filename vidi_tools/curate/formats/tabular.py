"""Tables: the plain format, and the published VIDI files."""

from vidi_tools.corpus.sheets import Sheet, read_sheet
from vidi_tools.curate.formats.entry import Entries, Entry
from vidi_tools.errors import InvalidError

COLUMNS = ("video", "start", "end", "labels", "lang", "status", "split")
REQUIRED = ("video",)


def read_csv(data: bytes, name: str) -> Entries:
    """The rows of a CSV file."""
    return _entries(read_sheet(data, name, COLUMNS, REQUIRED))


def _entries(sheet: Sheet) -> Entries:
    for line, row in sheet.lines:
        try:
            cells = sheet.cells(line, row)
        except InvalidError as fault:
            yield fault
        else:
            yield Entry(sheet.name, line, **{c: cells[c] for c in COLUMNS if c in cells})
