"""The types of the general table reader, which serves CSV, text, workbooks and JSON alike.

A table is read in four steps:

1. `table_finding` or `json_tables` finds its header and its rows.
2. `table_layout` gives each column its role, from `--columns` or else from the column's name.
3. `doubts` looks at the first rows for signs that this layout would misread them. If it finds
   one, `table_question` asks the user, and nothing is read.
4. `tabular` turns each row into an entry.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from vidi_tools.corpus.store.csv_sheets import Sheet
from vidi_tools.curate.formats.column_names import NamedUnit

# What a column can be to vidi. `keep` says that it is to be kept with the clip, but not read.
ROLES = (
    *("video", "start", "end", "duration", "labels", "fps"),
    *("group", "lang", "split", "status", "author", "link", "licence", "keep"),
)
REQUIRED_COLUMNS = ("video",)
FOLDER = -1  # stands for a column's index where the labels are the names of the videos' folders
NO_TABLE = "no-table"  # the rule of the error for a file that holds no table of annotations
COLUMNS_ADVICE = "If a column holds the videos, give it with --columns video=COLUMN."

_SAMPLE_ROWS = 1000


@dataclass
class Table:
    """The cells of a table, with its header as it is typed."""

    sheet: Sheet
    path: str  # of the file, as a command would name it
    has_header: bool = True  # If not, the columns are named `column 1` and so on.
    has_expected_header: bool = True  # whether it names the video, or the columns of `--columns`
    separator: str = ""  # empty unless the file is text

    @property
    def header(self) -> list[str]:
        return self.sheet.header

    @cached_property
    def sample(self) -> list[list[str]]:
        """The first rows, each with at least one cell for each column."""
        padding = [""] * len(self.header)
        return [row + padding[len(row) :] for _, row in self.sheet.lines[:_SAMPLE_ROWS]]

    def sample_cells(self, index: int) -> list[str]:
        """Return the filled cells of a column in the first rows."""
        return [row[index] for row in self.sample if row[index]]

    def distinct_cells(self, indexes: Iterable[int]) -> set[str]:
        """Return the distinct filled cells of some columns, in all rows."""
        lines = self.sheet.lines
        return {row[index] for index in indexes for _, row in lines if index < len(row)} - {""}


@dataclass
class Layout:
    """How a table is to be read.

    Several columns of `start` and `end` are several spans of one row. If both are one column, its
    cells are ranges, such as `0:10-0:20`.
    """

    columns: dict[str, list[int]] = field(default_factory=dict)  # the indexes of each role
    times: NamedUnit | None = None  # None for the unit in a column's name, or else seconds
    fps: float | None = None  # for the rows that state none
    length: float | None = None  # in seconds, for the rows that have no end

    def of(self, *roles: str) -> list[int]:
        """Return the indexes of the columns that have these roles."""
        return [index for role in roles for index in self.columns.get(role, ())]

    def first(self, role: str) -> int | None:
        """Return the index of the first column that has a role, or None if none has it."""
        return next(iter(self.of(role)), None)

    def unused(self, table: Table) -> list[int]:
        """Return the indexes of the columns that have no role."""
        used = self.of(*ROLES)
        return [index for index in range(len(table.header)) if index not in used]


def is_most(flags: Iterable[object]) -> bool:
    """Return whether more than half of some values are true."""
    truths = [bool(flag) for flag in flags]
    return sum(truths) * 2 > len(truths)
