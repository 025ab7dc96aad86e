"""What the rows of all tables share."""

from collections.abc import Callable
from dataclasses import fields
from functools import cache
from typing import Any, ClassVar, Self

from pydantic import ConfigDict, Field, ValidationError
from pydantic.dataclasses import dataclass
from pydantic.json_schema import SkipJsonSchema

from vidi_tools.errors import UsageError
from vidi_tools.records import cells
from vidi_tools.records.taxonomy import Taxonomy
from vidi_tools.records.times import format_time

type Parsers = dict[str, Callable[[str], Any]]


@dataclass(frozen=True, slots=True, kw_only=True)
class Row:
    """A row of a text file. Rows are immutable: `replace` gives a changed copy.

    A dataclass with slots takes a third of a `BaseModel`'s memory, which counts at a million rows.
    """

    __pydantic_config__ = ConfigDict(defer_build=True)

    table: ClassVar[str]
    pattern: ClassVar[str]  # the files that hold the table
    required: ClassVar[tuple[str, ...]]  # the columns that make a line the header
    # Columns that vidi fills in. Two branches that differ in them do not disagree.
    incidental: ClassVar[tuple[str, ...]] = ()
    rare: ClassVar[tuple[str, ...]] = ()  # columns that a file gets only once a row fills them

    file: SkipJsonSchema[str] = Field(default="", repr=False)  # "" until it is stored
    line: SkipJsonSchema[int] = Field(default=0, repr=False)
    extra: SkipJsonSchema[dict[str, str]] = Field(default_factory=dict, repr=False)

    @classmethod
    @cache
    def field_names(cls) -> tuple[str, ...]:
        """Those of every row, and then the columns."""
        return tuple(field.name for field in fields(cls))

    @classmethod
    @cache
    def columns(cls) -> tuple[str, ...]:
        """The columns that vidi knows. Those that a user added are in `extra`."""
        return cls.field_names()[len(fields(Row)) :]

    @classmethod
    def parsers(cls, taxonomy: Taxonomy) -> Parsers:
        """How each column is read. The rest are free text."""
        raise NotImplementedError

    @classmethod
    def from_values(cls, values: dict[str, Any]) -> Self:
        """A row from its parsed cells."""
        return cls(**values)

    @property
    def key(self) -> str:
        """What no two rows of the table share."""
        return str(getattr(self, self.required[0]))

    @property
    def order(self) -> tuple[Any, ...]:
        """Where the row stands in its file."""
        return (self.key,)

    @property
    def home(self) -> str:
        """The file that the row is written to."""
        return self.file or self.pattern

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed. A wrong value would give a file that cannot be read."""
        try:
            return type(self)(**self.values(*self.field_names()) | changes)
        except ValidationError as error:
            fault = error.errors()[0]
            raise UsageError(
                f"{fault['loc'][0]} cannot be {fault['input']!r}: {fault['msg']}."
            ) from None

    def values(self, *names: str) -> dict[str, Any]:
        """Some fields by name; by default, the columns."""
        return {name: getattr(self, name) for name in names or self.columns()}

    def cell(self, column: str) -> str:
        """The text of one column."""
        if column not in self.columns():
            return self.extra.get(column, "")
        if not (value := getattr(self, column)) and value != 0:
            return ""
        if isinstance(value, tuple):
            value = ";".join(value)
        return cells.escape_formula(value) if isinstance(value, str) else format_time(value)
