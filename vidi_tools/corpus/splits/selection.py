"""The accepted clips of a split, for whatever learns from them or hands them on."""

from dataclasses import dataclass
from pathlib import Path

from vidi_tools.corpus.local.clip_files import files_on_disk
from vidi_tools.corpus.splits.groups import find_groups
from vidi_tools.corpus.splits.leaks import find_leaks
from vidi_tools.corpus.splits.parts import stored_parts
from vidi_tools.corpus.splits.settings import read_settings
from vidi_tools.corpus.store.corpus import Corpus
from vidi_tools.errors import UsageError, VidiError
from vidi_tools.records.clips import Clip
from vidi_tools.records.pairs import Pair


@dataclass(frozen=True)
class LoadedSplit:
    """`parts` and `files` are by clip id, and `groups` by source."""

    clips: list[Clip]
    parts: dict[str, str]
    groups: dict[str, str]
    files: dict[str, Path]
    leaking_groups: int


def load_split(corpus: Corpus, name: str, needs_split: bool = True) -> LoadedSplit:
    """Refuses a split that leaks without having been made `--by clip`."""
    everything = corpus.clips()
    parts = stored_parts(corpus, everything, name)
    if not parts and (needs_split or name != "default"):
        raise UsageError(f"there is no split {name!r}. Run `vidi split` first.")
    clips = sorted(
        (clip for clip in everything if clip.status == "accepted"), key=lambda c: c.order
    )
    groups = find_groups(everything, corpus.rows(Pair))
    for clip in clips:
        if not clip.labels:
            raise VidiError(f"{clip.file}:{clip.line}: this clip has no label. Run `vidi check`.")
    settings = read_settings(corpus, name)
    leaking = len(find_leaks((groups[c.video], parts[c.id]) for c in clips if c.id in parts))
    if leaking and settings.by != "clip":
        raise VidiError(
            f"the split {name!r} leaks: {leaking:,} of its groups are in more than one part. "
            "Run `vidi split` to mend it."
        )
    return LoadedSplit(clips, parts, groups, files_on_disk(corpus, clips), leaking)
