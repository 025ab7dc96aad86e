"""Work out the verdicts of a blind second pass, which go to reviews.csv and change no clip."""

import hashlib
from collections.abc import Sequence

from vidi_tools.corpus import Corpus
from vidi_tools.errors import StaleError
from vidi_tools.records.clips import Clip
from vidi_tools.records.reviewers import is_same_reviewer
from vidi_tools.records.reviews import Review
from vidi_tools.review.decisions import accepted_labels
from vidi_tools.review.history import RowChange
from vidi_tools.review.messages import ClipVerdict


def own_reviews(corpus: Corpus, reviewer: str, ids: Sequence[str]) -> dict[str, Review]:
    """Return a reviewer's second verdicts on some clips, by clip id."""
    reviews = corpus.rows(Review, ids, "id")
    return {review.id: review for review in reviews if is_same_reviewer(review.reviewer, reviewer)}


def blind_version(clip: Clip, own_review: Review | None) -> str:
    """Return a hash that changes with a clip, and with the reviewer's own second verdict on it."""
    own_verdict = (own_review.status, own_review.labels) if own_review else None
    return hashlib.sha256(repr((clip.version, own_verdict)).encode()).hexdigest()


def second_verdict_changes(corpus: Corpus, reviewer: str, verdict: ClipVerdict) -> list[RowChange]:
    """Return the change that stores a second verdict, beside the first one as it is now."""
    clip = next(iter(corpus.rows(Clip, [verdict.id])), None)
    earlier = own_reviews(corpus, reviewer, [verdict.id]).get(verdict.id)
    if clip is None or blind_version(clip, earlier) != verdict.version:
        raise StaleError(f"Clip {verdict.id}")
    review = Review(
        id=clip.id,
        reviewer=earlier.reviewer if earlier else reviewer,  # Its spelling is part of the key.
        status=verdict.status,
        labels=accepted_labels(corpus, verdict) if verdict.status == "accepted" else (),
        first_reviewer=clip.reviewer,
        first_status=clip.status,
        first_labels=clip.labels,
    )
    if earlier:
        review = earlier.replace(**review.values())  # This keeps the columns that a user added.
    return [RowChange(earlier, review)]
