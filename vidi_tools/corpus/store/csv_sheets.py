"""Find the table in a CSV file that a person or a spreadsheet may have saved.

Such a file can have any of four separators, a title above its header, other names for vidi's
columns, and a header that was sorted in among the rows. It is read in two steps.

1. `read_sheet` finds the separator. It splits each of the first 50 lines by each separator. The
   first line that then names all the required columns is the header, and what split it is the
   separator. With that, the whole file is split into cells.
2. `collect_sheet` takes lines of cells, from step 1 or from an Excel workbook. It finds the header
   by the same test, and sorts the other lines into rows and notes (titles and comments).

The result is a `Sheet`, whose cells are still text.
"""

import csv
import difflib
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

from vidi_tools.corpus.store.conflicts import CONFLICT_MARKER, conflict_error
from vidi_tools.corpus.store.decoding import decode_unicode, describe_content
from vidi_tools.errors import InvalidError
from vidi_tools.records.cells import one_line
from vidi_tools.records.taxonomy import normalise_name
from vidi_tools.records.times import AMBIGUOUS_COMMA

# A line's number, from 1, and its cells. It is a plain tuple because a file may have millions.
type Line = tuple[int, list[str]]
# A test of whether the cells of a line are the table's header.
type HeaderTest = Callable[[list[str]], bool]

MAX_LINES = 5_000_000
MAX_CELLS = 50_000_000
HEADER_SEARCH_LINES = 50
_HEADER_SEARCH_CHARACTERS = 50_000
SEPARATORS = ",;\t|"
COMMENT_PREFIX = "# "

# Other names for vidi's columns. If a header has several of them, the earliest here wins.
SYNONYMS = {
    "video": [
        *("youtube id", "ytid", "yt id", "video id", "video url", "url", "link", "path", "file"),
        *("file name", "filename", "image", "segment id"),
    ],
    "start": [
        *("time start", "start time", "start seconds", "start s", "start sec", "begin"),
        *("start time seconds", "from", "onset"),
    ],
    "end": [
        *("time end", "end time", "end seconds", "end s", "end sec", "stop"),
        *("end time seconds", "to"),
    ],
    "labels": ["label", "positive labels", "class", "classes", "category", "incident"],
    "lang": ["language"],
    "split": ["subset"],
}
# What people put around a column's name: `#video`, `start (s)`, `labels:`, `end*`.
_HEADER_DECORATION = re.compile(r"^[#\ufeff]|\((s|sec|seconds)\)$|[:*]$")
# The optional columns that hold a person's decision, and how alike a misspelling of one is (0-1).
_DECISION_COLUMNS = ("status", "verdict")
_MISSPELLING_SIMILARITY = 0.8

_SOURCE_OR_CLIP_ID = re.compile(r"https?://youtu\.be/\S+|local:.+|c[0-9a-f]{15}")
_TIME = re.compile(r"[\d:]+([.,]\d+)?")
_TIME_COLUMNS = ("start", "end", "duration")
# A time whose comma is taken for a decimal one with no further evidence: 0,123 or 12,345 or 1,5.
CLEAR_DECIMAL_COMMA = re.compile(r"(0|\d\d+),\d+|\d+,(\d\d?|\d{4,})")


@dataclass
class Sheet:
    """A table of text cells, in whose header the known columns have vidi's names."""

    name: str  # what error messages call the file
    header: list[str]
    lines: list[Line]  # the rows, without the header, the notes and the empty lines
    notes: list[str]  # the title and the comments
    header_line: int = 1

    def cells(self, line: int, row: list[str]) -> dict[str, str]:
        """Return a row's cells by column, with "" for any that are missing at its end.

        A merge-conflict marker, or text beyond the last column, is an error at `line`.
        """
        return dict(zip(self.header, self.fit(line, row), strict=True))

    def fit(self, line: int, row: list[str]) -> list[str]:
        """Return a row with one cell for each column. It raises the errors of `cells`."""
        if CONFLICT_MARKER.match(row[0]):
            raise conflict_error(self.name, line)
        width = len(self.header)
        if len(row) == width:
            return row
        if any(row[width:]):
            message = (
                f"the row has more cells than the header's {width}. "
                'Put "quotes" around a cell that holds the separator.'
            )
            raise InvalidError("columns", message, self.name, line)
        return row[:width] + [""] * (width - len(row))


class Dialect(NamedTuple):
    """How a CSV file is laid out: its separator, and the number of lines above its header."""

    separator: str
    lines_above_header: int


