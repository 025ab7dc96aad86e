"""Store the verdicts of a blind second pass in reviews.csv. The clips stay as they are."""

from collections.abc import Sequence

from vidi_tools.corpus import Corpus
from vidi_tools.errors import StaleError, UsageError
from vidi_tools.records.cells import parse_labels
from vidi_tools.records.clips import Clip, check_labels
from vidi_tools.records.reviews import Review
from vidi_tools.review.messages import Decision


def store_second_verdicts(corpus: Corpus, reviewer: str, decisions: Sequence[Decision]) -> None:
    """Store all of the verdicts or none. The status `proposed` takes a stored verdict back."""
    with corpus.edit() as edit:
        for decision in decisions:
            review = _as_review(corpus, reviewer, decision)
            if decision.status == "proposed":
                edit.table(Review).pop(review.key, None)
            else:
                edit.put(review)


def _as_review(corpus: Corpus, reviewer: str, decision: Decision) -> Review:
    """Return the row for a decision, which also records the clip's first verdict as it is now."""
    clip = next(iter(corpus.rows(Clip, [decision.id])), None)
    if clip is None or clip.version != decision.version:
        raise StaleError(decision.id)
    labels = parse_labels(corpus.taxonomy, ";".join(decision.labels))
    check_labels(labels)
    if decision.status == "accepted" and not labels:
        raise UsageError("an accepted clip needs a label.")
    return Review(
        id=clip.id,
        reviewer=reviewer,
        status=decision.status,
        labels=labels,
        first_reviewer=clip.reviewer,
        first_status=clip.status,
        first_labels=clip.labels,
    )
