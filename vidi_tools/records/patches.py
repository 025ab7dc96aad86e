"""Satellite patches.

A patch is one square of a fixed UTM grid, watched around one flood event. A scene is one
Sentinel-2 acquisition of it, and its scenes in time order are its sequence.
"""

import datetime
import re

from pydantic import Field
from pydantic.dataclasses import dataclass

from vidi_tools.errors import InvalidError
from vidi_tools.records import cells
from vidi_tools.records.row import Formatters, Parsers, Row
from vidi_tools.records.taxonomy import NEGATIVE, Taxonomy

PATCH_PIXELS = 512  # along each side
PIXEL_METRES = 10
PATCH_METRES = PATCH_PIXELS * PIXEL_METRES
SCENE_WINDOW = datetime.timedelta(days=45)  # Scenes are kept this long before and after the event.
FLOODED = "flooded"

# Sentinel-2's reflectance bands, and last its scene classification layer (SCL).
BANDS = ("B01", "B02", "B03", "B04", "B05", "B06", "B07", "B08", "B8A", "B09", "B11", "B12", "SCL")
# Pixel values of the SCL band, in which 0 means no data.
CLOUD_CLASSES = (8, 9, 10)
SHADOW_CLASS = 3
_NO_DATA_CLASS = 0
_DEFECTIVE_CLASS = 1
_SNOW_CLASS = 11  # A water index would take snow for water.
# The classes that hide the ground.
HIDDEN_CLASSES = (_NO_DATA_CLASS, _DEFECTIVE_CLASS, SHADOW_CLASS, *CLOUD_CLASSES, _SNOW_CLASS)

_UTM_CRS_PATTERN = r"^EPSG:32[67]\d\d$"
_NUMBER_COLUMNS = ("x", "y", "flood_fraction", "mapped_fraction", "scenes", "days_to_clear")
_parse_label = cells.choice_parser("unknown-label", [FLOODED, NEGATIVE], default="")


def _parse_labels(text: str) -> tuple[str, ...]:
    """Return the labels of a patch, which has one at most."""
    label = _parse_label(text)
    return (label,) if label else ()


def _format_flood_fraction(fraction: float | None) -> str:
    """Return a fraction with six decimals, since the usual three would round a small flood to 0."""
    return "" if fraction is None else f"{fraction:.6f}".rstrip("0").rstrip(".")


@dataclass(frozen=True, slots=True, kw_only=True)
class Patch(Row):
    """A row of annotations/sequences.csv: a square of ground, and whether an event flooded it."""

    table = "sequences"
    file_pattern = "annotations/sequences.csv"
    required_columns = ("id", "event", "date", "crs", "x", "y", "labels")
    incidental_columns = ("scenes", "days_to_clear")

    id: str = Field(pattern=cells.ID_PATTERN)
    event: str = Field(description="The code of a Copernicus EMS activation, or another name.")
    date: str = Field(description="The event's day, as YYYY-MM-DD.")
    crs: str = Field(pattern=_UTM_CRS_PATTERN)
    x: float = Field(description="The easting of the south-west corner, in metres.")
    y: float = Field(description="The northing of the south-west corner, in metres.")
    labels: tuple[str, ...] = Field(
        default=(), description="Empty on unmapped ground, or with too little flood."
    )
    flood_fraction: float | None = None
    mapped_fraction: float | None = None
    scenes: float | None = None
    days_to_clear: float | None = Field(
        default=None, description="The days from the event to the next clear scene."
    )

    @classmethod
    def parsers(cls, taxonomy: Taxonomy) -> Parsers:
        return {
            "id": cells.parse_reference,
            "event": cells.parse_event,
            "date": cells.parse_day,
            "crs": str.upper,
            "labels": _parse_labels,
            **dict.fromkeys(_NUMBER_COLUMNS, cells.parse_number),
        }

    @classmethod
    def formatters(cls) -> Formatters:
        return {"flood_fraction": _format_flood_fraction}

    def check(self) -> None:
        is_utm = re.fullmatch(_UTM_CRS_PATTERN, self.crs)
        has_corner = None not in self.values("x", "y").values()
        if not (self.event and self.date and is_utm and has_corner):
            raise InvalidError("patch", "a patch needs an event, a date, a UTM crs, an x and a y.")

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """The west, south, east and north edges, in metres of the patch's CRS."""
        return self.x, self.y, self.x + PATCH_METRES, self.y + PATCH_METRES

    @property
    def day(self) -> datetime.date:
        """The day of the event, as a date object."""
        return datetime.date.fromisoformat(self.date)

    def touches(self, other: Patch) -> bool:
        """Return whether two patches of one CRS overlap, or share a side or a corner."""
        return (
            self.crs == other.crs
            and abs(self.x - other.x) <= PATCH_METRES
            and abs(self.y - other.y) <= PATCH_METRES
        )
