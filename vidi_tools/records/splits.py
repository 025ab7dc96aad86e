"""The rows of a stored split."""

from pathlib import PurePosixPath

from pydantic import Field
from pydantic.dataclasses import dataclass

from vidi_tools.records import cells
from vidi_tools.records.clips import Span
from vidi_tools.records.row import Parsers, Row
from vidi_tools.records.taxonomy import Taxonomy


@dataclass(frozen=True, slots=True, kw_only=True)
class Placement(Row):
    """A row of annotations/splits/NAME.csv."""

    table = "placements"
    pattern = "annotations/splits/*.csv"
    required = ("unit", "part")

    unit: str = Field(description="A source, or a clip's id.")
    part: str = Field(pattern=r"^(train|val|test|fold[1-9]\d*)$")

    @classmethod
    def parsers(cls, taxonomy: Taxonomy) -> Parsers:
        return {"unit": cells.parse_unit, "part": cells.parse_part}

    @property
    def key(self) -> str:
        return f"{self.file} {self.unit}"


@dataclass(frozen=True, slots=True, kw_only=True)
class FrozenClip(Span):
    """A row of annotations/frozen/NAME.csv: a held-out clip, as it was when frozen."""

    table = "frozen"
    pattern = "annotations/frozen/*.csv"
    required = ("id", "video", "start", "end", "labels", "part")

    part: str = Field(pattern=r"^(train|val|test|fold[1-9]\d*)$")

    @classmethod
    def parsers(cls, taxonomy: Taxonomy) -> Parsers:
        return Span.parsers(taxonomy) | {"part": cells.parse_part}

    @property
    def key(self) -> str:
        return f"{self.file} {self.id}"


def split_name(row: Placement | FrozenClip) -> str:
    """The split that a row belongs to."""
    return PurePosixPath(row.file).stem
