"""The interface behind which every kind of source lies.

A *source* is one video or image. It is named by a `video` string: a link, or `local:HASH/NAME`.
A *provider* opens the sources of one kind. An open source gives each clip's *footage*: files on
this disk from which the clip can be made. Providers neither cut clips nor write to the corpus.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from vidi_tools.records.clips import Clip
from vidi_tools.records.stream_quality import Offer
from vidi_tools.sources.failures import SourceError
from vidi_tools.sources.metadata import SourceFields

if TYPE_CHECKING:
    from vidi_tools.media.cut import Track


@dataclass(frozen=True)
class TracksToCut:
    """The files from which a clip has to be cut."""

    video: Track
    audio: Track | None = None  # None if the sound is in the video's file, or there is no sound


@dataclass(frozen=True)
class Footage:
    """The material for one clip, on this disk."""

    content: TracksToCut | Path  # A path is a file that is the clip already, and is only copied.
    # Values for the source's row that hold only if the clip is made from this footage.
    fields_if_used: SourceFields = field(default_factory=SourceFields)
    # What to report, instead of the decoder's own error, if the footage cannot be decoded.
    error_if_damaged: SourceError | None = None


type Candidate = Footage | SourceError  # An error says why that candidate is of no use.


class OpenSource(ABC):
    """One video or image that has been found, and is ready to give footage."""

    offer: Offer | None = None  # for an online video, whose quality may differ from day to day

    def metadata(self) -> SourceFields:
        """Return the values for the source's row that were learned by opening it."""
        return {}

    @abstractmethod
    def footage_for(self, clip: Clip) -> Iterable[Candidate]:
        """Download what a clip needs, and return the candidates for its footage, the best first.

        There is at least one candidate. They may be produced lazily, and on another thread, so that
        a fallback is examined only if it is needed. An error among them concerns this clip alone.
        An error that is raised concerns all of the source's remaining clips.
        """


class Provider(ABC):
    """Opens the sources of one kind. Several threads may use a provider at once."""

    # Whether opening a source takes a request that has to keep to `--pace`.
    is_paced = False
    # Whether the host is so dependable that repeated network failures mean that we are offline.
    is_always_online = False

    @abstractmethod
    def handles(self, video: str) -> bool:
        """Return whether a source is of this provider's kind."""

    @abstractmethod
    def open(self, clips: Sequence[Clip], folder: Path, *, refresh: bool = False) -> OpenSource:
        """Open the one source that all of `clips` come from, or raise `SourceError`.

        Downloads go into `folder`, which the caller deletes afterwards. `refresh` means that the
        source's media URLs have expired, so nothing that is remembered of them may be used.
        """


class ImageFile(OpenSource):
    """An image on this disk. Its clip is a copy of the file."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def footage_for(self, clip: Clip) -> list[Candidate]:
        return [Footage(self._path)]
