"""Fingerprint a corpus's clips, match the new ones, and save the pairs as the run goes."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from itertools import batched
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vidi_tools import jobs
from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.clip_files import CLIPS_FOLDER, clip_file_name
from vidi_tools.corpus.local.comparisons import Comparison, expire_absent, record_comparisons
from vidi_tools.corpus.splits.groups import find_groups
from vidi_tools.dedup.arrays import Array
from vidi_tools.dedup.fingerprint.embeddings import embedder, method_version
from vidi_tools.dedup.fingerprint.extract import fingerprint_file
from vidi_tools.dedup.fingerprint.store import FingerprintStore
from vidi_tools.dedup.inventory import Inventory
from vidi_tools.dedup.matching import Matcher, SearchSet
from vidi_tools.dedup.verification.pairs import Match
from vidi_tools.media.errors import MediaError
from vidi_tools.records.clips import Clip
from vidi_tools.records.pairs import Pair

_CLIPS_PER_SAVE = 1000  # A killed run loses the matching of this many at most.


class ComparisonResult(NamedTuple):
    compared: int  # clips
    unreadable: list[str]  # clip ids


def compare(
    corpus: Corpus, inventory: Inventory, method: str, device: str | None, progress: jobs.Progress
) -> ComparisonResult:
    """Compare the clips that are new to `method` with all that are on disk.

    This saves the pairs that it finds, and deletes those that a replaced file no longer supports.
    Clips that are absent now will count as new when they are back.
    """
    store = FingerprintStore.open(corpus.root, method_version(method))
    contents = inventory.contents
    missing = store.missing(contents.values())
    paths = {
        contents[clip.id]: corpus.root / CLIPS_FOLDER / clip_file_name(clip)
        for clip in inventory.present
        if contents[clip.id] in missing
    }
    undecodable = fingerprint_files(store, paths, method, device, progress)
    unreadable = sorted(clip.id for clip in inventory.present if contents[clip.id] in undecodable)
    clips = [clip for clip in inventory.present if contents[clip.id] not in undecodable]
    new_ids = {clip.id for clip in inventory.new_clips(method)}
    new = [number for number, clip in enumerate(clips) if clip.id in new_ids]
    if not new:
        return ComparisonResult(0, unreadable)

    expire_absent(corpus, clips)
    suspect = _pairs_of_replaced_files(corpus, clips, inventory.state.replaced)
    matcher = Matcher(store, _search_set(corpus, inventory, clips, suspect), progress)
    for batch in batched(new, _CLIPS_PER_SAVE, strict=False):
        matches = matcher.match(batch, recheck=suspect.values())
        _save_pairs(corpus, clips, matches, suspect.keys())
        suspect = {}
        partners = _partners(matches, clips)
        comparisons = {
            clip.media_key: Comparison(method, contents[clip.id], partners[clip.id])
            for clip in (clips[number] for number in batch)
        }
        record_comparisons(corpus, comparisons)
    return ComparisonResult(len(new), unreadable)


def fingerprint_files(
    store: FingerprintStore,
    paths: Mapping[str, Path],
    method: str,
    device: str | None,
    progress: jobs.Progress,
) -> set[str]:
    """Fingerprint files, given by content key, and return the keys of those that are damaged."""
    if not paths:
        return set()
    with embedder(method, device) as embed:

        def fingerprint_and_save(file: tuple[str, Path]) -> bool:
            content, path = file
            try:
                store.save(content, fingerprint_file(path, embed))
            except MediaError:
                return False
            return True

        saved = jobs.map_on_engine(
            fingerprint_and_save, list(paths.items()), progress, "fingerprinting"
        )
    return {content for content, succeeded in zip(paths, saved, strict=True) if not succeeded}


def _search_set(
    corpus: Corpus, inventory: Inventory, clips: Sequence[Clip], suspect: Mapping[str, object]
) -> SearchSet:
    """Return the clips as the matcher takes them. The `suspect` pairs group nothing."""
    pairs = [pair for pair in corpus.rows(Pair) if pair.key not in suspect]
    groups = find_groups(inventory.all_clips, pairs)
    return SearchSet(
        contents=[inventory.contents[clip.id] for clip in clips],
        sources=_as_numbers(clip.video for clip in clips),
        groups=_as_numbers(groups[clip.video] for clip in clips),
    )


def _as_numbers(names: Iterable[Hashable]) -> Array:
    """Return a number for each name, counting from 0, and the same number for equal names."""
    numbers: dict[Hashable, int] = {}
    return np.fromiter((numbers.setdefault(name, len(numbers)) for name in names), np.int32)


def _pairs_of_replaced_files(
    corpus: Corpus, clips: Sequence[Clip], replaced: Set[str]
) -> dict[str, tuple[int, int]]:
    """Return, by key, the clips' numbers of each pair that may rest on a file that is gone.

    Pairs that a person typed or judged are not in doubt.
    """
    if not replaced:
        return {}
    numbers = {clip.id: number for number, clip in enumerate(clips)}
    suspect = {}
    for pair in corpus.rows(Pair):
        was_found = pair.score is not None and not pair.verdict
        is_comparable = pair.a in numbers and pair.b in numbers
        if was_found and is_comparable and (pair.a in replaced or pair.b in replaced):
            suspect[pair.key] = numbers[pair.a], numbers[pair.b]
    return suspect


def _save_pairs(
    corpus: Corpus, clips: Sequence[Clip], matches: Sequence[Match], suspect: Set[str]
) -> None:
    """Store the matches, and delete those `suspect` pairs that are not among them.

    A row that is there already keeps its verdict, and also its figures unless they are outdated, so
    that a run on another machine gives git nothing to merge.
    """
    with corpus.edit() as edit:
        pairs = edit.table(Pair)
        matched_ids = [clips[number].id for match in matches for number in (match.a, match.b)]
        # A clip may have been deleted during the run.
        existing = {clip.id for clip in edit.where(Clip, "key", matched_ids)}
        refuted = set(suspect)
        for match in matches:
            ids = clips[match.a].id, clips[match.b].id
            if not existing.issuperset(ids):
                continue
            new_pair = Pair(a=min(ids), b=max(ids))
            pair = pairs.get(new_pair.key, new_pair)
            refuted.discard(pair.key)
            # A typed row is left without a score, which is how it is known to be a person's.
            is_now_copy = pair.score is not None and pair.kind == "scene" and match.kind == "copy"
            if pair is new_pair or is_now_copy or pair.key in suspect:
                offset = match.offset if pair.a == ids[0] else -match.offset / match.speed
                offset = round(offset, 1) or 0.0  # not -0.0
                edit.put(pair.replace(kind=match.kind, score=round(match.score, 2), offset=offset))
        for key in refuted:
            if key in pairs and not pairs[key].verdict:
                del pairs[key]


def _partners(matches: Iterable[Match], clips: Sequence[Clip]) -> defaultdict[str, list[str]]:
    """Return the media keys of the clips that each clip matched, by clip id."""
    partners = defaultdict(list)
    for match in matches:
        a, b = clips[match.a], clips[match.b]
        partners[a.id].append(b.media_key)
        partners[b.id].append(a.media_key)
    return partners
