"""What the rows of all tables share."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, Field
from pydantic.json_schema import SkipJsonSchema

from vidi_tools.records import cells
from vidi_tools.records.taxonomy import Taxonomy
from vidi_tools.records.times import format_time

Parsers = dict[str, Callable[[str], Any]]


class Row(BaseModel):
    """A row of a text file. Rows are immutable: `replace` gives a changed copy."""

    model_config = ConfigDict(frozen=True, defer_build=True)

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
    def columns(cls) -> list[str]:
        """The columns that vidi knows. Those that a user added are in `extra`."""
        return [name for name in cls.model_fields if name not in Row.model_fields]

    @classmethod
    def parsers(cls, taxonomy: Taxonomy) -> Parsers:
        """How each column is read. The rest are free text."""
        raise NotImplementedError

    @classmethod
    def from_values(cls, values: dict[str, Any]) -> Self:
        """A row from its parsed cells."""
        return cls.model_validate(values)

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
        """A copy with some fields changed."""
        return self.model_copy(update=changes)

    def cell(self, column: str) -> str:
        """The text of one column."""
        if column in self.extra or column in Row.model_fields:
            return self.extra.get(column, "")
        value = self.__dict__.get(column)
        if isinstance(value, tuple):
            value = ";".join(value)
        return cells.format_text(value) if isinstance(value, str) else format_time(value)
