"""Find the table in a CSV file: its separator, its header and its rows."""

import csv
import difflib
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from vidi_tools.corpus.store.text_files import (
    CONFLICT_MARKER,
    conflict_error,
    decode_text,
    looks_like,
)
from vidi_tools.errors import InvalidError
from vidi_tools.records.cells import one_line
from vidi_tools.records.taxonomy import normalise_name
from vidi_tools.records.times import AMBIGUOUS_COMMA

type Line = tuple[int, list[str]]
HEADER_WITHIN = 50  # lines
MAX_LINES, MAX_CELLS = 5_000_000, 50_000_000
_SEPARATORS = ",;\t|"
_SOURCE = re.compile(r"https?://youtu\.be/\S+|local:.+|c[0-9a-f]{15}")
_TIME = re.compile(r"[\d:]+([.,]\d+)?")
_TIME_COLUMNS = ("start", "end", "duration")
# Other names for vidi's columns, the most telling first.
_SYNONYMS = {
    "video": "youtube id, ytid, yt id, video id, video url, url, link, path, file, file name, "
    "filename, image, segment id",
    "start": "time start, start time, start seconds, start s, start sec, begin, "
    "start time seconds, from, onset",
    "end": "time end, end time, end seconds, end s, end sec, stop, end time seconds, to",
    "labels": "label, positive labels, class, classes, category, incident",
    "lang": "language",
    "split": "subset",
}


@dataclass
class Sheet:
    """A table whose known columns go by vidi's names for them."""

    name: str
    header: list[str]
    lines: list[Line]
    notes: list[str]  # the title and comments

    def cells(self, line: int, row: list[str]) -> dict[str, str]:
        """One row by column. A row that cannot be laid under the header is an error."""
        if CONFLICT_MARKER.match(row[0]):
            raise conflict_error(self.name, line)
        if len(row) == (width := len(self.header)):
            return dict(zip(self.header, row, strict=True))
        if any(row[width:]):
            raise InvalidError(
                "columns",
                f"the row has more cells than the header's {width}. "
                'Put "quotes" around a cell that holds the separator.',
                self.name,
                line,
            )
        return dict(zip(self.header, row + [""] * (width - len(row)), strict=False))


def read_sheet(data: bytes, name: str, columns: Sequence[str], required: Sequence[str]) -> Sheet:
    """The table of a CSV file whose header has the `required` ones of `columns`."""
    text = decode_text(data)
    top = text[:50_000].split("\n")[:HEADER_WITHIN]
    # The header is the first line that names the columns; what splits it is the separator.
    found = [
        (-len(row), number, separator)
        for number, line in enumerate(top)
        for separator in _SEPARATORS
        for row in csv.reader([line], delimiter=separator, skipinitialspace=True)
        if set(required) <= set(name_columns(row, columns))
    ]
    if not found:
        raise no_header_error(name, required, looks_like(data))
    _, number, separator = min(found, key=lambda entry: (entry[1], entry[0]))
    if text.count("\n") > MAX_LINES or text.count(separator) > MAX_CELLS:
        limits = f"{MAX_LINES:,} lines or {MAX_CELLS:,} cells"
        message = f"this is past the limit of {limits}. Delete the empty ones, or split the file."
        raise InvalidError("unreadable", message, name)
    if any(CONFLICT_MARKER.match(line) for line in top[:number]):
        raise conflict_error(name, 1)
    # Line by line above the header, where a title's stray quote must not swallow it.
    above = [
        (n + 1, [cell.strip() for row in csv.reader([line], delimiter=separator) for cell in row])
        for n, line in enumerate(top[:number])
    ]
    lines = chain(above, _split(text.split("\n", number)[-1], separator, name, number))
    return find_table(lines, name, columns, required, decimal_comma=separator == ";")