def read_sheet(data: bytes, name: str, columns: Sequence[str], required: Sequence[str]) -> Sheet:
    """Return the table in a CSV file, whose errors call it `name`. The file must be Unicode.

    `columns` are the columns that the caller knows, and `required` those that the header must have.
    """
    text = decode_unicode(data, name)
    dialect = detect_dialect(first_lines_of(text), _names_all(required, columns))
    if dialect is None:
        raise no_header_error(name, required, describe_content(data))
    lines = split_lines(text, dialect, name)
    # Spreadsheets separate cells with semicolons in the locales that have a decimal comma.
    return find_table(lines, name, columns, required, decimal_comma=dialect.separator == ";")


def _names_all(required: Sequence[str], columns: Sequence[str]) -> HeaderTest:
    return lambda cells: set(required) <= set(name_columns(cells, columns))


def first_lines_of(text: str) -> list[str]:
    """Return the lines of a file among which its header must be."""
    return text[:_HEADER_SEARCH_CHARACTERS].split("\n")[:HEADER_SEARCH_LINES]


def split_line(line: str, separator: str) -> list[str]:
    """Return the cells of one line, parsed alone, so that a stray quote affects no other."""
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def detect_dialect(first_lines: Sequence[str], is_header: HeaderTest) -> Dialect | None:
    """Find the first line that some separator splits into a header. Return None if none does."""
    for index, line in enumerate(first_lines):
        header_widths = {}
        for separator in SEPARATORS:
            cells = split_line(line, separator)
            if is_header(cells):
                header_widths[separator] = len(cells)
        if header_widths:
            # If several separators fit, the one that gives the most columns wins.
            separator = max(header_widths, key=header_widths.__getitem__)
            return Dialect(separator, lines_above_header=index)
    return None


def split_lines(text: str, dialect: Dialect, name: str) -> Iterator[Line]:
    """Return the cells of each line of the CSV file `name`."""
    _refuse_oversized(text, dialect.separator, name)
    title_lines = first_lines_of(text)[: dialect.lines_above_header]
    if any(CONFLICT_MARKER.match(line) for line in title_lines):
        raise conflict_error(name, 1)
    title_cells = [split_line(line, dialect.separator) for line in title_lines]
    return chain(enumerate(title_cells, start=1), _split_from_header(text, dialect, name))


def _refuse_oversized(text: str, separator: str, name: str) -> None:
    if text.count("\n") > MAX_LINES or text.count(separator) > MAX_CELLS:
        limits = f"{MAX_LINES:,} lines or {MAX_CELLS:,} cells"
        message = f"this is past the limit of {limits}. Delete the empty ones, or split the file."
        raise InvalidError("unreadable", message, name)


def _split_from_header(text: str, dialect: Dialect, name: str) -> Iterator[Line]:
    """Yield the cells of the header and of each row below it, with the line that it starts on."""
    skipped = dialect.lines_above_header
    table_text = text.split("\n", maxsplit=skipped)[-1]
    # Without `strict`, a stray quote would silently swallow the rows after it.
    reader = csv.reader(
        io.StringIO(table_text), delimiter=dialect.separator, skipinitialspace=True, strict=True
    )
    number = skipped + 1
    try:
        for row in reader:
            yield number, list(map(str.strip, row))
            number = skipped + reader.line_num + 1  # A quoted cell may span several lines.
    except csv.Error as error:
        message = f"not valid CSV ({error}). Check the quotes in this row."
        raise InvalidError("unreadable", message, name, number) from None


def find_table(
    lines: Iterable[Line],
    name: str,
    columns: Sequence[str],
    required: Sequence[str],
    decimal_comma: bool = False,
) -> Sheet:
    """Return the table in some lines of cells: its header, its rows and its notes.

    Empty lines and repeats of the header are dropped. `decimal_comma` says that a time such as
    `1,234` is known to mean 1.234.
    """
    sheet = collect_sheet(lines, name, _names_all(required, columns))
    if sheet is None:
        raise no_header_error(name, required, "a table of something else")
    sheet.header = name_columns(sheet.header, columns)
    make_column_names_unique(sheet, columns)
    refuse_misspelt_decision_column(sheet, columns)
    _resolve_ambiguous_commas(sheet, decimal_comma)
    return sheet


def collect_sheet(lines: Iterable[Line], name: str, is_header: HeaderTest) -> Sheet | None:
    """Sort lines into a header, as it is typed, rows and notes. Return None if none is a header."""
    unread_lines = iter(lines)
    lines_above: list[Line] = []
    for header_line, header in islice(unread_lines, HEADER_SEARCH_LINES):
        if is_header(header):
            break
        lines_above.append((header_line, header))
    else:
        return None
    sheet = Sheet(name, list(header), lines=[], notes=[], header_line=header_line)
    for line in chain(lines_above, unread_lines):
        number, row = line
        if not any(row) or row == header:
            continue
        is_title = number < header_line and not _looks_like_record(row)
        if is_title or row[0].startswith(COMMENT_PREFIX):
            sheet.notes.append(_note_text(row))
        else:
            sheet.lines.append(line)
    _drop_empty_last_columns(sheet)
    return sheet


