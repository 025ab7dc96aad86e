"""Name the test set that an export is of."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from vidi_tools.corpus.splits.identity import split_test_id
from vidi_tools.corpus.splits.settings import TEST
from vidi_tools.records.clips import Clip


@dataclass(frozen=True)
class Identity:
    """What names a split's whole test set, even if an export holds only some of it."""

    test_id: str | None = None  # None if there is no test part
    test_clips: frozenset[str] = frozenset()  # their ids


def identify(accepted: Iterable[Clip], parts: Mapping[str, str]) -> Identity:
    """Return the identity of a split, from all accepted clips and their parts by id."""
    tested = [clip for clip in accepted if parts.get(clip.id) == TEST]
    return Identity(split_test_id(tested, parts), frozenset(clip.id for clip in tested))
