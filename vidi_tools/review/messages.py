"""The JSON that the review page and its server exchange. Times are seconds into the source."""

from collections.abc import Mapping
from typing import Literal, TypedDict

from pydantic import BaseModel

from vidi_tools.records.clips import Status
from vidi_tools.records.pairs import Verdict

type QueueItem = list[str]  # the id of one clip, or the two ids of a pair


class Retiming(BaseModel):
    """The times that a reviewer gives to one clip. An image has none."""

    id: str
    version: str  # of the clip as it was shown. The decision is refused if that has changed.
    start: float | None
    end: float | None


class ClipVerdict(Retiming):
    """A reviewer's verdict on one clip, with the times that it is trimmed to."""

    status: Literal["accepted", "rejected"]
    labels: list[str]  # A rejection ignores them.
    settles: list[str] = []  # the reviewers whose second verdicts were shown beside the clip


class SessionInfo(TypedDict):
    """What the page needs to know when it starts."""

    corpus: str  # the name of its folder
    reviewer: str
    second: bool  # whether this is a blind second pass
    filtered: bool  # whether the command was given a filter
    has_run: bool  # whether it was given a benchmark run, whose mistakes are then a queue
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
    notice: str  # why the clip's latest retiming was taken back, if it was
    suggestions: list[tuple[str, float]]  # the model's best classes; none in a second pass
    # In a second pass, these are of the reviewer's own second verdict, if there is one.
    status: Status | None
    labels: list[str]
    reviewer: str


class ClipView(BlindClipView):
    """A clip as the first pass shows it, with its verdict and where it came from."""

    query: str
    lang: str | None
    title: str
    channel: str | None
    link: str | None
    prediction: tuple[str, float] | None  # the run's wrong class for the clip, with its score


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


class Outcome(TypedDict):
    """The answer to a decision that has been stored."""

    clips: Mapping[str, BlindClipView]  # the clips concerned, as they now are
    notice: str  # what the reviewer should know about the decision's effect


class ItemContext(TypedDict):
    """What the page shows beside the clips of one queue item."""

    pairs: list[PairView]  # one for a pair, and none for a single clip
    reviews: list[SecondVerdictView]
