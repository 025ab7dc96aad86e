"""A satellite patch: one square of a fixed UTM grid, watched around one event."""

import re
from datetime import (
    date as Day,  # `date` is a column
    timedelta,
)
from typing import Any, Self

from pydantic import Field
from pydantic.dataclasses import dataclass

from vidi_tools.errors import InvalidError
from vidi_tools.records import cells
from vidi_tools.records.row import Parsers, Row
from vidi_tools.records.taxonomy import NEGATIVE, Taxonomy

PATCH_PIXELS, PIXEL_METRES = 512, 10
PATCH_METRES = PATCH_PIXELS * PIXEL_METRES
SCENE_WINDOW = timedelta(45)  # before the event and after it
FLOODED = "flooded"
BANDS = ("B01", "B02", "B03", "B04", "B05", "B06", "B07", "B08", "B8A", "B09", "B11", "B12", "SCL")
CLOUD_CLASSES, SHADOW_CLASS = (8, 9, 10), 3  # of SCL, in which 0 is no data


@dataclass(frozen=True, slots=True, kw_only=True)
class Patch(Row):
    """A row of annotations/sequences.csv."""

    table = "sequences"
    pattern = "annotations/sequences.csv"
    required = ("id", "event", "date", "crs", "x", "y", "labels")
    incidental = ("scenes", "days_to_clear")

    id: str = Field(pattern=cells.ID_PATTERN)
    event: str = Field(description="An EMS activation, or another name.")
    date: str = Field(description="The event's day, as YYYY-MM-DD.")
    crs: str = Field(pattern=r"^EPSG:32[67]\d\d$")
    x: float = Field(description="Of its south-west corner, in metres.")
    y: float
    labels: tuple[str, ...] = Field(default=(), description="Empty on ground that was not mapped.")
    flood_fraction: float | None = None
    mapped_fraction: float | None = None
    scenes: float | None = None
    days_to_clear: float | None = Field(default=None, description="To the next clear scene.")

    @classmethod
    def parsers(cls, taxonomy: Taxonomy) -> Parsers:
        numbers = ("x", "y", "flood_fraction", "mapped_fraction", "scenes", "days_to_clear")
        labels = cells.one_of("unknown-label", {"": "", FLOODED: FLOODED, NEGATIVE: NEGATIVE})
        return dict.fromkeys(numbers, cells.parse_number) | {
            "id": cells.parse_reference,
            "event": cells.parse_event,
            "date": cells.parse_day,
            "crs": str.upper,
            "labels": lambda text: tuple(filter(None, [labels(text)])),
        }

    @classmethod
    def from_values(cls, values: dict[str, Any]) -> Self:
        is_placed = re.fullmatch(r"EPSG:32[67]\d\d", values["crs"]) and None not in (
            values["x"],
            values["y"],
        )
        if not (is_placed and values["event"] and values["date"]):
            raise InvalidError("patch", "a patch needs an event, a date, a UTM crs, an x and a y.")
        return cls(**values)

    def cell(self, column: str) -> str:
        # A small flood is less than the thousandth to which other numbers are written.
        if column == "flood_fraction" and self.flood_fraction:
            return f"{self.flood_fraction:.6f}".rstrip("0").rstrip(".")
        return Row.cell(self, column)

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """West, south, east and north."""
        return self.x, self.y, self.x + PATCH_METRES, self.y + PATCH_METRES

    @property
    def day(self) -> Day:
        """The event's."""
        return Day.fromisoformat(self.date)

    def touches(self, other: Patch) -> bool:
        """Whether two patches share ground, a side or a corner."""
        return (
            self.crs == other.crs
            and max(abs(self.x - other.x), abs(self.y - other.y)) <= PATCH_METRES
        )
