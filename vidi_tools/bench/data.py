"""The clips of a split that are on disk, and what the split promised."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.splits.selection import load_split
from vidi_tools.errors import UsageError, VidiError
from vidi_tools.records.taxonomy import NEGATIVE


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
    video: str = ""
    text: str = ""  # the title and description
    shows: tuple[str, ...] = ()  # its own labels, where a task has given it others


@dataclass(frozen=True)
class Data:
    """Training, validation and test."""

    parts: dict[str, list[Example]]
    promised: dict[str, int]  # the clips in each part, on disk or not
    classes: list[str]
    leak: float  # the percentage of test clips whose group is in training
    groups: dict[str, str]  # of every source, whatever became of its clips


def gather(corpus: Corpus, name: str, fold: int | None) -> Data:
    """The clips of a split that are on disk."""
    chosen = load_split(corpus, name)
    part_of, groups, files = with_fold(chosen.parts, fold), chosen.groups, chosen.files
    clips = [clip for clip in chosen.clips if clip.id in part_of]
    parts = {part: list[Example]() for part in ("train", "val", "test")}
    texts = {v: f"{s.title} {s.description}".strip() for v, s in corpus.sources().items()}
    for clip in (clip for clip in clips if clip.id in files):
        facts = (
            clip.labels,
            groups[clip.video],
            clip.lang or "und",
            clip.start is None,
            clip.video,
            texts.get(clip.video, ""),
            clip.labels,
        )
        parts[part_of[clip.id]].append(Example(clip.id, clip.media_key, files[clip.id], *facts))
    trained = {groups[clip.video] for clip in clips if part_of[clip.id] == "train"}
    if not parts["test"]:
        raise VidiError(f"no test clip of the split {name!r} is on disk. Run `vidi fetch` first.")
    leaked = sum(example.group in trained for example in parts["test"])
    promised = Counter(part_of.values())
    return Data(
        parts,
        {part: promised[part] for part in parts},
        sorted({label for clip in clips for label in clip.labels}),
        100 * leaked / len(parts["test"]),
        groups,
    )


def as_target(example: Example, name: str, is_positive: bool) -> Example:
    """The clip in a task of one class against `none`."""
    return replace(example, labels=(name if is_positive else NEGATIVE,))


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


def retimed(examples: Iterable[Example]) -> dict[str, str]:
    """The media key of each clip whose id is not that key."""
    return {example.id: example.key for example in examples if example.id != example.key}


def sure_scores(truth: NDArray[np.bool_]) -> list[float]:
    """What a softmax that is sure gives each class: a clip's labels share it."""
    shares = (truth / truth.sum(1, keepdims=True)).sum(0)
    return list(np.where(shares, shares / np.maximum(truth.sum(0), 1), 1).round(3).tolist())


def truth_of(labels: Sequence[Sequence[str]], classes: Sequence[str]) -> NDArray[np.bool_]:
    """For each clip and class, whether the clip has it."""
    return np.array([[name in each for name in classes] for each in labels], bool).reshape(
        -1, len(classes)
    )
