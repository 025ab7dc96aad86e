"""Find the table in a text file or on a worksheet: its separator, its header and its rows.

A line that names the video, or the columns of `--columns`, is the header. If there is none, the
rows are known by their times and file names, and a line of words above them is taken for a header.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice

from vidi_tools.corpus.store import csv_sheets
from vidi_tools.corpus.store.csv_sheets import COMMENT_PREFIX, Dialect, Line, Sheet
from vidi_tools.curate.formats.column_names import columns_named_for, count_known_names, name_key
from vidi_tools.curate.formats.entry import ReadOptions
from vidi_tools.curate.formats.table import Table
from vidi_tools.curate.formats.video_names import is_link_or_media_file

_SPACE = " "
_NUMBER_OR_TIME = re.compile(r"-?\d[\d:]*([.,]\d+)?")
_REGULAR_SHARE = 0.8  # of the lines, which must have equally many cells for a separator to fit


def find_table_in_text(text: str, name: str, options: ReadOptions) -> Table | None:
    """Return the table in the text of the file `name`, or None if it holds none."""
    first_lines = csv_sheets.first_lines_of(text)
    dialect = csv_sheets.detect_dialect(first_lines, partial(_is_expected_header, options))
    dialect = dialect or _guess_dialect(first_lines)
    if dialect.separator == _SPACE:
        lines = _tidy_spaced(csv_sheets.split_lines(text.replace("\t", _SPACE), dialect, name))
    else:
        lines = csv_sheets.split_lines(text, dialect, name)
    table = find_table_in_lines(lines, name, name, options, dialect.separator)
    if table and dialect.separator == _SPACE:
        _join_last_words(table.sheet)
    return table


def find_table_in_lines(
    lines: Iterable[Line], name: str, path: str, options: ReadOptions, separator: str = ""
) -> Table | None:
    """Return the table in lines of cells, or None if they hold none. Errors call it `name`."""
    unread_lines = iter(lines)
    first_lines = list(islice(unread_lines, csv_sheets.HEADER_SEARCH_LINES))
    first_rows = [row for _, row in first_lines if any(row)]
    header = _find_header(first_rows, options, is_spaced=separator == _SPACE)
    if not (header or options.columns or any(map(_is_record, first_rows))):
        return None
    all_lines = chain(first_lines, unread_lines)
    if header:
        sheet = csv_sheets.collect_sheet(all_lines, name, header.__eq__)
    else:
        sheet = _collect_without_header(all_lines, first_rows, name, separator == _SPACE)
    if not sheet:
        return None
    is_expected = header is not None and _is_expected_header(options, header)
    return Table(sheet, path, bool(header), is_expected, separator)


def _is_expected_header(options: ReadOptions, cells: list[str]) -> bool:
    """Return whether a line names the video's column, be it by `--columns` or by a known name."""
    typed = options.columns.get("video", "")
    if typed and not typed.isdigit():
        names_video = name_key(typed) in map(name_key, cells)
    else:
        names_video = bool(columns_named_for("video", cells))
    # A row whose label is `link` or `file` is no header.
    return names_video and (not _count_values(cells) or count_known_names(cells) > 1)


def _count_values(cells: Iterable[str]) -> int:
    """Return how many cells are numbers, times, links or media files. A header has none."""
    return sum(
        1 for cell in cells if _NUMBER_OR_TIME.fullmatch(cell) or is_link_or_media_file(cell)
    )


def _is_record(row: list[str]) -> bool:
    return bool(_count_values(row)) and not row[0].startswith(COMMENT_PREFIX)


def _guess_dialect(first_lines: Sequence[str]) -> Dialect:
    """Return the separator that splits the lines evenly, and into the most times and videos."""
    lines = [line for line in first_lines if line.strip() and not line.startswith("#")]

    # A header over rows of just its width settles it, whatever a cell with spaces may hold.
    for separator in csv_sheets.SEPARATORS:
        rows = [csv_sheets.split_line(line, separator) for line in lines]
        is_rectangular = len({len(row) for row in rows}) == 1 and len(rows[0]) > 2
        if is_rectangular and not _count_values(lines[0].replace(separator, _SPACE).split()):
            return Dialect(separator, lines_above_header=0)

    def fit(separator: str) -> tuple[bool, int]:
        if separator == _SPACE:
            rows = [line.split() for line in lines]
        else:
            rows = [csv_sheets.split_line(line, separator) for line in lines]
        records = [row for row in rows if _count_values(row) and len(row) > 1] or rows
        widths = Counter(len(row) for row in records if len(row) > 1)
        is_even = max(widths.values(), default=0) >= _REGULAR_SHARE * len(records)
        is_common = len(records) * 2 >= len(rows)
        return is_even and is_common, sum(map(_count_values, rows))

    separator = max([*csv_sheets.SEPARATORS, _SPACE], key=fit)  # The first wins a tie.
    return Dialect(separator, lines_above_header=0)


def _tidy_spaced(lines: Iterable[Line]) -> Iterator[Line]:
    """Yield lines that were split at spaces, without the empty cell that a last space leaves."""
    for number, row in lines:
        cells = row if row[-1:] != [""] else row[:-1]
        if cells[:1] == ["#"] and cells[1:]:
            cells = [COMMENT_PREFIX + cells[1], *cells[2:]]
        yield number, cells


def _find_header(
    rows: Sequence[list[str]], options: ReadOptions, *, is_spaced: bool
) -> list[str] | None:
    """Return the header among a table's first rows, or None if it has none."""
    first_record = next((index for index, row in enumerate(rows) if _is_record(row)), None)
    candidates = rows
    if is_spaced:
        # Split at spaces, a title such as `Video list` names the video too, and so may a sentence.
        candidates = [
            row
            for row in reversed(rows[:first_record])
            if options.columns or count_known_names(row) * 2 > len(row)
        ]
    if expected := next((row for row in candidates if _is_expected_header(options, row)), None):
        return expected
    if first_record is None:
        return rows[0] if options.columns and rows and count_known_names(rows[0]) else None
    # A title has fewer cells than a row, though the last cell of a spaced row may be several.
    for row in reversed(rows[:first_record]):
        filled = sum(1 for cell in row if cell)
        is_as_wide = filled >= sum(1 for cell in rows[first_record] if cell) - (not row[0])
        is_named = count_known_names(row) * 2 > filled > 1
        if is_named or (is_as_wide and not row[0].startswith(COMMENT_PREFIX)):
            return row
    return None


def _collect_without_header(
    lines: Iterable[Line], first_rows: Sequence[list[str]], name: str, is_spaced: bool
) -> Sheet | None:
    """Return the rows of a table that has no header, without its title, or None if it has none."""
    records = [row for row in first_rows if _is_record(row)]
    titles = first_rows[: first_rows.index(records[0])] if records else []
    rows = [
        (number, row)
        for number, row in lines
        if any(row) and not row[0].startswith(COMMENT_PREFIX) and row not in titles
    ]
    if not rows:
        return None
    widths = [len(row) for row in records or first_rows]
    width = min(widths) if is_spaced else max(widths)
    return Sheet(name, [f"column {number}" for number in range(1, width + 1)], rows, notes=[])


def _join_last_words(sheet: Sheet) -> None:
    """Join the words from a row's last column on: they are a label, or class numbers."""
    last = len(sheet.header) - 1
    for _, row in sheet.lines:
        if len(row) > last + 1:
            joint = ";" if all(map(_NUMBER_OR_TIME.fullmatch, row[last:])) else _SPACE
            row[last:] = [joint.join(row[last:])]
