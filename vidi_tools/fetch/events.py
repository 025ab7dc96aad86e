"""The events that the threads of a fetch send to the one thread that writes to the corpus."""

from dataclasses import dataclass
from pathlib import Path

from vidi_tools.corpus.local.receipts import Receipt
from vidi_tools.records.clips import Clip
from vidi_tools.records.picture_quality import Quality
from vidi_tools.sources.failures import SourceError
from vidi_tools.sources.metadata import SourceFields


@dataclass(frozen=True)
class SourceOpened:
    """A source has been opened, which gave new values for its row of sources.csv."""

    video: str
    source_fields: SourceFields


@dataclass(frozen=True)
class ClipMade:
    """A clip's file is complete, but still lies in the scratch folder."""

    clip: Clip
    staged_file: Path
    source_fields: SourceFields  # new values for the row of the clip's source
    receipt: Receipt
    replaces_provisional: bool
    quality: Quality | None  # None for an image


@dataclass(frozen=True)
class ClipFailed:
    """A clip could not be made. Clips that fail together share one error object."""

    clip: Clip
    error: SourceError


@dataclass(frozen=True)
class ClipKept:
    """A clip keeps its provisional file, since no better one was made."""

    clip: Clip
    receipt: Receipt  # says when to try again, if ever
    error: SourceError | None = None  # what went wrong, if anything did


type ClipEvent = ClipMade | ClipFailed | ClipKept
type Event = SourceOpened | ClipEvent
