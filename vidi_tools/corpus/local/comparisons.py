"""Remember which clips this machine has compared with all the others, and how.

A comparison stays valid while the clip's file is the same, the way of comparing is the same, and
every pair that it found is still in duplicates.csv. A checkout of another branch can take pairs
away, and they must then be found again.
"""

import json
import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from vidi_tools.corpus.local.content import content_keys
from vidi_tools.corpus.store.corpus import Corpus
from vidi_tools.records.clips import Clip
from vidi_tools.records.pairs import Pair

_TABLE = "comparisons"  # of vidi.db, by media key
_VERSION = 2  # Raise it when `dedup` learns to find more, and all clips are compared again.


class Comparison(NamedTuple):
    """How one clip was compared."""

    method: str  # "plain", or a model's name
    content: str  # the content key of its file at the time
    partners: list[str]  # the media keys of the clips that it matched
    version: int = _VERSION  # 0 once it has missed the comparison of other clips


@dataclass
class ComparisonState:
    """How things stand for some clips on disk. Clips are given by id."""

    methods: dict[str, str] = field(default_factory=dict)  # of those whose comparison is valid
    replaced: set[str] = field(default_factory=set)  # those that had another file at the time

    @property
    def usual_method(self) -> str | None:
        """The method by which most of the clips were compared, if any were."""
        counts = Counter(self.methods.values())
        return max(counts, key=counts.__getitem__, default=None)


def comparison_state(
    corpus: Corpus, clips: Iterable[Clip], contents: Mapping[str, str]
) -> ComparisonState:
    """Return the state of the clips that are in `contents`, which gives content keys by clip id."""
    present = [(clip.media_key, clip.id) for clip in clips if clip.id in contents]
    ids = dict(present)
    entries = corpus.index.state(_TABLE)
    paired = {frozenset((pair.a, pair.b)) for pair in corpus.rows(Pair)}
    state = ComparisonState()
    for media_key, clip_id in present:
        if media_key not in entries:
            continue
        comparison = Comparison(*json.loads(entries[media_key]))
        partner_ids = (ids[partner] for partner in comparison.partners if partner in ids)
        has_its_pairs = all({ids[media_key], partner} in paired for partner in partner_ids)
        if comparison.content != contents[clip_id]:
            state.replaced.add(clip_id)
        elif comparison.version == _VERSION and has_its_pairs:
            state.methods[clip_id] = sys.intern(comparison.method)  # one string for a million clips
    return state


def uncompared_clips(
    corpus: Corpus, clips: Iterable[Clip], files: Mapping[str, Path]
) -> list[Clip]:
    """Return those clips that are in `files`, by id, and have no valid comparison."""
    present = [clip for clip in clips if clip.id in files]
    if not present:
        return []
    state = comparison_state(corpus, present, content_keys(corpus, files))
    return [clip for clip in present if clip.id not in state.methods]


def record_comparisons(corpus: Corpus, comparisons: Mapping[str, Comparison]) -> None:
    """Save comparisons, given by media key."""
    entries = {media_key: json.dumps(each) for media_key, each in comparisons.items()}
    corpus.index.set_state(_TABLE, entries)


def expire_absent(corpus: Corpus, present: Iterable[Clip]) -> None:
    """Invalidate the comparisons of all other clips, since they will not meet this run's."""
    entries = corpus.index.state(_TABLE)
    for clip in present:
        entries.pop(clip.media_key, None)
    absent = {media_key: Comparison(*json.loads(entry)) for media_key, entry in entries.items()}
    record_comparisons(corpus, {key: each._replace(version=0) for key, each in absent.items()})
