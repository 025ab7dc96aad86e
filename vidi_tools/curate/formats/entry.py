"""What every reader gives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from vidi_tools.errors import InvalidError


@dataclass(frozen=True, slots=True)
class Entry:
    """One annotation, still as its file spells it."""

    file: str
    line: int
    video: str
    start: str = ""
    end: str = ""
    labels: str | Sequence[str] = ""  # a cell to be split, or exact names
    lang: str = ""
    status: str = ""
    split: str = ""


Entries = Iterator[Entry | InvalidError]
