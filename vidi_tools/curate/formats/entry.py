"""What every reader gives."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from vidi_tools.errors import InvalidError
from vidi_tools.records.taxonomy import Taxonomy


@dataclass(frozen=True, slots=True)
class Entry:
    """One annotation, still as its file spells it."""

    file: str
    line: int
    video: str
    start: str = ""
    end: str = ""
    labels: str | tuple[str, ...] = ""  # a cell to be split, or exact names
    lang: str = ""
    status: str = ""
    split: str = ""
    is_image: bool = False  # whatever its link ends in
    may_be_absent: bool = False  # a file that an annotation tool names
    box: dict[str, Any] | None = None  # the fields of a `Box`, but for its id


@dataclass(frozen=True)
class Remark:
    """Something that a file holds and an import leaves out."""

    text: str


type Read = Entry | InvalidError | Remark
type Entries = Iterator[Read]


@dataclass(frozen=True)
class Context:
    """What a reader may need to know beyond its file."""

    taxonomy: Taxonomy
    fps: float | None = None


def as_text(value: object) -> str:
    """A number or a string of a JSON file, as a cell would hold it."""
    return "" if value is None else f"{value:.8f}" if isinstance(value, float) else str(value)
