"""Two clips that show the same footage, or come from the same camera."""

from typing import Literal

from pydantic import Field
from pydantic.dataclasses import dataclass

from vidi_tools.records import cells
from vidi_tools.records.row import Parsers, Row
from vidi_tools.records.taxonomy import Taxonomy

Verdict = Literal["", "confirmed", "denied"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Pair(Row):
    """A row of annotations/duplicates.csv."""

    table = "pairs"
    pattern = "annotations/duplicates.csv"
    required = ("a", "b")
    incidental = ("score", "offset", "kind", "reviewer")

    a: str = Field(pattern=cells.ID_PATTERN)
    b: str = Field(pattern=cells.ID_PATTERN)
    score: float | None = None
    offset: float | None = Field(default=None, description="The time in a at which b starts.")
    kind: Literal["copy", "scene"] = Field(default="copy", description="scene: another moment.")
    verdict: Verdict = ""
    reviewer: str = ""

    @classmethod
    def parsers(cls, taxonomy: Taxonomy) -> Parsers:
        verdicts = {"": "", "confirmed": "confirmed", "denied": "denied"}
        return {
            "a": cells.parse_reference,
            "b": cells.parse_reference,
            "score": cells.parse_number,
            "offset": cells.parse_number,
            "kind": cells.one_of("kind", {"": "copy", "copy": "copy", "scene": "scene"}),
            "verdict": cells.one_of("verdict", verdicts),
        }

    @property
    def is_copy(self) -> bool:
        """Whether it stands as the same footage."""
        return self.verdict == "confirmed" or (self.kind == "copy" and not self.verdict)

    @property
    def key(self) -> str:
        return " ".join(sorted((self.a, self.b)))
