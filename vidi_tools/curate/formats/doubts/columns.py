"""Say what the columns of a table hold, judging by its first rows."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache

from vidi_tools.curate.formats.column_names import words_of
from vidi_tools.curate.formats.entry import ReadOptions
from vidi_tools.curate.formats.table import Layout, Table, is_most
from vidi_tools.errors import InvalidError
from vidi_tools.records.times import parse_time

_MAX_LABEL_WORDS = 5
_NUMBER = re.compile(r"-?\d{1,12}([.,]\d*)?")
_WHOLE_NUMBER = re.compile(r"-?\d{1,12}([.,]0*)?")
LABEL_WORDS = {
    *("label", "labels", "class", "classes", "category", "action", "actions", "activity"),
    *("behavior", "behaviour", "event", "tag", "tags", "verb", "gloss"),
}


def _number_in(cell: str) -> float | None:
    """Return the number or the time in a cell, or None if it holds neither."""
    if _NUMBER.fullmatch(cell):
        return float(cell.replace(",", "."))
    with suppress(InvalidError):
        return parse_time(cell)
    return None


class Columns:
    """A table under inspection. Each check notes its doubt here, and mends `layout` for the next.

    A column is given by its index.
    """

    def __init__(self, table: Table, layout: Layout, options: ReadOptions) -> None:
        self.doubts: list[str] = []
        self.table = table
        self.layout = layout
        self.options = options
        self.cells = cache(table.sample_cells)
        self.number = cache(_number_in)
        self.is_guessed = not layout.of("video")  # The user is asked anyway, so guess freely.

    def numbers(self, first: int, second: int) -> list[tuple[float, float]]:
        """Return the numbers in two columns, for the rows in which both have one of at least 0."""
        rows = ((self.number(row[first]), self.number(row[second])) for row in self.table.sample)
        return [(a, b) for a, b in rows if a is not None and b is not None and min(a, b) >= 0]

    def are_whole(self, indexes: Iterable[int]) -> bool:
        cells = [cell for index in indexes for cell in self.cells(index)]
        return bool(cells) and all(map(_WHOLE_NUMBER.fullmatch, cells))

    def holds_numbers(self, index: int) -> bool:
        return is_most(self.number(cell) is not None for cell in self.cells(index))

    def holds_names(self, index: int) -> bool:
        """Return whether a column holds short texts, and not numbers, lists or sentences."""
        is_short = (len(c.split()) <= _MAX_LABEL_WORDS and c[0] != "[" for c in self.cells(index))
        return is_most(is_short) and not self.holds_numbers(index)

    def has_word(self, index: int, words: set[str]) -> bool:
        return not words.isdisjoint(words_of(self.table.header[index]))

    def unused(self) -> list[int]:
        return self.layout.unused(self.table)

    def describe(self, indexes: Iterable[int]) -> str:
        return " and ".join(repr(self.table.header[index][:40]) for index in indexes)
