"""Measure inter-rater agreement between the first verdicts and those of the blind second pass."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.query.filters import Filter
from vidi_tools.records.reviews import Review, independent_reviews


@dataclass(frozen=True)
class Agreement:
    """How often the second verdict on a clip agrees with the first.

    Two verdicts agree if both reject the clip, or both accept it with the same labels.

    Attributes:
        verdicts: The number of second verdicts.
        agreed: The number of them that agree with the first verdict.
        kappa: Cohen's kappa, or None if chance alone would make every verdict agree.
    """

    verdicts: int
    agreed: int
    kappa: float | None

    def __str__(self) -> str:
        if not self.verdicts:
            return "There is no second verdict yet. Run `vidi review --second`."
        figures = f"{self.agreed / self.verdicts:.0%}"
        if self.kappa is not None:
            figures += f", kappa {self.kappa:.2f}"
        return f"{self.agreed:,} of {self.verdicts:,} second verdicts agree ({figures})."


def agreement(corpus: Corpus, only: Filter | None = None) -> Agreement:
    """Return the agreement between first and second verdicts on all clips, or those of `only`.

    A class in `only` matches a clip if either verdict gave it. A person counts once for each clip,
    however their name is capitalised, and never as a second reviewer of their own verdict.
    """
    reviews = independent_reviews(_matching(corpus, only or Filter()))
    verdict_pairs = [review.verdicts for review in reviews]
    agreed = sum(first == second for first, second in verdict_pairs)
    kappa = _cohen_kappa(verdict_pairs, agreed)
    return Agreement(verdicts=len(verdict_pairs), agreed=agreed, kappa=kappa)


def _matching(corpus: Corpus, only: Filter) -> list[Review]:
    """Return the rows of reviews.csv that pass a filter."""
    reviews = corpus.rows(Review)
    # The clip's own labels are one side's verdict, so choosing by them would hide disagreement.
    if classes := only.classes(corpus):
        reviews = [each for each in reviews if classes & {*each.labels, *each.first_labels}]
    others = replace(only, labels=())
    if others == Filter():
        return reviews
    clip_ids = {clip.id for clip in others.select(corpus, [review.id for review in reviews])}
    return [review for review in reviews if review.id in clip_ids]


def _cohen_kappa(verdict_pairs: Sequence[tuple[Hashable, Hashable]], agreed: int) -> float | None:
    """Return Cohen's kappa, or None where it is undefined.

    scikit-learn has this too, but it is not installed without the `models` extra.
    """
    first_counts = Counter(first for first, _second in verdict_pairs)
    second_counts = Counter(second for _first, second in verdict_pairs)
    # These three are rates of agreement, times the square of the count, to keep them exact.
    perfect = len(verdict_pairs) ** 2
    observed = agreed * len(verdict_pairs)
    expected = sum(count * second_counts[verdict] for verdict, count in first_counts.items())
    if expected == perfect:
        return None
    return (observed - expected) / (perfect - expected)
