"""A blind second verdict on a clip."""

from functools import partial

from pydantic import Field
from pydantic.dataclasses import dataclass

from vidi_tools.records import cells
from vidi_tools.records.clips import Clip, Status, parse_status
from vidi_tools.records.row import Parsers, Row
from vidi_tools.records.taxonomy import Taxonomy


@dataclass(frozen=True, slots=True, kw_only=True)
class Review(Row):
    """A row of annotations/reviews.csv: a blind second verdict, beside the first as it then was."""

    table = "reviews"
    pattern = "annotations/reviews.csv"
    required = ("id", "reviewer")

    id: str = Field(pattern=cells.ID_PATTERN)
    reviewer: str
    status: Status
    labels: tuple[str, ...]
    first_reviewer: str
    first_status: Status
    first_labels: tuple[str, ...]

    @classmethod
    def parsers(cls, taxonomy: Taxonomy) -> Parsers:
        verdict: Parsers = {"status": parse_status, "labels": partial(cells.parse_labels, taxonomy)}
        return (
            {"id": cells.parse_reference} | verdict | {f"first_{c}": p for c, p in verdict.items()}
        )

    @property
    def key(self) -> str:
        return f"{self.id} {self.reviewer}"

    @property
    def verdicts(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The first and the second, as labels. A rejection has none."""
        return self.first_labels * (self.first_status == "accepted"), self.labels * (
            self.status == "accepted"
        )

    def is_disputed(self, clip: Clip) -> bool:
        """Whether the two differ, and nobody has judged the clip since."""
        then = self.first_reviewer, self.first_status, self.first_labels
        return len(set(self.verdicts)) > 1 and (clip.reviewer, clip.status, clip.labels) == then
