"""Count what each group would bring to a part."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from vidi_tools.corpus.splits.balance import SplitItem


class Tallies:
    """The things to balance, numbered: each class's clips, each class's groups, each language's
    clips, and last all clips. Nothing here depends on the order of the items.
    """

    def __init__(self, items: Iterable[SplitItem]) -> None:
        kinds = Counter(items)
        labels = sorted({label for kind in kinds for label in kind.labels})
        langs = sorted({kind.lang for kind in kinds})
        self.classes = range(len(labels))
        self.coverage = range(len(labels), 2 * len(labels))
        self.langs = range(self.coverage.stop, self.coverage.stop + len(langs))
        self.everything = self.langs.stop
        class_tally = dict(zip(labels, self.classes, strict=True))
        lang_tally = dict(zip(langs, self.langs, strict=True))

        by_group: dict[str, dict[int, int]] = defaultdict(dict)
        for (group, clip_labels, lang), clips in sorted(kinds.items()):
            amount = by_group[group]
            for tally in lang_tally[lang], self.everything:
                amount[tally] = amount.get(tally, 0) + clips
            for label in clip_labels:
                tally = class_tally[label]
                amount[tally] = amount.get(tally, 0) + clips
                amount[self.coverage[tally]] = 1
        self.groups = list(by_group)
        self.amounts = list(by_group.values())

        self.totals = [0] * (self.everything + 1)
        for amount in self.amounts:
            for tally, value in amount.items():
                self.totals[tally] += value
