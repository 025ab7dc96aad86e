"""Pairs of clips that show the same footage, or other moments from the same camera."""

from typing import Literal

from pydantic import Field
from pydantic.dataclasses import dataclass

from vidi_tools.records import cells
from vidi_tools.records.row import Parsers, Row
from vidi_tools.records.taxonomy import Taxonomy

Verdict = Literal["", "confirmed", "denied"]  # "" until a person has judged the pair


@dataclass(frozen=True, slots=True, kw_only=True)
class Pair(Row):
    """A row of annotations/duplicates.csv: the ids of two clips that match, and a verdict."""

    table = "pairs"
    file_pattern = "annotations/duplicates.csv"
    required_columns = ("a", "b")
    incidental_columns = ("score", "offset", "kind", "reviewer")

    a: str = Field(pattern=cells.ID_PATTERN)
    b: str = Field(pattern=cells.ID_PATTERN)
    score: float | None = None
    offset: float | None = Field(
        default=None, description="The time in clip a, in seconds, at which clip b starts."
    )
    kind: Literal["copy", "scene"] = Field(
        default="copy",
        description="A copy is the same footage; a scene is another moment from the same camera.",
    )
    verdict: Verdict = ""
    reviewer: str = ""

    @classmethod
    def parsers(cls, taxonomy: Taxonomy) -> Parsers:
        return {
            "a": cells.parse_reference,
            "b": cells.parse_reference,
            "score": cells.parse_number,
            "offset": cells.parse_number,
            "kind": cells.choice_parser("kind", ["copy", "scene"], default="copy"),
            "verdict": cells.choice_parser("verdict", ["confirmed", "denied"], default=""),
        }

    @property
    def is_copy(self) -> bool:
        """Whether the clips count as the same footage. A person's verdict overrules `kind`."""
        if self.verdict:
            return self.verdict == "confirmed"
        return self.kind == "copy"

    @property
    def key(self) -> str:
        """The two ids, sorted, so that (a, b) and (b, a) are one pair."""
        return " ".join(sorted((self.a, self.b)))
