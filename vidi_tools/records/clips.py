"""A clip: a labelled span of a source."""

import hashlib
import re
from collections.abc import Collection
from functools import partial
from typing import Any, Literal, Self, get_args

from pydantic import Field
from pydantic.dataclasses import dataclass

from vidi_tools.errors import InvalidError
from vidi_tools.records import cells
from vidi_tools.records.row import Parsers, Row
from vidi_tools.records.taxonomy import NEGATIVE, Taxonomy
from vidi_tools.records.times import check_span, parse_time
from vidi_tools.records.videos import is_moving, parse_video

Status = Literal["proposed", "accepted", "rejected"]

STATUSES: tuple[Status, ...] = get_args(Status)

parse_status = cells.one_of("status", {word: word for word in STATUSES} | {"": "accepted"})


@dataclass(frozen=True, slots=True, kw_only=True)
class Span(Row):
    """A labelled span [start, end) of a source. An image has no times."""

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
    def from_values(cls, values: dict[str, Any]) -> Self:
        check_span(values["start"], values["end"])
        if values["start"] is None and is_moving(values["video"]):
            raise InvalidError("span", "only an image has no times. Give a start and an end.")
        if not values.get("id"):
            values["id"] = cells.derive_id(values["video"], values["start"], values["end"])
        return cls(**values)

    @classmethod
    def of(cls, video: str, start: float | None, end: float | None, **fields: Any) -> Self:
        """A new row, with its span checked and its id derived."""
        return cls.from_values({"video": video, "start": start, "end": end, **fields})

    @property
    def span(self) -> tuple[str, float | None, float | None]:
        """What the clip shows, whatever its id."""
        return self.video, self.start, self.end

    @property
    def media_key(self) -> str:
        """Names the clip's file and caches, so that a retimed clip never shows old frames."""
        return cells.derive_id(*self.span)

    @property
    def order(self) -> tuple[Any, ...]:
        return self.video, self.start or 0, self.end or 0, self.id


@dataclass(frozen=True, slots=True, kw_only=True)
class Clip(Span):
    """A row of annotations/clips/LANG.csv."""

    table = "clips"
    pattern = "annotations/clips/**/*.csv"
    required = ("video", "start", "end", "labels")
    incidental = ("query", "reviewer")
    rare = ("event",)

    status: Status = "accepted"
    lang: str | None = Field(default=None, pattern=cells.LANG_PATTERN)
    query: str = Field(default="", description="The search that proposed the clip.")
    reviewer: str = Field(default="", description="Who last judged it on the review page.")
    event: str = Field(default="", description="Links it to other clips and to satellite patches.")

    @classmethod
    def parsers(cls, taxonomy: Taxonomy) -> Parsers:
        own = {"status": parse_status, "lang": cells.parse_lang, "event": cells.parse_event}
        return Span.parsers(taxonomy) | own

    @classmethod
    def from_values(cls, values: dict[str, Any]) -> Self:
        if not values.get("lang") and (named := _LANG_OF_FILE.match(values.get("file", ""))):
            values["lang"] = named[1].lower()
        return super(Clip, cls).from_values(values)  # noqa: UP008 - slots break a bare super()

    @property
    def key(self) -> str:
        return self.id

    @property
    def version(self) -> str:
        """Changes with anything that a person decides of the clip."""
        return hashlib.sha256(repr((self.span, self.labels, self.status)).encode()).hexdigest()[:12]

    @property
    def home(self) -> str:
        return self.file or f"annotations/clips/{self.lang or 'und'}.csv"


def check_labels(labels: Collection[str]) -> None:
    """A negative shows no incident."""
    if NEGATIVE in labels and len(labels) > 1:
        other = min(label for label in labels if label != NEGATIVE)
        raise InvalidError("none-with-incident", f"none stands beside {other!r}. Keep one of them.")


# tr.csv, and its shards tr-2.csv and tr/2.csv.
_LANG_OF_FILE = re.compile(r"annotations/clips/([a-z]{2}(?:-[a-z]{2})?)(?![a-z])", re.IGNORECASE)
