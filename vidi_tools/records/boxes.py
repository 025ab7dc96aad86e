"""Bounding boxes of people who stand in water, from which a flood's level is estimated."""

import re
from typing import Literal, get_args

from pydantic import Field
from pydantic.dataclasses import dataclass

from vidi_tools.errors import InvalidError
from vidi_tools.records import cells
from vidi_tools.records.row import Parsers, Row
from vidi_tools.records.taxonomy import Taxonomy

Depth = Literal["feet", "knee", "hip", "chest"]
DEPTHS: tuple[Depth, ...] = get_args(Depth)
BOX_COLUMNS = ("x", "y", "width", "height")  # the columns that give a box's position and size
ABOVE_KNEE = "above the knee"  # the positive class of the flood-level task

# `1,200` and `1.200` are 1200 in some locales and 1.2 in others.
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


def _parse_pixels(text: str) -> float | None:
    """Return a coordinate in pixels, rounded to two decimals, or None for an empty cell."""
    if _THOUSANDS_OR_DECIMALS.fullmatch(text):
        message = f"{text!r} may be thousands or decimals. Write it like 1200, or like 1.2."
        raise InvalidError("number", message)
    pixels = cells.parse_number(text)
    return None if pixels is None else round(pixels, 2)


@dataclass(frozen=True, slots=True, kw_only=True)
class Box(Row):
    """A row of annotations/boxes.csv: a person in an image, and how deep in water they stand."""

    table = "boxes"
    file_pattern = "annotations/boxes.csv"
    required_columns = ("id", *BOX_COLUMNS, "depth")

    id: str = Field(pattern=cells.ID_PATTERN, description="The clip id of the image.")
    x: float = Field(description="The left edge of the box, in pixels.")
    y: float = Field(description="The top edge of the box, in pixels.")
    width: float
    height: float
    depth: Depth = Field(description="The highest part of the body that the water hides.")

    @classmethod
    def parsers(cls, taxonomy: Taxonomy) -> Parsers:
        return {
            "id": cells.parse_reference,
            **dict.fromkeys(BOX_COLUMNS, _parse_pixels),
            "depth": cells.choice_parser("depth", DEPTHS),
        }

    def check(self) -> None:
        if None in self.values(*BOX_COLUMNS).values():
            raise InvalidError("box", "a box needs an x, a y, a width and a height.")
        if self.width <= 0 or self.height <= 0:
            raise InvalidError("box", "a box needs a width and a height above 0.")

    @property
    def key(self) -> str:
        return " ".join(self.cell(column) for column in ("id", *BOX_COLUMNS))

    @property
    def is_above_knee(self) -> bool:
        """Whether the water is deep enough to hide the person's knees."""
        return self.depth != "feet"
