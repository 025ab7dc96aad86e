"""Convert between the CSV files under annotations/ and their typed rows.

A fault is an `InvalidError` that is collected instead of raised, so that `vidi check` can report
all that is wrong with a file at once.
"""

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import batched
from operator import itemgetter
from pathlib import Path
from typing import Any

from vidi_tools.corpus.store.conflicts import CONFLICT_RULE, may_have_marker
from vidi_tools.corpus.store.csv_sheets import Line, Sheet, read_sheet
from vidi_tools.errors import InvalidError
from vidi_tools.records.cells import parse_text
from vidi_tools.records.row import Columns, Row
from vidi_tools.records.taxonomy import Taxonomy
from vidi_tools.records.times import AMBIGUOUS_COMMA

# What the wildcards of `Row.file_pattern` match. A name that starts with . or ~$ is a hidden file
# or the lock file of a spreadsheet program.
_ANY_FOLDERS = "(.*/)?"
_ANY_CSV_FILE = r"(?!\.|~\$)[^/]*\.(?i:csv)"

MAX_FAULTS = 1000  # A file is not read beyond the line on which it reaches this many faults.
_SAMPLE_BYTES = 2**18  # the start of a large file, about 3,000 clips
_MIN_BYTES_TO_SAMPLE = 2**23
_LINES_PER_BATCH = 2000  # Few enough to stay in the processor's cache.
_DERIVED_ID = re.compile("c[0-9a-f]{15}")  # as `derive_id` makes them
_QUOTED_CHARACTERS = ',"\r\n'  # A CSV cell needs quotes only if it holds one of these.
_INVALID = object()  # the value of a cell that cannot be parsed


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
    is_complete: bool = True  # False if a part of the file, or all of it, was not read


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
    """Parse the content of the CSV file `name`. Keep every valid row, and collect the faults."""
    if not data.strip():
        return ParsedTable()
    try:
        sheet = read_sheet(data, name, model.columns(), model.required_columns)
    except InvalidError as fault:
        return ParsedTable(faults=[fault], is_complete=False)
    parser = _RowParser(model, sheet, taxonomy)
    for lines in batched(sheet.lines, _LINES_PER_BATCH, strict=False):
        parser.parse(lines)
        if not parser.result.is_complete:
            break
    return parser.result


def parse_unless_hopeless[R: Row](
    model: type[R], data: bytes, name: str, taxonomy: Taxonomy
) -> ParsedTable[R]:
    """Do as `parse_table`, but give up at once on a large file whose start is full of faults.

    Even to split millions of lines into cells takes many seconds.
    """
    if len(data) < _MIN_BYTES_TO_SAMPLE:
        return parse_table(model, data, name, taxonomy)
    start = parse_table(model, data[: data.rfind(b"\n", 0, _SAMPLE_BYTES) + 1], name, taxonomy)
    # A later row may show that the file has decimal commas, which would clear those faults.
    if len(start.faults) > MAX_FAULTS and not any(map(AMBIGUOUS_COMMA.fullmatch, start.unread)):
        start.is_complete = False
        return start
    repeats = len(start.rows) - len({row.key for row in start.rows})
    if repeats > MAX_FAULTS:
        message = (
            f"{repeats:,} rows up to here repeat others, so the rest of this file was not read. "
            "Run `vidi check --fix`."
        )
        start.faults.append(InvalidError("repeated-row", message, name, start.rows[-1].line))
        start.is_complete = False
        return start
    return parse_table(model, data, name, taxonomy)


class _CellValues(dict[str, Any]):
    """The value of each text in one column. Cells repeat a lot, so each is parsed only once.

    The value of a text that cannot be parsed is `_INVALID`, and `errors` says why.
    """

    def __init__(self, parse: Callable[[str], Any]) -> None:
        self._parse = parse
        self.errors: dict[str, InvalidError] = {}

    def __missing__(self, text: str) -> Any:
        try:
            value = self._parse(text)
        except InvalidError as error:
            self.errors[text] = error.with_traceback(None)
            value = _INVALID
        self[text] = value
        return value


