"""Name the test set that an export is of."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from vidi_tools.corpus.splits.identity import split_test_id
from vidi_tools.corpus.splits.settings import TEST
from vidi_tools.records.clips import Clip
from vidi_tools.records.splits import FrozenClip


@dataclass(frozen=True)
class Identity:
    """What names a split's whole test set, even if an export holds only some of it."""

    test_id: str | None = None  # None if there is no test part
    test_clips: frozenset[str] = frozenset()  # their ids


def identify(
    accepted: Iterable[Clip], parts: Mapping[str, str], withdrawn: Sequence[FrozenClip]
) -> Identity:
    """Return the identity of a split, from all accepted clips and their parts by id."""
    tested = [clip for clip in accepted if parts.get(clip.id) == TEST]
    ids = {clip.id for clip in tested} | {row.id for row in withdrawn if row.part == TEST}
    return Identity(split_test_id(tested, parts, withdrawn=withdrawn), frozenset(ids))
