"""Bookkeeping rows that keep vidi from repeating itself: past imports, and accepted warnings."""

from pydantic import Field
from pydantic.dataclasses import dataclass

from vidi_tools.records import cells
from vidi_tools.records.row import Formatters, Parsers, Row, format_common_value
from vidi_tools.records.taxonomy import Taxonomy


@dataclass(frozen=True, slots=True, kw_only=True)
class Imported(Row):
    """A row of annotations/imported.csv: what imports have given one clip.

    A later import skips that, so that it does not restore what a person has removed.
    """

    table = "imported"
    file_pattern = "annotations/imported.csv"
    required_columns = ("id", "labels")
    rare = ("filled",)

    id: str = Field(pattern=cells.ID_PATTERN)
    labels: tuple[str, ...] = ()
    filled: tuple[str, ...] = Field(
        default=(), description="The other columns, such as event, that imports have given a value."
    )

    @classmethod
    def parsers(cls, taxonomy: Taxonomy) -> Parsers:
        # Labels stay as written: the record outlives a class that is renamed or dropped.
        return {
            "id": cells.parse_reference,
            "labels": lambda text: tuple(cells.split_labels(taxonomy, text)),
            "filled": lambda text: tuple(filter(None, cells.parse_text(text).split(";"))),
        }

    @classmethod
    def formatters(cls) -> Formatters:
        return {"id": str, "labels": format_common_value, "filled": format_common_value}

    @property
    def key(self) -> str:
        return self.id


@dataclass(frozen=True, slots=True, kw_only=True)
class Known(Row):
    """A row of annotations/known.csv: an accepted warning, which `vidi check` no longer shows."""

    table = "known"
    file_pattern = "annotations/known.csv"
    required_columns = ("rule", "subject")

    rule: str = Field(description="The rule that gave the warning.")
    subject: str = Field(description="What the warning is about, such as a clip id or a class.")

    @classmethod
    def parsers(cls, taxonomy: Taxonomy) -> Parsers:
        return {}

    @property
    def key(self) -> str:
        return f"{self.rule} {self.subject}"
