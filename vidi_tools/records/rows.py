"""One model for each kind of CSV file under annotations/."""

import hashlib
import re
from collections.abc import Collection
from functools import partial
from pathlib import PurePosixPath
from typing import Any, Literal, Self, get_args

from pydantic import Field
from pydantic.dataclasses import dataclass

from vidi_tools.errors import InvalidError
from vidi_tools.records import cells
from vidi_tools.records.boxes import Box
from vidi_tools.records.patches import Patch
from vidi_tools.records.row import Parsers, Row
from vidi_tools.records.taxonomy import NEGATIVE, Taxonomy
from vidi_tools.records.times import check_span, parse_time
from vidi_tools.records.videos import is_moving, parse_video

Status = Literal["proposed", "accepted", "rejected"]
Verdict = Literal["", "confirmed", "denied"]
STATUSES: tuple[Status, ...] = get_args(Status)
parse_status = cells.one_of("status", {word: word for word in STATUSES} | {"": "accepted"})
SHORT_BY = 1.0  # a source may end this many seconds before a span does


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


@dataclass(frozen=True, slots=True, kw_only=True)
class Source(Row):
    """A row of annotations/sources.csv."""

    table = "sources"
    pattern = "annotations/sources.csv"
    required = ("video",)
    incidental = ("title", "channel", "licence", "duration", "since", "copied_from", "description")
    rare = ("description",)

    video: str
    title: str = ""
    channel: str = ""
    licence: str = ""
    duration: float | None = Field(default=None, ge=0)
    gone: str = Field(default="", description="Why it cannot be had, such as private or removed.")
    since: str = Field(default="", description="The day it was first found gone, as YYYY-MM-DD.")
    copied_from: str = Field(default="", description="The copy that `fetch --from` used.")
    description: str = Field(default="", description="Its first 500 characters.")

    @classmethod
    def parsers(cls, taxonomy: Taxonomy) -> Parsers:
        return {"video": parse_video, "duration": parse_time, "since": cells.parse_day}

    def is_short_for(self, clip: Span) -> bool:
        """Whether the source is known to end too early to give the clip."""
        if self.duration is None or clip.start is None or clip.end is None:
            return False
        return clip.start >= self.duration or round(clip.end - self.duration, 3) > SHORT_BY


@dataclass(frozen=True, slots=True, kw_only=True)
class Placement(Row):
    """A row of annotations/splits/NAME.csv."""

    table = "placements"
    pattern = "annotations/splits/*.csv"
    required = ("unit", "part")

    unit: str = Field(description="A source, or a clip's id.")
    part: str = Field(pattern=r"^(train|val|test|fold[1-9]\d*)$")

    @classmethod
    def parsers(cls, taxonomy: Taxonomy) -> Parsers:
        return {"unit": cells.parse_unit, "part": cells.parse_part}

    @property
    def key(self) -> str:
        return f"{self.file} {self.unit}"


@dataclass(frozen=True, slots=True, kw_only=True)
class FrozenClip(Span):
    """A row of annotations/frozen/NAME.csv: a held-out clip, as it was when frozen."""

    table = "frozen"
    pattern = "annotations/frozen/*.csv"
    required = ("id", "video", "start", "end", "labels", "part")

    part: str = Field(pattern=r"^(train|val|test|fold[1-9]\d*)$")

    @classmethod
    def parsers(cls, taxonomy: Taxonomy) -> Parsers:
        return Span.parsers(taxonomy) | {"part": cells.parse_part}

    @property
    def key(self) -> str:
        return f"{self.file} {self.id}"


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


@dataclass(frozen=True, slots=True, kw_only=True)
class Imported(Row):
    """A row of annotations/imported.csv: what imports have given a clip, so none gives it twice."""

    table = "imported"
    pattern = "annotations/imported.csv"
    required = ("id", "labels")

    id: str = Field(pattern=cells.ID_PATTERN)
    labels: tuple[str, ...] = ()

    @classmethod
    def parsers(cls, taxonomy: Taxonomy) -> Parsers:
        # Labels stay as written: the record outlives a class that is renamed or dropped.
        return {"id": cells.parse_reference, "labels": partial(cells.split_labels, taxonomy)}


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


@dataclass(frozen=True, slots=True, kw_only=True)
class Known(Row):
    """A row of annotations/known.csv: a warning that `check` no longer shows."""

    table = "known"
    pattern = "annotations/known.csv"
    required = ("rule", "subject")

    rule: str
    subject: str

    @classmethod
    def parsers(cls, taxonomy: Taxonomy) -> Parsers:
        return {}

    @property
    def key(self) -> str:
        return f"{self.rule} {self.subject}"


TABLES: tuple[type[Row], ...] = (
    Clip,
    Source,
    Placement,
    FrozenClip,
    Pair,
    Imported,
    Known,
    Patch,
    Review,
    Box,
)


def split_name(row: Placement | FrozenClip) -> str:
    """The split that a row belongs to."""
    return PurePosixPath(row.file).stem
