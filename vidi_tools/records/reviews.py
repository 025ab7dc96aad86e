"""Second reviews, in which a person judges a clip without seeing the first reviewer's verdict."""

from collections.abc import Iterable
from functools import partial

from pydantic import Field
from pydantic.dataclasses import dataclass

from vidi_tools.records import cells
from vidi_tools.records.clips import Clip, Status, parse_status
from vidi_tools.records.reviewers import is_same_reviewer, reviewer_key
from vidi_tools.records.row import Parsers, Row
from vidi_tools.records.taxonomy import Taxonomy


@dataclass(frozen=True, slots=True, kw_only=True)
class Review(Row):
    """A row of annotations/reviews.csv: a blind second verdict on a clip.

    The `first_` columns hold the clip's own verdict as it was at the time of the second.
    """

    table = "reviews"
    file_pattern = "annotations/reviews.csv"
    required_columns = ("id", "reviewer")
    rare = ("settled_by",)

    id: str = Field(pattern=cells.ID_PATTERN)
    reviewer: str
    status: Status
    labels: tuple[str, ...]
    first_reviewer: str
    first_status: Status
    first_labels: tuple[str, ...]
    settled_by: str = Field(
        default="", description="Who judged the clip again, having seen that the two differ."
    )

    @classmethod
    def parsers(cls, taxonomy: Taxonomy) -> Parsers:
        parse_labels = partial(cells.parse_labels, taxonomy)
        return {
            "id": cells.parse_reference,
            "status": parse_status,
            "labels": parse_labels,
            "first_status": parse_status,
            "first_labels": parse_labels,
        }

    @property
    def key(self) -> str:
        return f"{self.id} {self.reviewer}"

    @property
    def verdicts(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The labels that the first and the second reviewer accepted. A rejection has none."""
        first = self.first_labels if self.first_status == "accepted" else ()
        second = self.labels if self.status == "accepted" else ()
        return first, second

    def is_disputed(self, clip: Clip) -> bool:
        """Return whether the two reviewers disagree, and nobody has judged `clip` since."""
        first, second = self.verdicts
        is_unchanged = (
            is_same_reviewer(clip.reviewer, self.first_reviewer)
            and clip.status == self.first_status
            and clip.labels == self.first_labels
        )
        return first != second and is_unchanged and not self.settled_by


def independent_reviews(reviews: Iterable[Review]) -> list[Review]:
    """Return one second verdict for each clip and person, and none on a person's own verdict."""
    by_clip_and_person = {
        (review.id, reviewer_key(review.reviewer)): review
        for review in reviews
        if not is_same_reviewer(review.reviewer, review.first_reviewer)
    }
    return list(by_clip_and_person.values())
