"""Load a split's accepted clips for training or export, and refuse a split that leaks."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from vidi_tools.corpus.local.clip_files import files_on_disk
from vidi_tools.corpus.splits.groups import find_groups
from vidi_tools.corpus.splits.leaks import find_leaks
from vidi_tools.corpus.splits.parts import missing_split_error, stored_parts
from vidi_tools.corpus.splits.settings import DEFAULT_SPLIT, read_settings
from vidi_tools.corpus.store.corpus import Corpus
from vidi_tools.errors import VidiError
from vidi_tools.records.clips import Clip
from vidi_tools.records.pairs import Pair


@dataclass(frozen=True)
class LoadedSplit:
    """The accepted clips of a corpus, with their parts in one split, their groups and their files.

    Attributes:
        clips: Every accepted clip, sorted by source and time, whether or not it has a part.
        parts: The part of each clip that has one, by clip id.
        groups: The group of each source video.
        files: The media file of each clip that is on disk, by clip id.
        leaking_groups: The number of groups in several parts. Only a split by clip has any.
    """

    clips: list[Clip]
    parts: dict[str, str]
    groups: dict[str, str]
    files: dict[str, Path]
    leaking_groups: int


def load_split(corpus: Corpus, name: str, needs_split: bool = True) -> LoadedSplit:
    """Return the accepted clips with their parts in the split called `name`.

    Raises an error if the split is missing, if a clip has no label, or if the split leaks without
    having been made `--by clip`. With `needs_split=False`, the default split may be missing.
    """
    all_clips = corpus.clips()
    parts = stored_parts(corpus, all_clips, name)
    if not parts and (needs_split or name != DEFAULT_SPLIT):
        raise missing_split_error(name)
    clips = accepted_in_order(all_clips)
    groups = find_groups(all_clips, corpus.rows(Pair))
    for clip in clips:
        if not clip.labels:
            raise VidiError(f"{clip.file}:{clip.line}: this clip has no label. Run `vidi check`.")
    settings = read_settings(corpus, name)
    leaks = find_leaks((groups[clip.video], parts[clip.id]) for clip in clips if clip.id in parts)
    if leaks and settings.by != "clip":
        raise VidiError(
            f"the split {name!r} leaks: {len(leaks):,} of its groups are in more than one part. "
            "Run `vidi split` to mend it."
        )
    return LoadedSplit(
        clips=clips,
        parts=parts,
        groups=groups,
        files=files_on_disk(corpus, clips),
        leaking_groups=len(leaks),
    )


def accepted_in_order(clips: Iterable[Clip]) -> list[Clip]:
    """Return the accepted clips sorted by source and time, so that row order does not matter."""
    accepted = (clip for clip in clips if clip.status == "accepted")
    return sorted(accepted, key=lambda clip: clip.sort_key)
