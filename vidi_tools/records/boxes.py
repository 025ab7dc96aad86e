"""A box around a person who stands in water."""

import re
from typing import Any, Literal, Self, get_args

from pydantic import Field
from pydantic.dataclasses import dataclass

from vidi_tools.errors import InvalidError
from vidi_tools.records import cells
from vidi_tools.records.row import Parsers, Row
from vidi_tools.records.taxonomy import Taxonomy

Depth = Literal["feet", "knee", "hip", "chest"]
DEPTHS: tuple[Depth, ...] = get_args(Depth)
SIDES = ("x", "y", "width", "height")
ABOVE_KNEE = "above the knee"


def _parse_pixels(text: str) -> float | None:
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text):
        message = f"{text!r} may be thousands or decimals. Write it like 1200, or like 1.2."
        raise InvalidError("number", message)
    return (number := cells.parse_number(text)) and round(number, 2)


@dataclass(frozen=True, slots=True, kw_only=True)
class Box(Row):
    """A row of annotations/boxes.csv."""

    table = "boxes"
    pattern = "annotations/boxes.csv"
    required = ("id", *SIDES, "depth")

    id: str = Field(pattern=cells.ID_PATTERN, description="The image's.")
    x: float = Field(description="Of its top left corner, in pixels.")
    y: float
    width: float
    height: float
    depth: Depth = Field(description="The highest part that the water hides.")

    @classmethod
    def parsers(cls, taxonomy: Taxonomy) -> Parsers:
        depth = cells.one_of("depth", {word: word for word in DEPTHS})
        return dict.fromkeys(SIDES, _parse_pixels) | {
            "id": cells.parse_reference,
            "depth": depth,
        }

    @classmethod
    def from_values(cls, values: dict[str, Any]) -> Self:
        if any(values[side] is None for side in SIDES):
            raise InvalidError("box", "a box needs an x, a y, a width and a height.")
        if min(values["width"], values["height"]) <= 0:
            raise InvalidError("box", "a box needs a width and a height above 0.")
        return cls(**values)

    @property
    def key(self) -> str:
        return " ".join(map(self.cell, ("id", *SIDES)))

    @property
    def is_above_knee(self) -> bool:
        """Whether the water hides a knee."""
        return self.depth != "feet"
