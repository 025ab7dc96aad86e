"""The accepted clips of a split, for whatever learns from them or hands them on."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from vidi_tools.corpus import splits
from vidi_tools.corpus.files import on_disk
from vidi_tools.corpus.groups import find_groups
from vidi_tools.corpus.store import Corpus
from vidi_tools.errors import UsageError, VidiError
from vidi_tools.records.rows import Clip, Pair


@dataclass(frozen=True)
class Selection:
    """`parts` and `files` are by clip id, and `groups` by source."""

    clips: list[Clip]
    parts: dict[str, str]
    groups: dict[str, str]
    files: dict[str, Path]
    leaking_groups: int


def select(corpus: Corpus, name: str, needs_split: bool = True) -> Selection:
    """Refuses a split that leaks without having been made `--by clip`."""
    everything = corpus.clips()
    parts = splits.stored_parts(corpus, everything, name)
    if not parts and (needs_split or name != "default"):
        raise UsageError(f"there is no split {name!r}. Run `vidi split` first.")
    clips = sorted(
        (clip for clip in everything if clip.status == "accepted"), key=lambda c: c.order
    )
    groups, sides = find_groups(everything, corpus.rows(Pair)), defaultdict(set)
    for clip in clips:
        if not clip.labels:
            raise VidiError(f"{clip.file}:{clip.line}: this clip has no label. Run `vidi check`.")
        if clip.id in parts:
            sides[groups[clip.video]].add(parts[clip.id])
    settings = splits.read_settings(corpus, name)
    leaking = sum(len(each) > 1 for each in sides.values())
    if leaking and settings.by != "clip":
        raise VidiError(
            f"the split {name!r} leaks: {leaking:,} of its groups are in more than one part. "
            "Run `vidi split` to mend it."
        )
    return Selection(clips, parts, groups, on_disk(corpus, clips), leaking)
