"""Fingerprint the new clips, match them, and store the pairs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from vidi_tools import extras, jobs
from vidi_tools.corpus import Corpus, Edit
from vidi_tools.corpus.local.clip_files import files_on_disk
from vidi_tools.corpus.local.comparisons import compared, note_compared
from vidi_tools.corpus.splits.groups import disagreeing_copies, find_groups, giant_groups
from vidi_tools.errors import VidiError
from vidi_tools.records.clips import Clip
from vidi_tools.records.pairs import Pair

if TYPE_CHECKING:
    from vidi_tools.dedup.matching import Match

WEIGHTS = "facebook/dinov2-small"
PLAIN = "plain"
_VERSION = 1  # of the fingerprints


@dataclass(frozen=True)
class DedupResult:
    """The pairs as they now stand, without those that were denied, and what this run did."""

    pairs: list[Pair]
    method: str  # the weights, or "plain"
    compared: int  # the clips that were new
    found: int  # the pairs that were
    not_fetched: int
    unreadable: list[str]  # clip ids
    disagreeing: list[Pair]  # copies with different labels
    giant_groups: dict[str, tuple[int, int]]  # videos and clips


def dedup(
    corpus: Corpus,
    *,
    plain: bool = False,
    weights: str | None = None,
    device: str | None = None,
    progress: jobs.Progress | None = None,
) -> DedupResult:
    """Compare each new clip on disk with the clips of all other sources."""
    if weights:
        extras.require("models", "--weights")
    method = PLAIN if plain or not extras.is_installed("models") else weights or WEIGHTS
    everything = corpus.clips()
    clips = [clip for clip in everything if clip.status != "rejected"]
    files = files_on_disk(corpus, clips)
    present = {c.media_key: c for c in sorted(clips, key=lambda c: c.order) if c.id in files}
    done = compared(corpus, present)
    # What a model has compared, the plain method cannot improve on.
    new = {key for key in present if key not in done or method not in (done[key], PLAIN)}
    before, unreadable = len(corpus.rows(Pair)), list[str]()
    if new:
        paths = {key: files[clip.id] for key, clip in present.items()}
        run = _Run(corpus.root, method, progress or jobs.Progress())
        new -= (failed := run.fingerprint(paths, device))
        unreadable = sorted(present.pop(key).id for key in failed)
    if new:
        matches = list(run.match(present, new))
        with corpus.edit() as edit:
            _store(edit, present, matches)
        found = ((match.a.media_key, match.b.media_key) for match in matches)
        note_compared(corpus, present.keys(), new, method, found)
    pairs = corpus.rows(Pair)
    return DedupResult(
        pairs=[pair for pair in pairs if pair.verdict != "denied"],
        method=method,
        compared=len(new),
        found=len(pairs) - before,
        not_fetched=len(clips) - len(files),
        unreadable=unreadable,
        disagreeing=disagreeing_copies({clip.id: clip for clip in clips}, pairs),
        giant_groups=giant_groups(everything, find_groups(everything, pairs)),
    )


def judge_pair(corpus: Corpus, a: str, b: str, verdict: Literal["confirmed", "denied", ""]) -> None:
    """Record a person's verdict on two clips, whether or not they were found as a pair."""
    with corpus.edit() as edit:
        if a == b or not {a, b} <= edit.table(Clip).keys():
            raise VidiError("give the ids of two clips. `vidi dedup` and `vidi list` show them.")
        pair = Pair(a=a, b=b)
        edit.put(edit.table(Pair).get(pair.key, pair).replace(verdict=verdict))


class _Run:
    """The heavy work, which touches no database."""

    def __init__(self, root: Path, method: str, progress: jobs.Progress) -> None:
        from vidi_tools.corpus.local.cache import Cache

        self._method, self._progress = method, progress
        self._films: Cache = Cache.named(root, f"films {_VERSION}")
        self._keys: Cache = Cache.named(root, f"keys {_VERSION} {method}")

    def fingerprint(self, paths: Mapping[str, Path], device: str | None) -> set[str]:
        """Store the fingerprints that are lacking, and return the keys of the unreadable clips."""
        from vidi_tools.dedup import describers
        from vidi_tools.dedup.fingerprint import fingerprint
        from vidi_tools.media.probe import MediaError

        films, vectors = self._films, self._keys

        def is_read(file: tuple[str, Path]) -> bool:
            try:
                pieces = list(enumerate(fingerprint(file[1], describe)))
            except MediaError:
                return False
            # The first piece goes last, since it marks the clip as done.
            for piece, (film, keys) in reversed(pieces):
                films.save(f"{file[0]}-{piece}", film)
                vectors.save(f"{file[0]}-{piece}", keys)
            return True

        stored = vectors.stored() & films.stored()
        if not (lacking := [file for file in paths.items() if f"{file[0]}-0" not in stored]):
            return set()
        is_plain = self._method == PLAIN
        with (
            nullcontext(describers.plain)
            if is_plain
            else describers.learned(self._method, device) as describe
        ):
            read = jobs.map_on_engine(is_read, lacking, self._progress, "fingerprinting")
        return {key for (key, _), is_sound in zip(lacking, read, strict=True) if not is_sound}

    def match(self, clips: Mapping[str, Clip], new: set[str]) -> Iterator[Match]:
        """The matches of the new clips."""
        from vidi_tools.dedup.matching import Film, match

        pieces = defaultdict(list)
        for name in self._keys.stored():
            key, _, piece = name.rpartition("-")
            pieces[key].append(int(piece))
        films = [
            Film(key, n, clip.video) for key, clip in clips.items() for n in sorted(pieces[key])
        ]
        keys = [self._keys.load(film.name) for film in films]
        return match(self._films, films, keys, new, self._progress)


def _store(edit: Edit, clips: Mapping[str, Clip], matches: Iterable[Match]) -> None:
    """The best match of each two clips. A row that is there keeps its order and its verdict."""
    pairs, known = edit.table(Pair), edit.table(Clip)
    for match in sorted(matches, key=lambda match: (match.kind == "copy", match.score)):
        ids: Sequence[str] = clips[match.a.media_key].id, clips[match.b.media_key].id
        if known.keys() >= set(ids):  # A clip may have been deleted during the run.
            pair = Pair(a=min(ids), b=max(ids))
            pair = pairs.get(pair.key, pair)
            offset = match.offset if pair.a == ids[0] else -match.offset / match.speed
            score, offset = round(match.score, 2), round(offset, 1) + 0.0
            edit.put(pair.replace(kind=match.kind, score=score, offset=offset))
