"""The clips of a split that are on disk, and what the split promised."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidi_tools.corpus import Corpus, splits
from vidi_tools.corpus.files import on_disk
from vidi_tools.corpus.groups import find_groups
from vidi_tools.corpus.text import read_toml
from vidi_tools.errors import UsageError, VidiError
from vidi_tools.records.rows import Pair


@dataclass(frozen=True)
class Example:
    """One clip, or one new file to label."""

    id: str
    key: str  # in the caches
    path: Path
    labels: tuple[str, ...] = ()
    group: str = ""
    lang: str = ""
    is_image: bool = False


@dataclass(frozen=True)
class Data:
    """Training, validation and test."""

    parts: dict[str, list[Example]]
    promised: dict[str, int]  # the clips in each part, on disk or not
    classes: list[str]
    leak: float  # the percentage of test clips whose group is in training


def gather(corpus: Corpus, name: str, fold: int | None) -> Data:
    """The clips of a split, unless it leaks without having been made `--by clip`."""
    everything = corpus.clips()
    if not (part_of := splits.stored_parts(corpus, everything, name)):
        raise UsageError(f"there is no split {name!r}. Run `vidi split` first.")
    part_of = with_fold(part_of, fold)
    clips = sorted((clip for clip in everything if clip.id in part_of), key=lambda clip: clip.order)
    groups, files = find_groups(everything, corpus.rows(Pair)), on_disk(corpus, clips)
    sides, parts = defaultdict(set), {part: list[Example]() for part in ("train", "val", "test")}
    for clip in clips:
        if not clip.labels:
            raise VidiError(f"{clip.file}:{clip.line}: this clip has no label. Run `vidi check`.")
        sides[groups[clip.video]].add(part_of[clip.id])
        if clip.id in files:
            facts = clip.labels, groups[clip.video], clip.lang or "und", clip.start is None
            parts[part_of[clip.id]].append(Example(clip.id, clip.media_key, files[clip.id], *facts))
    settings = read_toml(splits.SplitSettings, corpus.root, splits.settings_file(name))
    leaking = sum(len(each) > 1 for each in sides.values())
    if leaking and not (settings and settings.by == "clip"):
        raise VidiError(
            f"the split {name!r} leaks: {leaking:,} of its groups are in more than one part. "
            "Run `vidi split` to mend it."
        )
    if not parts["test"]:
        raise VidiError(f"no test clip of the split {name!r} is on disk. Run `vidi fetch` first.")
    leaked = sum("train" in sides[example.group] for example in parts["test"])
    promised = Counter(part_of.values())
    return Data(
        parts,
        {part: promised[part] for part in parts},
        sorted({label for clip in clips for label in clip.labels}),
        100 * leaked / len(parts["test"]),
    )


def with_fold(part_of: Mapping[str, str], fold: int | None) -> dict[str, str]:
    """Of folds, one is the test, the next validates if there are three, and the rest train."""
    folds = sorted({int(part[4:]) for part in part_of.values() if part.startswith("fold")})
    if not folds and fold is None:
        return dict(part_of)
    if fold not in folds:
        raise UsageError("--fold goes with a split into folds, and names the one to test on.")
    following = folds[(folds.index(fold) + 1) % len(folds)] if len(folds) > 2 else None
    roles = {f"fold{following}": "val", f"fold{fold}": "test"}
    return {clip_id: roles.get(part, "train") for clip_id, part in part_of.items()}


def truth_of(labels: Sequence[Sequence[str]], classes: Sequence[str]) -> NDArray[np.bool_]:
    """For each clip and class, whether the clip has it."""
    return np.array([[name in each for name in classes] for each in labels], bool).reshape(
        -1, len(classes)
    )
