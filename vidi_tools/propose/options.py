"""What a run of `vidi propose` is asked for, and what comes of it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from vidi_tools.corpus.local.suggestions import Suggestion
from vidi_tools.errors import VidiError
from vidi_tools.records.clips import Clip


@dataclass(frozen=True)
class ProposeOptions:
    """What to look for. The fields are the options of `vidi propose`."""

    labels: Sequence[str] = ()  # Look for these classes, instead of any.
    query: str | None = None  # Look for what these words describe.
    per_video: int | None = None  # Take only this many spans of each video, the best ones.
    plain: bool = False  # Use no model, and take every usable shot.
    dry_run: bool = False  # Find the clips, but store nothing.
    lang: str | None = None  # the language to give the clips
    weights: str | None = None  # another SigLIP
    device: str | None = None


@dataclass(frozen=True)
class Proposal:
    """A proposed clip, and the classes that the model suggests for it, if one was used."""

    clip: Clip
    suggestion: Suggestion | None


@dataclass
class ProposeResult:
    """What a run proposed, and what it left out."""

    proposals: list[Proposal] = field(default_factory=list)
    videos: int = 0  # that were scanned, in this run or an earlier one
    seconds: float = 0  # their length together
    dropped: Counter[str] = field(default_factory=Counter)  # shots and spans, by reason
    skipped: Counter[str] = field(default_factory=Counter)  # videos and lists, by reason
    failed: int = 0  # videos, lists and clips that are missing for a fault that can be put right
    stopped_by: VidiError | None = None  # the error, such as a rate limit, that ended it early
