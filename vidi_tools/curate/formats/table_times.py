"""Turn the time cells of a table's row into seconds, whatever their unit and their number style."""

import re
from collections.abc import Collection
from fractions import Fraction
from functools import cache

from vidi_tools.corpus.store.csv_sheets import CLEAR_DECIMAL_COMMA
from vidi_tools.curate.formats.column_names import NamedUnit, read_time_name
from vidi_tools.curate.formats.entry import as_text
from vidi_tools.curate.formats.table import Layout, Table
from vidi_tools.errors import InvalidError
from vidi_tools.records.times import AMBIGUOUS_COMMA, parse_time

type SpanText = tuple[str, str]  # a start and an end, as `parse_time` reads them

_NO_TIME = re.compile(r"-1([.,]0*)?")  # how tables with a fixed number of spans mark an unused one
_COUNT = re.compile(r"\d{1,12}(\.\d{0,30})?([eE][-+]?\d\d?)?")
_SPACE_IN_THOUSANDS = re.compile(r"(?<=\d)[\s'](?=\d{3})")
_MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?P<mark>[.,])\d{3}")  # 1.200 and 12,345
_THOUSANDS = {
    ".": re.compile(r"[1-9]\d{0,2}((\.\d{3})+,\d+|(\.\d{3}){2,})"),  # 1.206,5 and 1.200.000
    ",": re.compile(r"[1-9]\d{0,2}((,\d{3})+\.\d+|(,\d{3}){2,})"),
}
_UNITS_PER_SECOND = {"minutes": 1 / 60, "ms": 1000, "microseconds": 10**6}
_OTHER_MARK = {".": ",", ",": "."}
_TIME_IN_RANGE = r"""["']?(?<![\d:.])(\d[\d:]*(?:\.\d+)?(?:e[-+]\d+)?)["']?"""
_RANGE = re.compile(rf"{_TIME_IN_RANGE}\s*(?:[-\N{{EN DASH}},]|-->|to)\s*{_TIME_IN_RANGE}")
_FRAME_RATE = re.compile(r"(?=[0.,]*[1-9])\d{1,6}([.,]\d{1,30}|/[1-9]\d{0,5})?")
_AROUND_RANGES = re.compile(r"[\s\[\](),;]*")


def unit_of(table: Table, layout: Layout, index: int) -> NamedUnit:
    """Return the unit in which a column's times are read."""
    return layout.times or read_time_name(table.header[index]).unit or "seconds"


def split_ranges(cell: str) -> list[SpanText] | None:
    """Return the spans in a cell such as `0:10-0:20` or `[[1, 5], [7, 9]]`, or None for another."""
    if not _AROUND_RANGES.fullmatch(_RANGE.sub("", cell)):
        return None
    return _RANGE.findall(cell)


