"""The rows in which a split is stored.

A split assigns each unit (a source or a single clip) to a part: train, val, test or a fold.
Freezing a split records its held-out clips, so that any later change to them is noticed.
"""

from pathlib import PurePosixPath

from pydantic import Field
from pydantic.dataclasses import dataclass

from vidi_tools.records import cells
from vidi_tools.records.clips import Span
from vidi_tools.records.row import Parsers, Row
from vidi_tools.records.taxonomy import Taxonomy

_PART_PATTERN = r"^(train|val|test|fold[1-9]\d*)$"


@dataclass(frozen=True, slots=True, kw_only=True)
class Placement(Row):
    """A row of annotations/splits/NAME.csv: the part to which the split assigns one unit."""

    table = "placements"
    file_pattern = "annotations/splits/*.csv"
    required_columns = ("unit", "part")

    unit: str = Field(description="A source, or a clip's id.")
    part: str = Field(pattern=_PART_PATTERN)

    @classmethod
    def parsers(cls, taxonomy: Taxonomy) -> Parsers:
        return {"unit": cells.parse_unit, "part": cells.parse_part}

    @property
    def key(self) -> str:
        """The file and the unit, since each split has a row of its own for the same unit."""
        return f"{self.file} {self.unit}"


@dataclass(frozen=True, slots=True, kw_only=True)
class FrozenClip(Span):
    """A row of annotations/frozen/NAME.csv: a held-out clip as it was when the split was frozen."""

    table = "frozen"
    file_pattern = "annotations/frozen/*.csv"
    required_columns = ("id", "video", "start", "end", "labels", "part")
    rare = ("withdrawn",)

    part: str = Field(pattern=_PART_PATTERN)
    withdrawn: str = Field(
        default="", description="Once its source is withdrawn, the media key that the clip had."
    )

    @classmethod
    def parsers(cls, taxonomy: Taxonomy) -> Parsers:
        return {**Span.parsers(taxonomy), "part": cells.parse_part, "withdrawn": cells.parse_id}

    @property
    def media_key(self) -> str:
        """The key that the clip was frozen with, even if its source has since lost its name."""
        return self.withdrawn or cells.derive_id(*self.span)

    @property
    def key(self) -> str:
        """The file and the clip id, since several splits may freeze the same clip."""
        return f"{self.file} {self.id}"


def split_name(row: Placement | FrozenClip) -> str:
    """Return the name of the split that a row belongs to, which is the stem of its file's name."""
    return PurePosixPath(row.file).stem
