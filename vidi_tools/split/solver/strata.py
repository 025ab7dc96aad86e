"""Number the strata of a split, and count what each group adds to each of them."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from vidi_tools.corpus.splits.balance import SplitItem


class Strata:
    """The quantities that a split balances, and each group's count in each of them.

    A *stratum* is one such quantity. The strata overlap, and are numbered in the order of the first
    four attributes. Nothing here depends on the order of the items.

    Attributes:
        classes: One stratum for each class, which counts its clips.
        coverage: One more for each class, which counts the groups that have the class.
        languages: One stratum for each language, which counts its clips.
        size: The last stratum, which counts all clips.
        group_names: The name of each group, sorted.
        group_counts: For each group, its count in each stratum in which that is not zero.
        totals: For each stratum, its count over all groups.
    """

    def __init__(self, items: Iterable[SplitItem]) -> None:
        clip_counts = Counter(items)
        labels = sorted({label for item in clip_counts for label in item.labels})
        langs = sorted({item.lang for item in clip_counts})
        self.classes = range(len(labels))
        self.coverage = range(self.classes.stop, self.classes.stop + len(labels))
        self.languages = range(self.coverage.stop, self.coverage.stop + len(langs))
        self.size = self.languages.stop

        counts_by_group = self._count_by_group(clip_counts, labels, langs)
        self.group_names = list(counts_by_group)
        self.group_counts = list(counts_by_group.values())
        self.totals = [0] * (self.size + 1)
        for counts in self.group_counts:
            for stratum, count in counts.items():
                self.totals[stratum] += count

    def __len__(self) -> int:
        return len(self.totals)

    def _count_by_group(
        self, clip_counts: Counter[SplitItem], labels: list[str], langs: list[str]
    ) -> dict[str, dict[int, int]]:
        """Return each group's count in each of its strata, sorted by the group's name."""
        stratum_of_label = dict(zip(labels, self.classes, strict=True))
        stratum_of_lang = dict(zip(langs, self.languages, strict=True))
        counts_by_group: dict[str, dict[int, int]] = defaultdict(dict)
        for item, clips in sorted(clip_counts.items()):
            counts = counts_by_group[item.group]  # A plain dict is quicker than a Counter.
            for stratum in stratum_of_lang[item.lang], self.size:
                counts[stratum] = counts.get(stratum, 0) + clips
            for label in item.labels:
                stratum = stratum_of_label[label]
                counts[stratum] = counts.get(stratum, 0) + clips
                counts[self.coverage[stratum]] = 1
        return counts_by_group
