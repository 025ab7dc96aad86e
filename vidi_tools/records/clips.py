"""Clips, the records that the dataset is made of.

A source is a video or an image. A span is the time from `start` up to, but not including, `end` in
a source. A clip is a span with labels and a review status.
"""

import hashlib
import re
from collections.abc import Collection
from functools import partial
from typing import Any, Literal, Self, get_args

from pydantic import Field
from pydantic.dataclasses import dataclass

from vidi_tools.errors import InvalidError
from vidi_tools.records import cells
from vidi_tools.records.row import Columns, Formatters, Parsers, Row, format_common_value
from vidi_tools.records.taxonomy import NEGATIVE, Taxonomy
from vidi_tools.records.times import check_span, parse_time
from vidi_tools.records.videos import cannot_be_image, parse_video

Status = Literal["proposed", "accepted", "rejected"]
STATUSES: tuple[Status, ...] = get_args(Status)
parse_status = cells.choice_parser("status", STATUSES, default="accepted")

_VERSION_HASH_DIGITS = 12
# Finds `tr` in the name tr.csv, and in those of its shards tr-2.csv and tr/2.csv.
_LANG_IN_FILE_NAME = re.compile(
    r"annotations/clips/(?P<lang>[a-z]{2}(?:-[a-z]{2})?)(?![a-z])", re.IGNORECASE
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Span(Row):
    """A labelled span [start, end) of a source, in seconds. An image has no times."""

    id: str = Field(pattern=cells.ID_PATTERN)
    video: str
    start: float | None = Field(default=None, ge=0)
    end: float | None = Field(default=None, gt=0)
    labels: tuple[str, ...] = ()

    @classmethod
    def parsers(cls, taxonomy: Taxonomy) -> Parsers:
        return {
            "id": cells.parse_id,
            "video": parse_video,
            "start": parse_time,
            "end": parse_time,
            "labels": partial(cells.parse_labels, taxonomy),
        }

    @classmethod
    def formatters(cls) -> Formatters:
        # No valid id can be taken for a formula.
        return dict.fromkeys(cls.columns(), format_common_value) | {"id": str}

    @classmethod
    def fill_blanks(cls, columns: Columns, file: str) -> None:
        """Derive each blank id from its span."""
        if all(columns["id"]):
            return
        spans = zip(columns["video"], columns["start"], columns["end"], strict=True)
        columns["id"] = [
            given or cells.derive_id(*span)
            for given, span in zip(columns["id"], spans, strict=True)
        ]

    @classmethod
    def of(cls, video: str, start: float | None, end: float | None, **fields: Any) -> Self:
        """Return a new row for a span, with its times checked and its id derived."""
        _check_times(video, start, end)
        if not fields.get("id"):
            fields["id"] = cells.derive_id(video, start, end)
        return cls.from_values({"video": video, "start": start, "end": end, **fields})

    def check(self) -> None:
        _check_times(self.video, self.start, self.end)

    @property
    def span(self) -> tuple[str, float | None, float | None]:
        """The source, start and end. Rows with equal spans show the same footage."""
        return self.video, self.start, self.end

    @property
    def media_key(self) -> str:
        """The name under which the clip's media file and cached data are stored.

        Unlike the id, it changes with the span, so that a retimed clip never shows its old frames.
        """
        return cells.derive_id(self.video, self.start, self.end)

    @property
    def sort_key(self) -> tuple[Any, ...]:
        """The sort key: by source, start, end and id."""
        return self.video, self.start or 0, self.end or 0, self.id


@dataclass(frozen=True, slots=True, kw_only=True)
class Clip(Span):
    """A row of annotations/clips/LANG.csv: a labelled span of a source, and its review status."""

    table = "clips"
    file_pattern = "annotations/clips/**/*.csv"
    required_columns = ("video", "start", "end", "labels")
    incidental_columns = ("query", "reviewer")
    rare = ("event",)

    status: Status = "accepted"
    lang: str | None = Field(default=None, pattern=cells.LANG_PATTERN)
    query: str = Field(default="", description="The search that proposed the clip.")
    reviewer: str = Field(default="", description="Who last judged the clip on the review page.")
    event: str = Field(
        default="", description="A name that links the clip to others and to satellite patches."
    )

    @classmethod
    def parsers(cls, taxonomy: Taxonomy) -> Parsers:
        return {
            **Span.parsers(taxonomy),
            "status": parse_status,
            "lang": cells.parse_lang,
            "event": cells.parse_event,
        }

    @classmethod
    def fill_blanks(cls, columns: Columns, file: str) -> None:
        """Derive each blank id, and take each blank language from the name of the file."""
        Span.fill_blanks(columns, file)
        if match := _LANG_IN_FILE_NAME.match(file):
            file_lang = match["lang"].lower()
            columns["lang"] = [lang or file_lang for lang in columns["lang"]]

    @property
    def key(self) -> str:
        return self.id

    @property
    def version(self) -> str:
        """A hash of the span, labels and status, which reveals that someone changed the clip."""
        decisions = repr((self.span, self.labels, self.status))
        return hashlib.sha256(decisions.encode()).hexdigest()[:_VERSION_HASH_DIGITS]

    @property
    def target_file(self) -> str:
        return self.file or f"annotations/clips/{self.lang or 'und'}.csv"


def _check_times(video: str, start: float | None, end: float | None) -> None:
    check_span(start, end)
    if start is None and cannot_be_image(video):
        raise InvalidError("span", "only an image has no times. Give a start and an end.")


def check_labels(labels: Collection[str]) -> None:
    """Raise an error if `none`, which says that no incident is shown, is among other labels."""
    if isinstance(labels, str):  # A single label conflicts with nothing.
        return
    if NEGATIVE in labels and len(labels) > 1:
        incident = min(label for label in labels if label != NEGATIVE)
        message = f"none stands beside {incident!r}. Keep one of them."
        raise InvalidError("none-with-incident", message)
