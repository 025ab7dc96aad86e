"""Index the search keys of all clips, and rank the likely partners of each new clip's segments."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vidi_tools.dedup.arrays import Array, unit_rows
from vidi_tools.dedup.fingerprint.keypoints import mirror_codes
from vidi_tools.dedup.fingerprint.store import FingerprintStore, SearchKeys
from vidi_tools.dedup.retrieval.code_index import MAX_VIEWS, CodeIndex
from vidi_tools.dedup.retrieval.vector_index import VectorIndex
from vidi_tools.errors import VidiError
from vidi_tools.jobs import Progress

_NEIGHBOURS = 32  # of each vector
_BEST_VIEWS = 32  # of each view's votes
_MIN_VOTES = 1.0
# The candidates of one segment: by keypoints, by embeddings, and of each kind from any one owner.
_MAX_BY_KEYPOINTS = 16
_MAX_BY_EMBEDDINGS = 24
_MAX_PER_OWNER = 3
# The index holds this many codes at most, in 512 MB. Past that, each clip's weakest are left out.
_CODE_BUDGET = 64_000_000


class Place(NamedTuple):
    """One frame of one segment of a clip. Clips are numbered in the order that they were given."""

    clip: int
    segment: int
    frame: int


@dataclass(frozen=True, slots=True)
class Candidate:
    """Two frames look alike, by their embeddings or by their keypoints."""

    a: Place
    b: Place
    similarity: float | None = None  # the cosine of their embeddings, if those led to it
    votes: float = 0  # of their keypoints
    mirrored: bool = False  # whether the keypoints matched when `a` was flipped


class Shortlist(NamedTuple):
    """The candidates of one segment, the likeliest first."""

    by_keypoints: list[Candidate]
    by_embeddings: list[Candidate]


class Retriever:
    """The search keys of all clips, in memory."""

    def __init__(
        self, store: FingerprintStore, contents: Sequence[str], progress: Progress
    ) -> None:
        """Index the clips whose content keys are `contents`."""
        self._store = store
        self._contents = contents
        self.segment_counts = np.empty(len(contents), np.int32)
        self._codes = CodeIndex(_CODE_BUDGET)
        # Buffers that grow in place, since joining a million arrays would double the memory.
        vectors = bytearray()
        vector_places = array("i")
        view_places = array("i")
        progress.start("indexing", len(contents), "clip")
        for clip, content in enumerate(contents):
            keys = store.search_keys(content)
            self.segment_counts[clip] = keys.segment_count
            vectors += keys.vectors.tobytes()
            vector_places.extend(_flat_places(clip, keys.vector_places))
            self._add_codes(keys, first_view=len(view_places) // 3)
            view_places.extend(_flat_places(clip, keys.view_places))
            progress.advance()
        self._codes.sort()
        self._vector_places = np.frombuffer(vector_places, np.intc).reshape(-1, 3)
        self._view_places = np.frombuffer(view_places, np.intc).reshape(-1, 3)
        rows = np.frombuffer(vectors, np.int8).reshape(len(self._vector_places), -1)
        self._vectors = VectorIndex(rows)

    def shortlists(self, clips: Sequence[int], owners: Array) -> list[Shortlist]:
        """Return a shortlist for each segment of some clips.

        `owners` has a number for every clip. Two clips with the same owner are never candidates.
        """
        keys = {clip: self._store.search_keys(self._contents[clip]) for clip in clips}
        by_embeddings = _by_segment(self._embedding_candidates(keys, owners))
        by_keypoints = _by_segment(self._keypoint_candidates(keys, owners))
        return [
            _shortlist(by_keypoints[clip, segment], by_embeddings[clip, segment], owners)
            for clip in clips
            for segment in range(keys[clip].segment_count)
        ]

    def closest_frames(self, a: int, b: int) -> Candidate:
        """Return the candidate made of the two most similar key frames of two clips."""
        keys_a = self._store.search_keys(self._contents[a])
        keys_b = self._store.search_keys(self._contents[b])
        vectors_a, vectors_b = (unit_rows(keys.vectors.astype("f4")) for keys in (keys_a, keys_b))
        row_a, row_b = divmod(int((vectors_a @ vectors_b.T).argmax()), len(vectors_b))
        place_a = Place(a, *keys_a.vector_places[row_a].tolist())
        place_b = Place(b, *keys_b.vector_places[row_b].tolist())
        return Candidate(place_a, place_b, similarity=1)

    def _add_codes(self, keys: SearchKeys, first_view: int) -> None:
        views = keys.codes_by_view()
        if first_view + len(views) > MAX_VIEWS:
            raise VidiError(
                f"this is past the limit of {MAX_VIEWS:,} key frames that can be compared. "
                "Divide the corpus."
            )
        quota = _CODE_BUDGET // len(self._contents) // len(views)
        for view, codes in enumerate(views, first_view):
            self._codes.add(view, codes[:quota])

    def _embedding_candidates(
        self, keys: dict[int, SearchKeys], owners: Array
    ) -> Iterator[Candidate]:
        places = [
            Place(clip, *place) for clip in keys for place in keys[clip].vector_places.tolist()
        ]
        queries = np.concatenate([each.vectors for each in keys.values()])
        query_owners = owners[[place.clip for place in places]]
        vector_owners = owners[self._vector_places[:, 0]]
        found = self._vectors.search(queries, query_owners, vector_owners, _NEIGHBOURS)
        for place, cosines, rows in zip(places, found.cosines, found.rows, strict=True):
            others = self._vector_places[rows].tolist()
            for cosine, other in zip(cosines.tolist(), others, strict=True):
                if cosine > 0:
                    yield Candidate(place, Place(*other), similarity=cosine)

    def _keypoint_candidates(
        self, keys: dict[int, SearchKeys], owners: Array
    ) -> Iterator[Candidate]:
        view_owners = owners[self._view_places[:, 0]]
        for clip, each in keys.items():
            for place, codes in zip(each.view_places.tolist(), each.codes_by_view(), strict=True):
                for mirrored in False, True:
                    query = mirror_codes(codes) if mirrored else codes
                    views, totals = self._codes.vote(query, view_owners, int(owners[clip]))
                    for best in np.argsort(-totals)[:_BEST_VIEWS].tolist():
                        if totals[best] >= _MIN_VOTES:
                            other = Place(*self._view_places[views[best]].tolist())
                            votes = float(totals[best])
                            yield Candidate(Place(clip, *place), other, None, votes, mirrored)


def _flat_places(clip: int, places: Array) -> list[int]:
    return [number for segment, frame in places.tolist() for number in (clip, segment, frame)]


def _by_segment(candidates: Iterable[Candidate]) -> defaultdict[tuple[int, int], list[Candidate]]:
    """Group candidates by the clip and segment of their `a`."""
    grouped = defaultdict(list)
    for candidate in candidates:
        grouped[candidate.a.clip, candidate.a.segment].append(candidate)
    return grouped


def _shortlist(
    by_keypoints: list[Candidate], by_embeddings: list[Candidate], owners: Array
) -> Shortlist:
    """Rank one segment's candidates."""
    by_keypoints.sort(key=lambda candidate: -candidate.votes)
    by_embeddings.sort(key=lambda candidate: -(candidate.similarity or 0))
    return Shortlist(
        _best_for_each_clip(by_keypoints, owners, _MAX_BY_KEYPOINTS),
        _best_for_each_clip(by_embeddings, owners, _MAX_BY_EMBEDDINGS),
    )


def _best_for_each_clip(ranked: Iterable[Candidate], owners: Array, limit: int) -> list[Candidate]:
    """Return the first candidate of each other clip, and only a few of one owner."""
    best: dict[int, Candidate] = {}
    taken = Counter[int]()
    for candidate in ranked:
        owner = int(owners[candidate.b.clip])
        if candidate.b.clip not in best and taken[owner] < _MAX_PER_OWNER:
            best[candidate.b.clip] = candidate
            taken[owner] += 1
            if len(best) == limit:
                break
    return list(best.values())
