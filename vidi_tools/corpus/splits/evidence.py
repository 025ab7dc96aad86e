"""Say what a search for leaks rests on, and which clips it could not compare.

The annotations alone show which clips share a source or an event. Copies, and other moments from
one camera, are known only where the footage was compared, which takes the clips' files.
"""

from collections.abc import Collection, Mapping, Sequence, Set
from dataclasses import dataclass
from pathlib import Path

from vidi_tools.corpus.local.comparisons import uncompared_clips
from vidi_tools.corpus.store.corpus import Corpus
from vidi_tools.records.clips import Clip
from vidi_tools.records.pairs import Pair


@dataclass(frozen=True)
class Footage:
    """Which clips this machine has on disk, and which of those it has not compared, by id."""

    on_disk: Collection[str] = frozenset()
    uncompared: Set[str] = frozenset()
    was_just_compared: bool = False  # If so, what is left uncompared cannot be decoded.


NO_FOOTAGE = Footage()


@dataclass(frozen=True)
class LeakEvidence:
    """What the search for a split's leaks rests on. The counts are of the clips that have a part.

    Attributes:
        rests_on: `sources` and `events`; then `copies` and `cameras` if footage was compared on
            this machine, or else `recorded pairs` if duplicates.csv has any.
        compared: The number of clips whose footage was compared with all other clips on disk.
        not_on_disk: The number that could not be compared because they are not on disk.
        undecodable: The number that could not be compared because their files are damaged.
        pending: The number on disk for which no comparison has been made yet.
    """

    rests_on: list[str]
    compared: int
    not_on_disk: int
    undecodable: int
    pending: int

    @property
    def not_compared(self) -> int:
        """The number of clips whose footage was not compared, for any reason."""
        return self.not_on_disk + self.undecodable + self.pending

    def describe(self) -> str:
        """Return a phrase such as `by sources and events; 2 of 2 clips not compared (...)`."""
        *others, last = self.rests_on
        basis = f"by {', '.join(others)} and {last}"
        if not self.not_compared:
            return basis
        counts = {
            "not on disk": self.not_on_disk,
            "cannot be decoded": self.undecodable,
            "waiting for `vidi dedup`": self.pending,
        }
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in counts.items() if count)
        total = self.compared + self.not_compared
        return f"{basis}; {self.not_compared:,} of {total:,} clips not compared ({reasons})"


def read_footage(
    corpus: Corpus, clips: Sequence[Clip], files: Mapping[str, Path], *, was_just_compared: bool
) -> Footage:
    """Return how things stand for some clips. `files` has the file of each that is on disk."""
    uncompared = uncompared_clips(corpus, clips, files) if files else []
    return Footage(files, {clip.id for clip in uncompared}, was_just_compared)


def gather_evidence(
    placed_ids: Collection[str], pairs: Sequence[Pair], footage: Footage
) -> LeakEvidence:
    """Return what is known of the clips that have a part in a split, given by id."""
    on_disk = sum(clip_id in placed_ids for clip_id in footage.on_disk)
    uncompared = sum(clip_id in placed_ids for clip_id in footage.uncompared)
    compared = on_disk - uncompared
    rests_on = ["sources", "events"]
    if compared > 1:  # A lone clip has met no other.
        rests_on += ["copies", "cameras"]
    elif any(pair.verdict != "denied" for pair in pairs):
        rests_on.append("recorded pairs")
    return LeakEvidence(
        rests_on=rests_on,
        compared=compared,
        not_on_disk=len(placed_ids) - on_disk,
        undecodable=uncompared if footage.was_just_compared else 0,
        pending=0 if footage.was_just_compared else uncompared,
    )
