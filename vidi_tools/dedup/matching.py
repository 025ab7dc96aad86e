"""Compare the likeliest pairs of films, for as long as that keeps finding copies."""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from functools import partial
from itertools import combinations

from vidi_tools import jobs
from vidi_tools.corpus.local.cache import Cache
from vidi_tools.dedup.borders import Array
from vidi_tools.dedup.candidates import Candidate, find_candidates
from vidi_tools.dedup.compare import Kind, best_fit
from vidi_tools.dedup.fingerprint import RATE, STRIDE_SECONDS

_MISSES = 50_000  # the fruitless comparisons of a run, shared out among its new films
_MOST_MISSES, _MOST_CANDIDATES = 12, 24  # for one film
_LARGEST_FAMILY = 30  # films that are all compared with each other
# Candidates this alike get a slower search too. Among many films, more are alike by chance.
_VERY_ALIKE, _VERY_ALIKE_AMONG_MANY, _MANY = 0.8, 0.95, 10_000
_BATCH = 200


@dataclass(frozen=True)
class Film:
    """One piece of a clip, in the cache."""

    media_key: str
    piece: int
    source: str

    @property
    def name(self) -> str:
        """Its key in the cache."""
        return f"{self.media_key}-{self.piece}"


@dataclass(frozen=True)
class Match:
    """The clip of film `b` starts at `offset` seconds of the clip of film `a`."""

    a: Film
    b: Film
    kind: Kind
    score: float
    offset: float
    speed: float  # seconds of `a` for each of `b`


def match(
    cache: Cache,
    films: Sequence[Film],
    keys: Sequence[Array],
    new: Set[str],
    progress: jobs.Progress,
) -> Iterator[Match]:
    """The matches of the clips in `new`, among all the films."""
    numbers = {source: n for n, source in enumerate(dict.fromkeys(f.source for f in films))}
    queries = [n for n, film in enumerate(films) if film.media_key in new]
    ranked = find_candidates(keys, [numbers[f.source] for f in films], queries, _MOST_CANDIDATES)
    patience = min(max(_MISSES // len(queries), 1), _MOST_MISSES)
    very_alike = _VERY_ALIKE if len(queries) < _MANY else _VERY_ALIKE_AMONG_MANY
    results: dict[frozenset[int], Match | None] = {}

    def compare(candidates: Sequence[Candidate]) -> None:
        pending = {pair: c for c in candidates if (pair := frozenset((c.a, c.b))) not in results}
        tasks = [(films[c.a], films[c.b], c) for c in pending.values()]
        batches = [tasks[first : first + _BATCH] for first in range(0, len(tasks), _BATCH)]
        progress.start("comparing", len(tasks), "pair")
        pairs = iter(pending)
        for batch in jobs.map_on_processes(partial(_compare, cache, very_alike), batches):
            results.update({next(pairs): found for found in batch})
            progress.advance(len(batch))

    def due(candidates: list[Candidate]) -> Iterator[Candidate]:
        misses = 0
        for candidate in candidates:
            if misses < patience and not results.get(pair := frozenset((candidate.a, candidate.b))):
                misses += 1
                if pair not in results:
                    yield candidate

    while candidates := [candidate for each in ranked for candidate in due(each)]:
        compare(candidates)
    # Two copies of a third film may look too unlike to be neighbours.
    compare(
        [
            _closest(keys, a, b)
            for a, b in _relatives([pair for pair, found in results.items() if found])
            if films[a].source != films[b].source
        ]
    )
    return filter(None, results.values())


def _relatives(pairs: Sequence[frozenset[int]]) -> list[tuple[int, int]]:
    partners = defaultdict(list)
    for a, b in pairs:
        partners[a].append(b)
        partners[b].append(a)
    families = (sorted(each) for each in partners.values() if len(each) <= _LARGEST_FAMILY)
    return sorted({pair for family in families for pair in combinations(family, 2)})


def _closest(keys: Sequence[Array], a: int, b: int) -> Candidate:
    likeness = keys[a][:, 1:].astype("f4") @ keys[b][:, 1:].T.astype("f4")
    row, column = divmod(int(likeness.argmax()), likeness.shape[1])
    return Candidate(1, a, b, (int(keys[a][row, 0]), int(keys[b][column, 0])))


def _compare(
    cache: Cache, very_alike: float, tasks: Sequence[tuple[Film, Film, Candidate]]
) -> list[Match | None]:
    matches: list[Match | None] = []
    for a, b, candidate in tasks:
        thorough = candidate.likeness > very_alike
        fit = best_fit(cache.load(a.name), cache.load(b.name), candidate.frames, thorough)
        if not fit or not fit.kind:
            matches.append(None)
            continue
        moves = fit.kind == "copy" and not fit.is_still
        score = (fit.structure + fit.motion) / 2 if moves else fit.structure
        offset = fit.start / RATE + (a.piece - fit.speed * b.piece) * STRIDE_SECONDS
        matches.append(Match(a, b, fit.kind, score, offset, fit.speed))
    return matches
