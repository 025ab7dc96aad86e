"""Audits, in which a person looks again at a clip that is already accepted."""

from functools import partial

from pydantic import Field
from pydantic.dataclasses import dataclass

from vidi_tools.records import cells
from vidi_tools.records.row import Parsers, Row
from vidi_tools.records.taxonomy import Taxonomy


@dataclass(frozen=True, slots=True, kw_only=True)
class Audit(Row):
    """A row of annotations/audits.csv: the labels that a clip kept when someone looked again.

    While the clip has these labels, the review page does not offer it for another audit.
    """

    table = "audits"
    file_pattern = "annotations/audits.csv"
    required_columns = ("id", "labels")
    incidental_columns = ("reviewer",)

    id: str = Field(pattern=cells.ID_PATTERN)
    labels: tuple[str, ...]
    reviewer: str = ""

    @classmethod
    def parsers(cls, taxonomy: Taxonomy) -> Parsers:
        return {"id": cells.parse_reference, "labels": partial(cells.parse_labels, taxonomy)}

    @property
    def key(self) -> str:
        return self.id