def find_table(
    lines: Iterable[Line],
    name: str,
    columns: Sequence[str],
    required: Sequence[str],
    decimal_comma: bool = False,
) -> Sheet:
    """Set aside the title and comments, and skip empty rows and repeats of the header."""
    lines, above = iter(lines), []
    for number, typed in islice(lines, HEADER_WITHIN):
        header = name_columns(typed, columns)
        if set(required) <= set(header):
            break
        above.append((number, typed))
    else:
        raise no_header_error(name, required, "a table of something else")
    body, notes, header_line = [], [], number
    for number, row in chain(above, lines):
        if not any(row) or row == typed:
            continue
        if row[0].startswith("# ") or (number < header_line and not _is_record(row)):
            notes.append(one_line(", ".join(filter(None, row))).removeprefix("# "))
        else:
            body.append((number, row))
    while not header[-1] and not any(any(row[len(header) - 1 :]) for _, row in body):
        header.pop()
    for index, column in enumerate(header):
        if column in columns and column in header[:index]:
            raise InvalidError("columns", f"two columns are named {column}. Rename one.", name)
        if column in header[:index] or not column:
            header[index] = f"{column or 'column'} {index + 1}"
    # Without its status, a rejected clip would be accepted.
    for column in {"status", "verdict"}.intersection(columns).difference(header):
        for typo in difflib.get_close_matches(column, map(normalise_name, header), 1, 0.8):
            message = f"there is a column {typo!r} and none named {column}. Rename it."
            raise InvalidError("columns", message, name, header_line)
    _settle_commas(header, body, decimal_comma)
    return Sheet(name, header, body, notes)


def _is_record(row: list[str]) -> bool:
    """Whether a line above the header is a row, as after a sort that took the header along."""
    has_source = any(_SOURCE.fullmatch(cell) for cell in row)
    has_span = sum(bool(_TIME.fullmatch(cell)) for cell in row) >= 2
    filled = sum(map(bool, row))
    return (has_source and filled > 1 and not row[0].endswith(":")) or (has_span and filled > 3)


def name_columns(typed: Sequence[str], columns: Sequence[str]) -> list[str]:
    """A header in which each of `columns` has its own name, however it was typed."""
    header = [cell.strip() for cell in typed]
    folded = [
        normalise_name(re.sub(r"^[#\ufeff]|\((s|sec|seconds)\)$|[:*]$", "", cell))
        for cell in header
    ]
    for column in columns:
        for spelling in chain([normalise_name(column)], _SYNONYMS.get(column, column).split(", ")):
            if spelling in folded:
                header = [
                    column if f == spelling else h for f, h in zip(folded, header, strict=True)
                ]
                break
    return header


def no_header_error(name: str, required: Sequence[str], kind: str) -> InvalidError:
    """The error for a file that is not the table it should be."""
    message = f"this looks like {kind}, not a table with the header {','.join(required)}."
    return InvalidError("unreadable", message, name)


def _split(text: str, separator: str, name: str, skipped: int) -> Iterator[Line]:
    # Strict, or a stray quote would swallow the rows after it without a word.
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    line = skipped + 1
    try:
        for row in reader:
            yield line, [cell.strip() for cell in row]
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        message = f"not valid CSV ({error}). Check the quotes in this row."
        raise InvalidError("unreadable", message, name, line) from None


def _settle_commas(header: list[str], body: list[Line], decimal_comma: bool) -> None:
    """Read `1,234` as a decimal where the rest of the file shows that its commas are."""
    times = [index for index, column in enumerate(header) if column in _TIME_COLUMNS]
    commas = [(row, i) for _, row in body for i in times if i < len(row) and "," in row[i]]
    unsure = [(row, i) for row, i in commas if AMBIGUOUS_COMMA.fullmatch(row[i])]
    sure = re.compile(r"(0|\d\d+),\d+|\d+,(\d\d?|\d{4,})")
    if unsure and (decimal_comma or any(sure.fullmatch(row[i]) for row, i in commas)):
        for row, index in unsure:
            row[index] = row[index].replace(",", ".")
