"""Load a split's accepted clips for training or export, and refuse a split that is unsound."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from vidi_tools.corpus.local.clip_files import files_on_disk
from vidi_tools.corpus.splits.contents import read_contents, read_records
from vidi_tools.corpus.splits.evidence import (
    NO_FOOTAGE,
    LeakEvidence,
    gather_evidence,
    read_footage,
)
from vidi_tools.corpus.splits.parts import missing_split_error
from vidi_tools.corpus.splits.settings import DEFAULT_SPLIT
from vidi_tools.corpus.splits.trust import assess_split
from vidi_tools.corpus.store.corpus import Corpus
from vidi_tools.errors import VidiError
from vidi_tools.records.clips import Clip
from vidi_tools.records.splits import FrozenClip


@dataclass(frozen=True)
class LoadedSplit:
    """The accepted clips of a corpus, with their parts in one split, their groups and their files.

    Attributes:
        clips: Every accepted clip, sorted by source and time, whether or not it has a part.
        parts: The part of each clip that has one, by clip id.
        groups: The group of each source video.
        files: The media file of each clip that is on disk, by clip id.
        leaking_groups: The number of groups in several parts. Only a split by clip has any.
        evidence: What the search for leaks rests on.
        withdrawn: The frozen clips whose sources were withdrawn. They are not in `clips`.
    """

    clips: list[Clip]
    parts: dict[str, str]
    groups: dict[str, str]
    files: dict[str, Path]
    leaking_groups: int
    evidence: LeakEvidence
    withdrawn: Sequence[FrozenClip] = ()


NO_CLIPS = LoadedSplit(
    clips=[],
    parts={},
    groups={},
    files={},
    leaking_groups=0,
    evidence=gather_evidence(placed_ids=(), pairs=(), footage=NO_FOOTAGE),
)


def load_split(
    corpus: Corpus, name: str, needs_split: bool = True, *, was_just_compared: bool = False
) -> LoadedSplit:
    """Return the accepted clips with their parts in the split called `name`.

    Raises an error if the split is missing, if a clip has no label, if a frozen clip has changed,
    or if the split leaks without having been made `--by clip`. With `needs_split=False`, the
    default split may be missing. `was_just_compared` says that the caller has compared all new
    footage, so that a clip on disk which is still not compared cannot be decoded.
    """
    records = read_records(corpus)
    clips = accepted_in_order(records.clips)
    files = files_on_disk(corpus, clips)
    footage = read_footage(corpus, clips, files, was_just_compared=was_just_compared)
    assessment = assess_split(read_contents(corpus, name, records), footage)
    assessment.require_sound_clips()
    if not assessment.parts and (needs_split or name != DEFAULT_SPLIT):
        raise missing_split_error(name)
    for clip in clips:
        if not clip.labels:
            raise VidiError(f"{clip.file}:{clip.line}: this clip has no label. Run `vidi check`.")
    return LoadedSplit(
        clips=clips,
        parts=assessment.parts,
        groups=records.groups,
        files=files,
        leaking_groups=assessment.leaking_groups,
        evidence=assessment.evidence,
        withdrawn=assessment.withdrawn,
    )


def accepted_in_order(clips: Iterable[Clip]) -> list[Clip]:
    """Return the accepted clips sorted by source and time, so that row order does not matter."""
    accepted = (clip for clip in clips if clip.status == "accepted")
    return sorted(accepted, key=lambda clip: clip.sort_key)
