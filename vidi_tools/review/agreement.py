"""The blind second pass: how well two people's verdicts agree."""

from collections import Counter
from dataclasses import dataclass

from vidi_tools.corpus import Corpus
from vidi_tools.records.reviews import Review


@dataclass(frozen=True)
class Agreement:
    """Two verdicts agree if both reject, or both accept with the same labels."""

    verdicts: int
    agreed: int
    kappa: float | None  # Cohen's; None where chance alone would agree

    def __str__(self) -> str:
        if not self.verdicts:
            return "There is no second verdict yet. Run `vidi review --second`."
        kappa = "" if self.kappa is None else f", kappa {self.kappa:.2f}"
        share = f"{self.agreed / self.verdicts:.0%}{kappa}"
        return f"{self.agreed:,} of {self.verdicts:,} second verdicts agree ({share})."


def agreement(corpus: Corpus) -> Agreement:
    """Over all of annotations/reviews.csv."""
    pairs = [review.verdicts for review in corpus.rows(Review)]
    firsts, seconds = Counter(first for first, _ in pairs), Counter(second for _, second in pairs)
    count, agreed = len(pairs), sum(first == second for first, second in pairs)
    by_chance = sum(firsts[verdict] * seconds[verdict] for verdict in firsts)
    kappa = (agreed * count - by_chance) / (count**2 - by_chance) if count**2 > by_chance else None
    return Agreement(count, agreed, kappa)