def _looks_like_record(row: list[str]) -> bool:
    """Return whether a line above the header holds data, as after a sort that moved the header."""
    filled_cells = sum(1 for cell in row if cell)
    has_source = any(_SOURCE_OR_CLIP_ID.fullmatch(cell) for cell in row)
    is_caption = row[0].endswith(":")  # such as `Example:` before a link
    if has_source and filled_cells > 1 and not is_caption:
        return True
    # With no source in vidi's own spelling, it takes two times and two other cells.
    time_cells = sum(1 for cell in row if _TIME.fullmatch(cell))
    return time_cells >= 2 and filled_cells >= 4


def _note_text(row: list[str]) -> str:
    """Return the cells of a title or a comment as one line, without the comment's `# `."""
    text = ", ".join(cell for cell in row if cell)
    return one_line(text).removeprefix(COMMENT_PREFIX)


def _drop_empty_last_columns(sheet: Sheet) -> None:
    """Remove the columns at the right that have neither a name nor any value."""
    while not sheet.header[-1]:
        last = len(sheet.header) - 1
        if any(any(row[last:]) for _, row in sheet.lines):
            return
        sheet.header.pop()


def make_column_names_unique(sheet: Sheet, known_columns: Sequence[str]) -> None:
    """Number each blank or repeated column name, as in `note 7`. A known one may not repeat."""
    for index, column in enumerate(sheet.header):
        is_repeat = column in sheet.header[:index]
        if is_repeat and column in known_columns:
            message = f"two columns are named {column}. Rename one."
            raise InvalidError("columns", message, sheet.name)
        if is_repeat or not column:
            sheet.header[index] = f"{column or 'column'} {index + 1}"


def refuse_misspelt_decision_column(sheet: Sheet, known_columns: Sequence[str]) -> None:
    """Raise an error if the header lacks `status` or `verdict` but has a name very like it.

    Both columns are optional, so a misspelt `status` would silently accept every rejected clip.
    """
    names = [normalise_name(column) for column in sheet.header]
    for column in _DECISION_COLUMNS:
        if column not in known_columns or column in sheet.header:
            continue
        similar = difflib.get_close_matches(column, names, n=1, cutoff=_MISSPELLING_SIMILARITY)
        if similar:
            message = f"there is a column {similar[0]!r} and none named {column}. Rename it."
            raise InvalidError("columns", message, sheet.name, sheet.header_line)


def _resolve_ambiguous_commas(sheet: Sheet, decimal_comma: bool) -> None:
    """Rewrite a time like `1,234` as `1.234` if the file is known or seen to use decimal commas.

    Otherwise the cell stays as it is, and `parse_time` refuses it as ambiguous.
    """
    time_indexes = [index for index, column in enumerate(sheet.header) if column in _TIME_COLUMNS]
    ambiguous_cells = []
    for _, row in sheet.lines:
        for index in time_indexes:
            if index >= len(row) or "," not in row[index]:
                continue
            if AMBIGUOUS_COMMA.fullmatch(row[index]):
                ambiguous_cells.append((row, index))
            elif not decimal_comma and CLEAR_DECIMAL_COMMA.fullmatch(row[index]):
                decimal_comma = True
    if decimal_comma:
        for row, index in ambiguous_cells:
            row[index] = row[index].replace(",", ".")


def name_columns(typed: Sequence[str], columns: Sequence[str]) -> list[str]:
    """Return a header's cells, with each that means one of `columns` renamed to that column.

    For example, `YouTube ID` becomes `video` and `Start (s)` becomes `start`.
    """
    header = [cell.strip() for cell in typed]
    normalised = [normalise_name(_HEADER_DECORATION.sub("", cell)) for cell in header]
    named: set[int] = set()  # `link` may mean `video`, and is then not also the column `link`.
    for column in columns:
        spellings = [normalise_name(column), *SYNONYMS.get(column, ())]
        best_spelling = next((each for each in spellings if each in normalised), None)
        for index, spelling in enumerate(normalised):
            if spelling == best_spelling and index not in named:
                header[index] = column
                named.add(index)
    return header


class NoHeaderError(InvalidError):
    """A file holds no table with the required header."""


def no_header_error(name: str, required: Sequence[str], kind: str) -> InvalidError:
    """Return the error for a file without the required header. `kind` says what it is instead."""
    message = f"this looks like {kind}, not a table with the header {','.join(required)}."
    return NoHeaderError("unreadable", message, name)