class SpanReader:
    """A reader of the spans in the rows of one table."""

    def __init__(self, table: Table, layout: Layout) -> None:
        self._layout = layout
        self._starts = layout.of("start")
        self._ends = layout.of("end")
        self._duration = layout.first("duration")
        self._fps = layout.first("fps")
        indexes = layout.of("start", "end", "duration")
        self._units = {index: unit_of(table, layout, index) for index in indexes}
        cells = table.distinct_cells(indexes)
        self._marks = _NumberMarks(cells, has_semicolons=table.separator == ";")
        self._seconds = cache(self._convert)
        # Whether `start` and `end` can be taken as they stand, as in most tables.
        self.is_plain = (
            len(self._starts) == len(self._ends) == 1
            and self._starts != self._ends
            and set(self._units.values()) == {"seconds"}
            and self._duration is None
            and layout.length is None
            and not self._marks.has_commas
            and not any(cell[0] == "-" for cell in cells)
        )

    def spans(self, row: list[str]) -> list[SpanText]:
        """Return a row's spans. A row with no times has one span of two empty cells."""
        fps = "" if self._fps is None else row[self._fps]
        spans = []
        for position, start_index in enumerate(self._starts or [None]):
            end_index = self._ends[position] if position < len(self._ends) else None
            for start, end in self._typed_spans(row, start_index, end_index):
                if start_index is not None:
                    start = self._seconds(start, self._units[start_index], fps)
                if end_index is not None:
                    end = self._seconds(end, self._units[end_index], fps)
                spans.append((start, end))
        spans = spans or [("", "")]
        return [span if span[1] else self._with_length(span[0], row, fps) for span in spans]

    def _typed_spans(
        self, row: list[str], start_index: int | None, end_index: int | None
    ) -> list[SpanText]:
        start = "" if start_index is None else row[start_index]
        end = "" if end_index is None else row[end_index]
        if start_index == end_index:
            ranges = split_ranges(start)
            if ranges is None:
                raise InvalidError("time", f"{start[:40]!r} is not a span. Write it like 10-20.")
            return ranges
        is_unused = not (start or end) or (_NO_TIME.fullmatch(start) and _NO_TIME.fullmatch(end))
        return [] if is_unused else [(start, end)]

    def _with_length(self, start: str, row: list[str], fps: str) -> SpanText:
        """Return the span from `start` that has the row's duration, or else the given length."""
        length = self._layout.length
        if self._duration is not None and row[self._duration]:
            duration = self._seconds(row[self._duration], self._units[self._duration], fps)
            length = _exact_seconds(duration)
        if length is None or (self._starts and not start and not self._ends):
            return start, ""
        return start or "0", as_text(_exact_seconds(start or "0") + length)

    def _convert(self, cell: str, unit: NamedUnit, fps: str) -> str:
        """Return a cell's time in seconds, as text."""
        text = self._marks.plain_number(cell, is_count=unit not in ("seconds", "minutes"))
        if unit == "seconds" or not text or (unit == "minutes" and ":" in text):
            return text
        text = _SPACE_IN_THOUSANDS.sub("", text.replace(",", ".")).removesuffix(unit).strip()
        if not _COUNT.fullmatch(text):
            raise InvalidError("time", f"{cell[:40]!r} is not a number of {unit}. Correct it.")
        per_second = self._frame_rate(fps) if unit == "frames" else _UNITS_PER_SECOND[unit]
        return as_text(float(text) / per_second)

    def _frame_rate(self, cell: str) -> float:
        if not cell and self._layout.fps:
            return self._layout.fps
        if _FRAME_RATE.fullmatch(cell):
            return float(Fraction(cell.replace(",", ".")))
        raise InvalidError("time", f"{cell[:40]!r} is not a frame rate. Correct it, or give --fps.")


def _exact_seconds(text: str) -> float:
    """Return the seconds in a time. A plain number is not floored, so that sums are right."""
    return float(text) if _COUNT.fullmatch(text) else parse_time(text) or 0.0


class _NumberMarks:
    """What the dots and commas in a table's times mean, as far as its cells show."""

    def __init__(self, cells: Collection[str], *, has_semicolons: bool) -> None:
        with_commas = [cell for cell in cells if "," in cell]
        self.has_commas = bool(with_commas)
        self._has_semicolons = has_semicolons
        self._thousands: set[str] = set()  # the marks that some cell shows to group thousands
        self._decimal: set[str] = set()  # the marks that some cell shows to be decimal
        self._has_decimal_commas = has_semicolons or any(
            map(CLEAR_DECIMAL_COMMA.fullmatch, with_commas)
        )
        for cell in cells if with_commas else ():
            for mark, pattern in _THOUSANDS.items():
                if pattern.fullmatch(cell):
                    self._thousands.add(mark)
                elif re.fullmatch(rf"\d+[{mark}]\d+", cell) and not _MAYBE_THOUSANDS.fullmatch(
                    cell
                ):
                    self._decimal.add(mark)

    def plain_number(self, cell: str, *, is_count: bool) -> str:
        """Return a cell without its thousands marks. Raise if `1.200` could be read either way.

        `is_count` says that the cell counts frames or milliseconds, which are usually whole.
        """
        for mark, pattern in _THOUSANDS.items():
            if pattern.fullmatch(cell):
                return cell.replace(mark, "")
        match = _MAYBE_THOUSANDS.fullmatch(cell)
        if not match:
            return cell
        mark = match["mark"]
        whole = cell.replace(mark, "")
        decimal = cell.replace(mark, ".")
        if mark in self._decimal:
            return decimal
        if mark in self._thousands:
            return whole
        other_is_decimal = _OTHER_MARK[mark] in self._decimal
        local_thousands_mark = "." if self._has_semicolons else ","
        if is_count and mark == local_thousands_mark == ",":
            return whole
        if other_is_decimal or (is_count and mark == local_thousands_mark):
            message = f"the time {cell!r} is ambiguous. Write {decimal}0 or {whole}."
            raise InvalidError("time", message)
        # `parse_time` refuses a lone 1,234.
        return cell if AMBIGUOUS_COMMA.fullmatch(cell) and not self._has_decimal_commas else decimal
