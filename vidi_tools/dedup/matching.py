"""Verify the candidates of new clips, the likeliest first, for as long as that finds matches.

A *segment* is up to 64 s of a clip, and a *candidate* is two frames that look alike. Every segment
has the same *allowance* of failed verifications. So the work grows linearly with the footage, and a
clip's chance of being matched does not depend on how many others are new.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import batched, chain, combinations, count
from math import ceil
from typing import NamedTuple

import numpy as np

from vidi_tools import jobs
from vidi_tools.corpus.splits.union_find import UnionFind
from vidi_tools.dedup.arrays import Array
from vidi_tools.dedup.fingerprint.store import FingerprintStore
from vidi_tools.dedup.retrieval.candidates import Candidate, Retriever
from vidi_tools.dedup.verification.pairs import Match, StoredClip, verify

# How many candidates of one segment may turn out to be no copy.
_KEYPOINT_ALLOWANCE = 6
_EMBEDDING_ALLOWANCE = 12
_BEYOND_GROUP_ALLOWANCE = 3
_SCENE_COST = 2  # A `scene` match uses up this much of `_EMBEDDING_ALLOWANCE`. A copy is free.
_CROWDED = 3  # A clip with this many matches may have had others pushed off its shortlist.
_MAX_FAMILY = 30  # Up to this many copies of one clip are all compared with each other.
_MIN_BATCH_TASKS = 40  # Fewer are not worth a process.
_MAX_BATCH_TASKS = 200  # More would stall the progress bar.
_BATCHES_PER_CORE = 4  # so that no core is left with one long batch at the end

type _ClipPair = frozenset[int]


class _Task(NamedTuple):
    """One verification, in a form that can be sent to another process."""

    candidate: Candidate
    a: StoredClip
    b: StoredClip


@dataclass(frozen=True)
class SearchSet:
    """The clips to search among. Each is known by its position in these sequences."""

    contents: Sequence[str]  # the content keys of their files
    sources: Array  # equal numbers for clips of one source, which are never compared
    groups: Array  # equal numbers, below the count of clips, for those that are grouped already


class Matcher:
    """Finds the matches of new clips among all the clips that it was given."""

    def __init__(self, store: FingerprintStore, clips: SearchSet, progress: jobs.Progress) -> None:
        self._store = store
        self._clips = clips
        self._progress = progress
        self._retriever = Retriever(store, clips.contents, progress)
        self._groups = clips.groups
        self._matches: dict[_ClipPair, Match] = {}
        self._failed: set[frozenset[object]] = set()

    def match(self, new: Sequence[int], recheck: Iterable[tuple[int, int]] = ()) -> list[Match]:
        """Return the matches of some clips, one for each pair. Also verify the pairs `recheck`."""
        self._matches = {}
        self._failed = set()
        self._verify([self._retriever.closest_frames(a, b) for a, b in recheck])
        self._search(new, self._clips.sources)
        self._compare_families()
        self._search_beyond_groups(new)
        return list(self._matches.values())

    def _search(self, clips: Sequence[int], owners: Array) -> None:
        shortlists = self._retriever.shortlists(clips, owners)
        self._verify_shortlists([each.by_keypoints for each in shortlists], _KEYPOINT_ALLOWANCE)
        self._verify_shortlists(
            [each.by_embeddings for each in shortlists], _EMBEDDING_ALLOWANCE, _SCENE_COST
        )

    def _compare_families(self) -> None:
        """Compare the copies of each clip, its *family*, with each other.

        Two edits of one clip may differ too much for retrieval to pair them.
        """
        copies_of = defaultdict(list)
        for match in self._matches.values():
            if match.kind == "copy":
                copies_of[match.a].append(match.b)
                copies_of[match.b].append(match.a)
        families = (sorted(each) for each in copies_of.values() if len(each) <= _MAX_FAMILY)
        pairs = sorted({pair for family in families for pair in combinations(family, 2)})
        sources = self._clips.sources
        self._verify(
            [
                self._retriever.closest_frames(a, b)
                for a, b in pairs
                if sources[a] != sources[b] and frozenset((a, b)) not in self._matches
            ]
        )

    def _search_beyond_groups(self, clips: Sequence[int]) -> None:
        """Search again for clips with many matches, leaving out their own groups, until none grows.

        Otherwise a camera's clips by day would match only each other, and so would those by night.
        """
        matches_of = Counter(clip for pair in self._matches for clip in pair)
        crowded = [clip for clip in clips if matches_of[clip] >= _CROWDED]
        self._merge_groups()
        while crowded:
            shortlists = self._retriever.shortlists(crowded, self._groups)
            self._verify_shortlists(
                [each.by_keypoints for each in shortlists], _BEYOND_GROUP_ALLOWANCE
            )
            grown = self._merge_groups()
            crowded = [clip for clip in crowded if self._groups[clip] in grown]

    def _merge_groups(self) -> set[int]:
        """Merge the groups that the matches join, and return the numbers of those that grew."""
        pairs = [
            (int(self._groups[match.a]), int(self._groups[match.b]))
            for match in self._matches.values()
        ]
        joined = UnionFind(chain.from_iterable(pairs))
        for first, second in pairs:
            joined.union(first, second)
        absorbed = {old: new for old, new in joined.representatives().items() if old != new}
        new_numbers = np.arange(len(self._groups))
        new_numbers[list(absorbed)] = list(absorbed.values())
        self._groups = new_numbers[self._groups]
        return set(absorbed.values())

    def _verify_shortlists(
        self, lists: Sequence[list[Candidate]], allowance: int, scene_cost: int = 1
    ) -> None:
        """Verify each list's candidates in rounds, until its allowance is spent."""
        for round_number in count():
            # One match settles two long clips, so their many segments are tried a few at a time.
            per_pair = 2**round_number
            in_round = Counter[_ClipPair]()
            chosen = {}
            for candidates in lists:
                for candidate in self._within_allowance(candidates, allowance, scene_cost):
                    pair = _clip_pair(candidate)
                    if in_round[pair] < per_pair and _attempt(candidate) not in chosen:
                        chosen[_attempt(candidate)] = candidate
                        in_round[pair] += 1
            if not chosen:
                return
            self._verify(list(chosen.values()))

    def _within_allowance(
        self, candidates: Sequence[Candidate], allowance: int, scene_cost: int
    ) -> Iterator[Candidate]:
        """Yield the candidates that the allowance covers even if they all fail."""
        for candidate in candidates:
            if allowance <= 0:
                return
            if match := self._matches.get(_clip_pair(candidate)):
                allowance -= scene_cost if match.kind == "scene" else 0
                continue
            allowance -= 1
            if _attempt(candidate) not in self._failed:
                yield candidate

    def _verify(self, candidates: Sequence[Candidate]) -> None:
        """Verify candidates on all cores, and keep the best match of each two clips."""
        if not candidates:
            return
        tasks = [_Task(c, self._stored(c.a.clip), self._stored(c.b.clip)) for c in candidates]
        even_size = ceil(len(tasks) / (_BATCHES_PER_CORE * jobs.available_cores()))
        size = min(max(even_size, _MIN_BATCH_TASKS), _MAX_BATCH_TASKS)
        batches = list(batched(tasks, size, strict=False))
        self._progress.start("comparing", len(tasks), "pair")
        results = jobs.map_on_processes(partial(_verify_batch, self._store), batches)
        for batch, matches in zip(batches, results, strict=True):
            for task, match in zip(batch, matches, strict=True):
                self._record(task.candidate, match)
            self._progress.advance(len(batch))

    def _record(self, candidate: Candidate, match: Match | None) -> None:
        if match is None:
            self._failed.add(_attempt(candidate))
            return
        pair = _clip_pair(candidate)
        rivals = match, self._matches.get(pair, match)
        self._matches[pair] = max(rivals, key=lambda each: (each.kind == "copy", each.score))

    def _stored(self, clip: int) -> StoredClip:
        return StoredClip(self._clips.contents[clip], int(self._retriever.segment_counts[clip]))


def _clip_pair(candidate: Candidate) -> _ClipPair:
    return frozenset((candidate.a.clip, candidate.b.clip))


def _attempt(candidate: Candidate) -> frozenset[object]:
    """Return a key for two segments and the search that paired them. Each key is verified once."""
    segments = candidate.a[:2], candidate.b[:2]
    return frozenset((*segments, "keypoints" if candidate.similarity is None else "embeddings"))


def _verify_batch(store: FingerprintStore, tasks: Sequence[_Task]) -> list[Match | None]:
    return [verify(store, *task) for task in tasks]