class _RowParser[R: Row]:
    """A parser for the rows of one sheet, which collects the rows and faults in `result`.

    It parses many lines at once, a column at a time, which takes far fewer Python calls.
    """

    def __init__(self, model: type[R], sheet: Sheet, taxonomy: Taxonomy) -> None:
        self.result = ParsedTable[R](FileHeading(sheet.header, sheet.notes))
        self._model = model
        self._sheet = sheet
        self._user_columns = [column for column in sheet.header if column not in model.columns()]
        parsers = model.parsers(taxonomy)
        self._cell_values = {
            column: _CellValues(parsers.get(column, parse_text)) for column in model.columns()
        }

    def parse(self, lines: Sequence[Line]) -> None:
        """Add the rows of some lines to the result, and the faults of those that give none."""
        try:
            self.result.rows += self._parse_rows(lines)
        except InvalidError as fault:
            if len(lines) == 1:
                self._record_faults(lines[0], fault)
                return
            middle = len(lines) // 2  # Halving finds the lines that are at fault.
            for half in (lines[:middle], lines[middle:]):
                if self.result.is_complete:
                    self.parse(half)

    def _parse_rows(self, lines: Sequence[Line]) -> list[R]:
        """Return a row for each line. Raise `InvalidError` if any of them has a fault."""
        numbers, texts = zip(*lines, strict=True)
        if not self._are_regular(texts):
            texts = tuple(list(self._sheet.cells(*line).values()) for line in lines)
        cells: Columns = dict(zip(self._sheet.header, zip(*texts, strict=True), strict=True))
        columns: Columns = {
            "file": [self._sheet.name] * len(lines),
            "line": numbers,
            "extra": self._user_cells(cells, len(lines)),
        }
        for column in self._model.columns():
            columns[column] = self._parse_column(column, cells.get(column) or [""] * len(lines))
        self._model.fill_blanks(columns, self._sheet.name)
        rows = self._model.from_columns(columns)
        for row in rows:
            row.check()
        return rows

    def _parse_column(self, column: str, texts: Sequence[str]) -> Sequence[Any]:
        """Return the values of one column's cells. Raise `InvalidError` if any is bad."""
        if column == "id" and all(map(_DERIVED_ID.fullmatch, texts)):
            return texts  # Ids never repeat, so to parse and remember each would be slow.
        cell_values = self._cell_values[column]
        values = list(map(cell_values.__getitem__, texts))
        if cell_values.errors and _INVALID in values:
            raise cell_values.errors[texts[values.index(_INVALID)]]
        return values

    def _are_regular(self, texts: Sequence[list[str]]) -> bool:
        """Return whether each line has one cell for each column, and none is a conflict marker."""
        if set(map(len, texts)) != {len(self._sheet.header)}:
            return False
        return not may_have_marker("".join(map(itemgetter(0), texts)))

    def _user_cells(self, cells: Columns, row_count: int) -> list[dict[str, str]]:
        """Return each row's cells in the columns that a user added."""
        extras: list[dict[str, str]] = [{} for _ in range(row_count)]
        for column in self._user_columns:
            for extra, text in zip(extras, cells[column], strict=True):
                extra[column] = text
        return extras

    def _record_faults(self, line: Line, first_fault: InvalidError) -> None:
        """Record a fault for each bad cell of a line, or else `first_fault`."""
        number, texts = line
        if len(self.result.faults) >= MAX_FAULTS:
            self._give_up(number)
            return
        self.result.unread.update(texts)
        faults = []
        with suppress(InvalidError):  # The line does not divide into the header's cells.
            cells = self._sheet.cells(number, texts)
            for column, values in self._cell_values.items():
                text = cells.get(column, "")
                if values[text] is _INVALID:
                    faults.append(values.errors[text])
                elif column in ("id", "video"):
                    self.result.unread.add(values[text])
        if not self._continues_conflict(first_fault, texts):
            name = self._sheet.name
            self.result.faults += [fault.at(name, number) for fault in faults or [first_fault]]

    def _give_up(self, line: int) -> None:
        message = (
            f"after {MAX_FAULTS:,} errors, this file was not read from here on. "
            "Correct them, and check again."
        )
        self.result.faults.append(InvalidError("unreadable", message, self._sheet.name, line))
        self.result.is_complete = False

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
    user_columns = dict.fromkeys(column for row in rows if row.extra for column in row.extra)
    for column in [*model.columns(), *user_columns]:
        if column not in columns and any(model.column_cells(rows, column)):
            columns.append(column)
    return columns


def format_rows(rows: Iterable[Row], columns: Sequence[str]) -> str:
    """Return `rows` as lines of CSV with these columns, and no header."""
    return "".join(
        _format_batch(batch, columns) for batch in batched(rows, _LINES_PER_BATCH, strict=False)
    )


def _format_batch(rows: Sequence[Row], columns: Sequence[str]) -> str:
    cells = [list(rows[0].column_cells(rows, column)) for column in columns]
    lines = zip(*cells, strict=True)
    all_text = "".join(map("".join, cells))
    if any(character in all_text for character in _QUOTED_CHARACTERS):
        return as_csv(lines)
    return "\n".join(map(",".join, lines)) + "\n"  # the same text, in a quarter of the time


def as_csv(lines: Iterable[Sequence[object]]) -> str:
    """Return lines of cells as CSV. The caller must pass free text through `escape_formula`."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(lines)
    return text.getvalue()
