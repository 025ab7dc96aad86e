"""What `trust.assess_split` judges: one split, and the records that it divides.

These are plain values, so they can come from the database, from a snapshot of the text files, or
from a split that is not yet stored.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from vidi_tools.corpus.splits.groups import find_groups
from vidi_tools.corpus.splits.parts import parts_by_unit, rows_of_split
from vidi_tools.corpus.splits.settings import SplitSettings, read_settings
from vidi_tools.corpus.store.corpus import Corpus
from vidi_tools.records.clips import Clip
from vidi_tools.records.pairs import Pair
from vidi_tools.records.patches import Patch
from vidi_tools.records.splits import FrozenClip, Placement


@dataclass(frozen=True, kw_only=True)
class Records:
    """The records that all splits of a corpus divide."""

    clips: Sequence[Clip]  # of every status
    pairs: Sequence[Pair]
    groups: dict[str, str]  # the group of each source video
    patches: Sequence[Patch]  # the labelled ones


@dataclass(frozen=True, kw_only=True)
class SplitContents:
    """One split: its settings, its rows, and the records that it divides."""

    name: str
    settings: SplitSettings
    units: Mapping[str, str]  # the part of each unit
    frozen_clips: Sequence[FrozenClip]
    records: Records


def read_records(corpus: Corpus) -> Records:
    """Return the corpus's clips, pairs, groups and labelled patches as they are now."""
    clips = corpus.clips()
    pairs = corpus.rows(Pair)
    return Records(
        clips=clips,
        pairs=pairs,
        groups=find_groups(clips, pairs),
        patches=[patch for patch in corpus.rows(Patch) if patch.labels],
    )


def read_contents(corpus: Corpus, name: str, records: Records) -> SplitContents:
    """Return the stored split called `name`. One that does not exist has no rows."""
    return SplitContents(
        name=name,
        settings=read_settings(corpus, name),
        units=parts_by_unit(rows_of_split(name, corpus.rows(Placement))),
        frozen_clips=rows_of_split(name, corpus.rows(FrozenClip)),
        records=records,
    )
