"""Measure a split: what each part holds, how far that is from its share, and what leaks."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from vidi_tools.corpus.splits.leaks import find_leaks
from vidi_tools.corpus.splits.settings import TRAIN

WORST_MISS = 3.5  # clips of a class
WORST_LANG_MISS = 1.0  # points of a language's share

type Counts = dict[str, int]  # by part
HELD_OUT_GROUPS = 2  # The groups that a class should have in validation, and in test.


class SplitItem(NamedTuple):
    """What a split needs to know of one clip."""

    group: str
    labels: tuple[str, ...]
    lang: str


@dataclass(frozen=True)
class Balance:
    """A split in numbers. Held-out parts are those with a share, except training."""

    clips: Counts
    groups: Counts
    classes: dict[str, Counts]
    class_groups: dict[str, Counts]
    languages: dict[str, Counts]
    mean_miss: float  # clips between a class in a held-out part and its unrounded share
    worst_miss: float
    language_miss: float  # the most points between a language's share of a part and of the whole
    leak: float  # the percentage of held-out clips whose group is in training, or another fold
    leaking_groups: int  # groups in more than one part


def measure_balance(placed: Iterable[tuple[SplitItem, str]], shares: Mapping[str, int]) -> Balance:
    """The balance of clips, each given with its part."""

    def table() -> defaultdict[str, Counts]:
        return defaultdict(lambda: dict.fromkeys(shares, 0))

    kinds = Counter(placed)
    classes, class_groups, languages = table(), table(), table()
    in_group: dict[str, Counter[str]] = defaultdict(Counter)
    for (item, part), clips in kinds.items():
        in_group[item.group][part] += clips
        languages[item.lang][part] += clips
        for label in item.labels:
            classes[label][part] += clips
    for label, _, part in {(c, item.group, part) for item, part in kinds for c in item.labels}:
        class_groups[label][part] += 1

    sizes = {part: sum(counts[part] for counts in languages.values()) for part in shares}
    groups = Counter(part for parts in in_group.values() for part in parts)
    misses = [miss for counts in classes.values() for miss in _misses(counts, shares)]
    leaking = [in_group[group] for group in find_leaks((item.group, part) for item, part in kinds)]
    leaked = sum(p.total() - p[TRAIN] for p in leaking if TRAIN in p or TRAIN not in shares)
    return Balance(
        clips=sizes,
        groups={part: groups[part] for part in shares},
        classes=dict(sorted(classes.items())),
        class_groups=dict(sorted(class_groups.items())),
        languages=dict(sorted(languages.items(), key=lambda row: (-sum(row[1].values()), row[0]))),
        mean_miss=round(sum(misses) / (len(misses) or 1), 4),
        worst_miss=max(misses, default=0.0),
        language_miss=max((_points(counts, sizes) for counts in languages.values()), default=0.0),
        leak=round(100 * leaked / ((kinds.total() - sizes.get(TRAIN, 0)) or 1), 2),
        leaking_groups=len(leaking),
    )


def coverage_gaps(balance: Balance, shares: Mapping[str, int]) -> list[str]:
    """For each part, the classes that have too few videos in it."""
    lines = []
    for part in filter(shares.get, shares):
        needed = HELD_OUT_GROUPS if part != TRAIN and TRAIN in shares else 1
        lacking = [
            f"{label} ({groups[part]} of {sum(groups.values())})"
            for label, groups in balance.class_groups.items()
            if groups[part] < needed
        ]
        if lacking:
            lack = "no video" if needed == 1 else f"fewer than {needed} videos"
            lines.append(f"{part} has {lack} of: {', '.join(lacking)}")
    return lines


def imbalances(balance: Balance, shares: Mapping[str, int]) -> list[str]:
    """The classes and languages that are far from their share of some part."""
    classes = {c: max(_misses(n, shares), default=0) for c, n in balance.classes.items()}
    languages = {lang: _points(n, balance.clips) for lang, n in balance.languages.items()}
    lines = []
    for misses, limit, unit in (
        (classes, WORST_MISS, "clips"),
        (languages, WORST_LANG_MISS, "point"),
    ):
        if far := [f"{name} ({miss:.1f})" for name, miss in misses.items() if miss > limit]:
            lines.append(f"more than {limit:g} {unit} from its share: {', '.join(far)}")
    return lines


def _misses(counts: Counts, shares: Mapping[str, int]) -> list[float]:
    total, whole = sum(counts.values()), sum(shares.values())
    held_out = (part for part, share in shares.items() if share and part != TRAIN)
    return [abs(counts[part] * whole - total * shares[part]) / whole for part in held_out]


def _points(counts: Counts, sizes: Counts) -> float:
    overall = sum(counts.values()) / sum(sizes.values())
    return round(max(100 * abs(counts[p] / size - overall) for p, size in sizes.items() if size), 4)
