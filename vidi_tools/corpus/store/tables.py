"""Convert between the CSV files under annotations/ and their typed rows.

A fault is an `InvalidError` that is collected instead of raised, so that `vidi check` can report
all that is wrong with a file at once.
"""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from vidi_tools.corpus.store.conflicts import CONFLICT_RULE
from vidi_tools.corpus.store.csv_sheets import Sheet, read_sheet
from vidi_tools.errors import InvalidError
from vidi_tools.records.cells import parse_text
from vidi_tools.records.row import Row
from vidi_tools.records.taxonomy import Taxonomy

# What the wildcards of `Row.file_pattern` match. A name that starts with . or ~$ is a hidden file
# or the lock file of a spreadsheet program.
_ANY_FOLDERS = "(.*/)?"
_ANY_CSV_FILE = r"(?!\.|~\$)[^/]*\.(?i:csv)"


@dataclass(frozen=True)
class FileHeading:
    """The top of a CSV file, which is kept when the file is written again."""

    columns: Sequence[str] = ()  # in the file's order, with those that a user added
    notes: Sequence[str] = ()  # the title and the comments


@dataclass
class ParsedTable[R: Row]:
    """The result of parsing one CSV file: its valid rows, and the faults of the others."""

    heading: FileHeading = FileHeading()
    rows: list[R] = field(default_factory=list)
    faults: list[InvalidError] = field(default_factory=list)
    # The cells, ids and sources of the rows with faults. With them, `vidi check` does not also
    # report each reference to such a row as a reference to nothing.
    unread: set[str] = field(default_factory=set)


def is_table_file(model: type[Row], name: str) -> bool:
    """Return whether the file `name` belongs to a table. An editor's hidden files do not."""
    regex = re.escape(model.file_pattern)
    regex = regex.replace(re.escape("**/"), _ANY_FOLDERS)
    regex = regex.replace(re.escape("*.csv"), _ANY_CSV_FILE)
    return bool(re.fullmatch(regex, name))


def table_files(root: Path, model: type[Row]) -> list[str]:
    """Return the sorted names of the files that hold a table in the corpus at `root`."""
    paths = root.glob(model.file_pattern.replace("*.csv", "*"))  # This finds `tr.CSV` too.
    names = [path.relative_to(root).as_posix() for path in paths if path.is_file()]
    return sorted(name for name in names if is_table_file(model, name))


def parse_table[R: Row](
    model: type[R], data: bytes, name: str, taxonomy: Taxonomy
) -> ParsedTable[R]:
    """Parse the content of the CSV file `name`. Keep every valid row, and collect every fault."""
    if not data.strip():
        return ParsedTable()
    try:
        sheet = read_sheet(data, name, model.columns(), model.required_columns)
    except InvalidError as fault:
        return ParsedTable(faults=[fault])
    parser = _RowParser(model, sheet, taxonomy)
    for line, texts in sheet.lines:
        parser.parse(line, texts)
    return parser.result


class _RowParser[R: Row]:
    """A parser for the rows of one sheet, which collects the rows and faults in `result`."""

    def __init__(self, model: type[R], sheet: Sheet, taxonomy: Taxonomy) -> None:
        self.result = ParsedTable[R](FileHeading(sheet.header, sheet.notes))
        self._model = model
        self._sheet = sheet
        self._user_columns = [column for column in sheet.header if column not in model.columns()]
        parsers = model.parsers(taxonomy)
        # Cells repeat a lot, so each distinct one is parsed only once.
        self._cell_parsers = [
            (column, cache(parsers.get(column, parse_text))) for column in model.columns()
        ]

    def parse(self, line: int, texts: list[str]) -> None:
        """Add one line's row to the result, or else its faults."""
        values: dict[str, Any] = {}
        try:
            cells = self._sheet.cells(line, texts)
            values = self._parse_cells(line, cells)
            if len(values) == len(self._cell_parsers):
                values["file"] = self._sheet.name
                values["line"] = line
                values["extra"] = {column: cells[column] for column in self._user_columns}
                self.result.rows.append(self._model.from_values(values))
                return
        except InvalidError as fault:
            if not self._continues_conflict(fault, texts):
                self.result.faults.append(fault.at(self._sheet.name, line))
        self.result.unread.update(texts, [values.get("id", ""), values.get("video", "")])

    def _parse_cells(self, line: int, cells: dict[str, str]) -> dict[str, Any]:
        """Return the value of each valid cell by column, and record a fault for each other one."""
        values = {}
        for column, parse in self._cell_parsers:
            try:
                values[column] = parse(cells.get(column, ""))
            except InvalidError as fault:
                self.result.faults.append(fault.at(self._sheet.name, line))
        return values

    def _continues_conflict(self, fault: InvalidError, texts: list[str]) -> bool:
        """Return whether a line is a later marker of the merge conflict that was last reported.

        A conflict gets one fault, and not one for each of its markers.
        """
        if fault.rule != CONFLICT_RULE or texts[0].startswith("<"):
            return False
        faults = self.result.faults
        return bool(faults) and faults[-1].rule == CONFLICT_RULE


def repeated_row_error(row: Row, first: Row) -> InvalidError:
    """Return the error for `row`, which has the same key as the earlier row `first`."""
    message = f"repeats {first.file}:{first.line}. Keep one of them, or run `vidi check --fix`."
    return InvalidError("repeated-row", message, row.file, row.line)


def format_table(model: type[Row], rows: Sequence[Row], heading: FileHeading) -> bytes:
    """Return the content of a CSV file, in UTF-8: its notes as comments, its header and `rows`."""
    columns = _columns_to_write(model, rows, heading)
    comments = [[f"# {note}"] for note in heading.notes]
    text = as_csv([*comments, columns]) + format_rows(rows, columns)
    return text.encode()


def _columns_to_write(model: type[Row], rows: Sequence[Row], heading: FileHeading) -> list[str]:
    """Return the columns that a file has, followed by any other that one of `rows` fills."""
    usual_columns = [column for column in model.columns() if column not in model.rare]
    columns = list(heading.columns or usual_columns)
    user_columns = dict.fromkeys(column for row in rows for column in row.extra)
    for column in [*model.columns(), *user_columns]:
        if column not in columns and any(row.cell(column) for row in rows):
            columns.append(column)
    return columns


def format_rows(rows: Iterable[Row], columns: Sequence[str]) -> str:
    """Return `rows` as lines of CSV with these columns, and no header."""
    return as_csv([row.cell(column) for column in columns] for row in rows)


def as_csv(lines: Iterable[Sequence[object]]) -> str:
    """Return lines of cells as CSV. The caller must pass free text through `escape_formula`."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(lines)
    return text.getvalue()
