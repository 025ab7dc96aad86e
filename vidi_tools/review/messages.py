"""The JSON that the review page and its server exchange. Times are seconds into the source."""

from typing import TypedDict

from pydantic import BaseModel

from vidi_tools.records.clips import Status
from vidi_tools.records.pairs import Verdict

type QueueItem = list[str]  # the id of one clip, or the two ids of a pair


class Decision(BaseModel):
    """The status, labels and span that a reviewer gives to one clip."""

    id: str
    version: str  # of the clip as it was shown. The decision is refused if that has changed.
    status: Status
    labels: list[str]
    start: float | None
    end: float | None
    # None means the session's reviewer. An undo, or widening a clip, gives the earlier reviewer.
    reviewer: str | None = None


class SessionInfo(TypedDict):
    """What the page needs to know when it starts."""

    corpus: str  # the name of its folder
    reviewer: str
    second: bool  # whether this is a blind second pass
    filtered: bool  # whether the command was given a filter
    classes: dict[str, str]  # the description of each class
    aliases: dict[str, list[str]]  # the other names of each class


class Queue(TypedDict):
    """The items to judge, in order."""

    items: list[QueueItem]
    unfetched: int  # the number of items left out because a clip is not on disk
    note: str  # text to show after the last item


class BlindClipView(TypedDict):
    """A clip as a second pass shows it, with nothing that gives the first verdict away."""

    id: str
    start: float | None  # None for an image
    end: float | None
    version: str
    media: str | None  # its file's name and stamp, as a relative URL; None while not on disk
    failure: str | None  # why the file could not be fetched
    suggestions: list[tuple[str, float]]  # the model's best classes with their scores
    labels: list[str]  # empty in a second pass


class ClipView(BlindClipView):
    """A clip as the first pass shows it, with its verdict and where it came from."""

    status: Status
    query: str
    lang: str | None
    reviewer: str
    title: str
    channel: str | None
    link: str | None


class PairView(TypedDict):
    """A row of duplicates.csv. `offset` is the time in clip `a` at which clip `b` starts."""

    a: str
    b: str
    score: float | None
    offset: float | None
    kind: str
    verdict: Verdict
    reviewer: str


class SecondVerdictView(TypedDict):
    """A row of reviews.csv: a blind second verdict, beside the first as it then was."""

    id: str
    reviewer: str
    status: Status
    labels: list[str]
    first_reviewer: str
    first_status: Status
    first_labels: list[str]


class ItemContext(TypedDict):
    """What the page shows beside the clips of one queue item."""

    pairs: list[PairView]  # one for a pair, and none for a single clip
    reviews: list[SecondVerdictView]
