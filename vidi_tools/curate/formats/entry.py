"""The types that the readers of all annotation formats share.

A reader turns a file into a stream of items: an `Entry` for each annotation, an `InvalidError` for
each row that it refuses, and a `Remark` for whatever it skips. Errors are yielded rather than
raised, so that one bad row does not stop the good ones.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypedDict, get_args

from vidi_tools.curate.formats.file_finder import FileFinder
from vidi_tools.errors import InvalidError
from vidi_tools.records.boxes import Depth
from vidi_tools.records.sources import Credit
from vidi_tools.records.taxonomy import Taxonomy

# Either the text of one cell, which is still to be split into labels, or the labels one by one.
type RawLabels = str | tuple[str, ...]
type TimeUnit = Literal["seconds", "ms", "frames"]
TIME_UNITS: tuple[TimeUnit, ...] = get_args(TimeUnit.__value__)


class DepthBox(TypedDict):
    """A box around a person in water, in pixels: the fields of a `Box` except its image's id."""

    x: float
    y: float
    width: float
    height: float
    depth: Depth


@dataclass(slots=True)  # A frozen one takes four times as long to make.
class Entry:
    """One annotation as its file spells it, before any value has been parsed or checked."""

    file: str
    line: int
    video: str
    start: str = ""
    end: str = ""
    labels: RawLabels = ""
    lang: str = ""
    status: str = ""
    split: str = ""
    event: str = ""  # Clips of one event are one group.
    extra: Mapping[str, str] | None = None  # other columns, such as a caption, which are kept
    is_image: bool = False  # The format says so, even if the link has no image suffix.
    may_be_absent: bool = False  # The file that it names need not be on disk.
    box: DepthBox | None = None
    credit: Credit | None = None  # It is kept with the source, in sources.csv.


@dataclass(frozen=True)
class Remark:
    """A warning about something that a file holds and the import leaves out."""

    text: str


type ReadItem = Entry | InvalidError | Remark


class Origin(NamedTuple):
    """The file and line that a record was read from."""

    file: str
    line: int


@dataclass(frozen=True)
class ReadOptions:
    """What a reader may need to know besides the content of its file."""

    taxonomy: Taxonomy
    fps: float | None = None  # for a file that counts frames and states no frame rate
    columns: Mapping[str, str] = field(default_factory=dict)  # a table's column for each role
    times: TimeUnit | None = None  # the unit of a table's times
    length: float | None = None  # in seconds, for a table's rows that have no end
    labels: tuple[str, ...] = ()  # given to every entry
    encoding: str | None = None  # None to detect it
    add_labels: bool = False  # whether an unknown label will become a class
    # Shared by all the files of an import, so that each folder is listed once.
    finder: FileFinder = field(default_factory=FileFinder)


def as_text(value: object) -> str:
    """Return a JSON or spreadsheet value as the text of a CSV cell. None gives ""."""
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:.8f}"
    return str(value)
