"""Measure how well a split is stratified, and how much it leaks.

A *miss* is the distance between what a part holds and what its share entitles it to. A class's
miss is counted in clips, and a language's in percentage points.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from vidi_tools.corpus.splits.leaks import find_leaks
from vidi_tools.corpus.splits.settings import TRAIN
from vidi_tools.records.clips import Clip

# A larger miss is reported as a target that was not met.
MAX_CLASS_MISS_CLIPS = 3.5
MAX_LANGUAGE_MISS_POINTS = 1.0
# A part has drifted if it misses its share by this many points, or by this fraction of the share.
_MAX_DRIFT_POINTS = 5
_MAX_DRIFT_FRACTION = 0.25
# Each class should have this many groups in validation, and as many in test.
MIN_HELD_OUT_GROUPS = 2

type CountByPart = dict[str, int]


class SplitItem(NamedTuple):
    """One clip or satellite patch, reduced to what a split keeps together and stratifies by."""

    group: str
    labels: tuple[str, ...]
    lang: str

    @classmethod
    def from_clip(cls, clip: Clip, group: str) -> SplitItem:
        """Return the item for a clip. Having no language counts as one more language, `und`."""
        return cls(group, clip.labels, clip.lang or "und")


@dataclass(frozen=True)
class Balance:
    """What each part of a split holds, how far that is from its share, and what leaks.

    Attributes:
        clips: The number of clips in each part.
        groups: The number of groups in each part.
        classes: For each class, its number of clips in each part.
        class_groups: For each class, its number of groups in each part.
        languages: For each language, the largest first, its number of clips in each part.
        mean_miss: The distance in clips between a class's count in a held-out part and its
            unrounded share, averaged over all classes and the held-out parts that have a share.
        worst_miss: The largest of those distances.
        language_miss: The largest difference, in percentage points, between a language's share of
            a part and its share of all clips.
        leak: The percentage of held-out clips whose group is also in training, or in another fold.
        leaking_groups: The number of groups that are in more than one part.
    """

    clips: CountByPart
    groups: CountByPart
    classes: dict[str, CountByPart]
    class_groups: dict[str, CountByPart]
    languages: dict[str, CountByPart]
    mean_miss: float
    worst_miss: float
    language_miss: float
    leak: float
    leaking_groups: int


def measure_balance(placed: Iterable[tuple[SplitItem, str]], shares: Mapping[str, int]) -> Balance:
    """Return the balance of a split, given an `(item, part)` pair for each of its clips."""
    # Many clips of a video are alike, so counting them first shortens every loop below.
    clip_counts = Counter(placed)
    classes = _empty_table(shares)
    languages = _empty_table(shares)
    clips_of_group: dict[str, Counter[str]] = defaultdict(Counter)
    for (item, part), count in clip_counts.items():
        clips_of_group[item.group][part] += count
        languages[item.lang][part] += count
        for label in item.labels:
            classes[label][part] += count

    part_sizes = {part: sum(counts[part] for counts in languages.values()) for part in shares}
    group_counts = Counter(part for parts in clips_of_group.values() for part in parts)
    class_misses = [miss for counts in classes.values() for miss in _class_misses(counts, shares)]
    mean_miss = sum(class_misses) / len(class_misses) if class_misses else 0.0
    language_misses = [_language_miss(counts, part_sizes) for counts in languages.values()]
    leaks = find_leaks((item.group, part) for item, part in clip_counts)
    return Balance(
        clips=part_sizes,
        groups={part: group_counts[part] for part in shares},
        classes=dict(sorted(classes.items())),
        class_groups=_count_groups_of_classes(clip_counts, shares),
        languages=_largest_first(languages),
        mean_miss=round(mean_miss, 4),
        worst_miss=max(class_misses, default=0.0),
        language_miss=max(language_misses, default=0.0),
        leak=_leak_percent([clips_of_group[group] for group in leaks], part_sizes),
        leaking_groups=len(leaks),
    )


def describe_coverage_gaps(balance: Balance, shares: Mapping[str, int]) -> list[str]:
    """Return one message for each part in which some classes have too few groups."""
    messages = []
    for part, share in shares.items():
        if not share:
            continue
        is_val_or_test = part != TRAIN and TRAIN in shares
        needed = MIN_HELD_OUT_GROUPS if is_val_or_test else 1
        lacking = [
            f"{label} ({groups[part]} of {sum(groups.values())})"
            for label, groups in balance.class_groups.items()
            if groups[part] < needed
        ]
        if lacking:
            too_few = "no video" if needed == 1 else f"fewer than {needed} videos"
            messages.append(f"{part} has {too_few} of: {', '.join(lacking)}")
    return messages


def describe_imbalances(balance: Balance, shares: Mapping[str, int]) -> list[str]:
    """Return messages that name the classes and languages that are far from their shares."""
    class_misses = {
        label: max(_class_misses(counts, shares), default=0.0)
        for label, counts in balance.classes.items()
    }
    language_misses = {
        lang: _language_miss(counts, balance.clips) for lang, counts in balance.languages.items()
    }
    return [
        *_describe_misses(class_misses, MAX_CLASS_MISS_CLIPS, "clips"),
        *_describe_misses(language_misses, MAX_LANGUAGE_MISS_POINTS, "point"),
    ]


def describe_drift(balance: Balance, shares: Mapping[str, int]) -> list[str]:
    """Return one message if the sizes of the parts are far from their shares, or else none."""
    clip_total = sum(balance.clips.values())
    if not clip_total:
        return []
    share_total = sum(shares.values())
    asked = [100 * share / share_total for share in shares.values()]
    actual = [100 * balance.clips[part] / clip_total for part in shares]

    def has_drifted(asked_percent: float, actual_percent: float) -> bool:
        miss_points = abs(actual_percent - asked_percent)
        # In a small corpus, a single video is worth many points.
        is_many_clips = miss_points * clip_total / 100 > MAX_CLASS_MISS_CLIPS
        limit_points = min(_MAX_DRIFT_POINTS, _MAX_DRIFT_FRACTION * asked_percent)
        return is_many_clips and miss_points > limit_points

    if not any(map(has_drifted, asked, actual, strict=True)):
        return []
    return [f"the parts hold {_as_ratios(actual)}% of the clips, far from {_as_ratios(asked)}"]


def _as_ratios(percentages: Iterable[float]) -> str:
    return "/".join(f"{round(percentage, 1):g}" for percentage in percentages)


def _describe_misses(misses: Mapping[str, float], limit: float, unit: str) -> list[str]:
    """Return one message that lists the misses above `limit`, or no message if there are none."""
    too_far = [f"{name} ({miss:.1f})" for name, miss in misses.items() if miss > limit]
    if not too_far:
        return []
    return [f"more than {limit:g} {unit} from its share: {', '.join(too_far)}"]


def _empty_table(parts: Iterable[str]) -> defaultdict[str, CountByPart]:
    """Return a table in which each new row starts with a zero for every part."""
    return defaultdict(lambda: dict.fromkeys(parts, 0))


def _count_groups_of_classes(
    placed: Iterable[tuple[SplitItem, str]], parts: Iterable[str]
) -> dict[str, CountByPart]:
    """Return the number of distinct groups that each class has in each part, sorted by class."""
    distinct = {(label, item.group, part) for item, part in placed for label in item.labels}
    table = _empty_table(parts)
    for label, _group, part in distinct:
        table[label][part] += 1
    return dict(sorted(table.items()))


def _largest_first(table: Mapping[str, CountByPart]) -> dict[str, CountByPart]:
    """Return the table with its rows sorted by falling total, and then by name."""
    names = sorted(table, key=lambda name: (-sum(table[name].values()), name))
    return {name: table[name] for name in names}


def _class_misses(class_counts: CountByPart, shares: Mapping[str, int]) -> list[float]:
    """Return a class's miss, in clips, in each held-out part that has a share."""
    class_total = sum(class_counts.values())
    share_total = sum(shares.values())
    return [
        abs(class_counts[part] * share_total - class_total * share) / share_total
        for part, share in shares.items()
        if share and part != TRAIN
    ]


def _language_miss(language_counts: CountByPart, part_sizes: CountByPart) -> float:
    """Return a language's largest miss in any part that has clips, in percentage points."""
    overall_share = sum(language_counts.values()) / sum(part_sizes.values())
    part_shares = [language_counts[part] / size for part, size in part_sizes.items() if size]
    largest = max(abs(share - overall_share) for share in part_shares)
    return round(100 * largest, 4)


def _leak_percent(leaking_groups: Iterable[Counter[str]], part_sizes: CountByPart) -> float:
    """Return the percentage of held-out clips whose group a model is also trained on.

    `leaking_groups` has, for each group that leaks, its number of clips in each part.
    """
    is_cross_validation = TRAIN not in part_sizes
    leaked = sum(
        clips.total() - clips[TRAIN]
        for clips in leaking_groups
        if TRAIN in clips or is_cross_validation
    )
    held_out = sum(size for part, size in part_sizes.items() if part != TRAIN)
    return round(100 * leaked / held_out, 2) if held_out else 0.0
