"""The base class of the rows of all tables.

A table is all the rows of one kind, such as clips, which may be spread over several CSV files.
"""

from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields
from functools import cache, lru_cache
from itertools import repeat
from operator import attrgetter
from typing import Any, ClassVar, Self

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError
from pydantic.dataclasses import dataclass
from pydantic.json_schema import SkipJsonSchema

from vidi_tools.errors import UsageError
from vidi_tools.records import cells
from vidi_tools.records.taxonomy import Taxonomy
from vidi_tools.records.times import format_time

# For each column, the function that turns a cell's text into its value.
type Parsers = dict[str, Callable[[str], Any]]
# For each column, the function that turns its value into a cell's text.
type Formatters = dict[str, Callable[[Any], str]]
# For each field, its values in some rows. Millions of rows are handled a column at a time.
type Columns = dict[str, Sequence[Any]]


def format_value(value: str | tuple[str, ...] | float | None) -> str:
    """Return the text that is written to a CSV file for a field's value."""
    if isinstance(value, str):
        return cells.escape_formula(value)
    if isinstance(value, tuple):
        return cells.escape_formula(";".join(value))
    return format_time(value)  # Every number is written as times are, to three decimals.


# For the columns whose values repeat a lot, such as labels and the times of spans.
format_common_value = lru_cache(maxsize=2**16)(format_value)


@dataclass(frozen=True, slots=True, kw_only=True)
class Row:
    """One row of a CSV file under annotations/. It is immutable: `replace` gives a changed copy.

    A subclass defines a table. Its fields are the columns, its class variables say where the files
    are, and `parsers` says how the cells are read.

    A dataclass with slots takes a third of a `BaseModel`'s memory, which counts at a million rows.
    """

    __pydantic_config__ = ConfigDict(defer_build=True)

    # The table's name in vidi.db.
    table: ClassVar[str]
    # The glob pattern of the table's files, relative to the corpus folder.
    file_pattern: ClassVar[str]
    # The columns that a file must have. The first line that names them all is its header.
    required_columns: ClassVar[tuple[str, ...]]
    # The columns that vidi fills in. A difference in them between two branches is no conflict.
    incidental_columns: ClassVar[tuple[str, ...]] = ()
    # The columns that a file is given only once one of its rows has a value for them.
    rare: ClassVar[tuple[str, ...]] = ()

    # Where the row was read. A row that has not been stored yet has "" and 0.
    file: SkipJsonSchema[str] = Field(default="", repr=False)
    line: SkipJsonSchema[int] = Field(default=0, repr=False)
    # The cells of the columns that a user added, by column.
    extra: SkipJsonSchema[dict[str, str]] = Field(default_factory=dict, repr=False)

    @classmethod
    @cache
    def field_names(cls) -> tuple[str, ...]:
        """Return the names of all fields: `file`, `line` and `extra`, and then the columns."""
        return tuple(field.name for field in fields(cls))

    @classmethod
    @cache
    def columns(cls) -> tuple[str, ...]:
        """Return the names of the table's own columns, without those that a user added."""
        return cls.field_names()[len(fields(Row)) :]

    @classmethod
    def parsers(cls, taxonomy: Taxonomy) -> Parsers:
        """Return the parser of each column. A column that is left out is read as free text."""
        raise NotImplementedError

    @classmethod
    def formatters(cls) -> Formatters:
        """Return the formatter of each column that needs another than `format_value`."""
        return {}

    @classmethod
    def fill_blanks(cls, columns: Columns, file: str) -> None:
        """Fill in those blank values of a file's parsed columns that follow from other values."""

    @classmethod
    def from_values(cls, values: dict[str, Any]) -> Self:
        """Return the row `cls(**values)`, which is validated alike, in half the time."""
        row: Self = cls._validator()(values)
        return row

    @classmethod
    def from_columns(cls, columns: Mapping[str, Sequence[Any]]) -> list[Self]:
        """Return the rows that have these values, which must be valid and cover every column.

        Nothing is validated, which makes this several times quicker than the constructor. It is
        for values that come from `parsers` or from other rows.
        """
        count = len(columns[cls.columns()[0]])
        no_extras: Iterable[dict[str, str]] = ({} for _ in range(count))
        unstored = {"file": repeat("", count), "line": repeat(0, count), "extra": no_extras}
        values: dict[str, Any] = {**unstored, **columns}
        rows = list(map(object.__new__, repeat(cls, count)))
        for name in cls.field_names():
            set_slot = getattr(cls, name).__set__
            deque(map(set_slot, rows, values[name], strict=True), maxlen=0)  # a loop, run in C
        return rows

    def check(self) -> None:
        """Raise `InvalidError` if the row's values, each valid by itself, do not fit together."""

    @property
    def key(self) -> str:
        """The primary key, unique in the table. By default it is the first required column."""
        return str(getattr(self, self.required_columns[0]))

    @property
    def sort_key(self) -> Any:
        """The key by which the rows of a file are sorted."""
        return self.key

    @property
    def target_file(self) -> str:
        """The file that the row is written to: the one that it came from, or else the default."""
        return self.file or self.file_pattern

    def replace(self, **changes: Any) -> Self:
        """Return a copy with some fields changed.

        The copy is validated, because a wrong value would be written to a file that then could
        not be read.
        """
        values = self.values(*self.field_names()) | changes
        try:
            return self.from_values(values)
        except ValidationError as error:
            first_error = error.errors()[0]
            field = first_error["loc"][0]
            message = f"{field} cannot be {first_error['input']!r}: {first_error['msg']}."
            raise UsageError(message) from None

    def values(self, *names: str) -> dict[str, Any]:
        """Return the named fields as a dictionary, or all columns if none is named."""
        return {name: getattr(self, name) for name in names or self.columns()}

    def cell(self, column: str) -> str:
        """Return the text that is written to the CSV file for one column."""
        if column not in self.columns():
            return self.extra.get(column, "")
        return self._formatter(column)(getattr(self, column))

    @classmethod
    def column_cells(cls, rows: Iterable[Row], column: str) -> Iterable[str]:
        """Return the text that is written to the CSV file for one column of each row."""
        if column not in cls.columns():
            return (row.cell(column) for row in rows)
        return map(cls._formatter(column), map(attrgetter(column), rows))

    @classmethod
    @cache
    def _formatter(cls, column: str) -> Callable[[Any], str]:
        return cls.formatters().get(column, format_value)

    @classmethod
    @cache
    def _validator(cls) -> Callable[[dict[str, Any]], Any]:
        adapter = TypeAdapter(cls)
        adapter.rebuild()  # Rows put off building their validators, so that commands start quickly.
        return adapter.validator.validate_python
