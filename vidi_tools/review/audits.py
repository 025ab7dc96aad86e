"""Record that someone has looked again at a doubted clip, so that it leaves the audits."""

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.suggestions import stored_suggestions
from vidi_tools.records.audits import Audit
from vidi_tools.records.clips import Clip
from vidi_tools.records.reviews import Review, independent_reviews
from vidi_tools.review.history import RowChange


def audit_changes(corpus: Corpus, before: Clip, judged: Clip) -> list[RowChange]:
    """Return the change that records an audit, if a verdict accepts a doubted clip again."""
    if before.status != "accepted" or judged.status != "accepted":
        return []
    suggestion = stored_suggestions(corpus, [before.media_key]).get(before.media_key)
    if not suggestion or not any(suggestion.doubt(clip.labels) for clip in (before, judged)):
        return []
    earlier = next(iter(corpus.rows(Audit, [judged.id])), None)
    audit = Audit(id=judged.id, labels=judged.labels, reviewer=judged.reviewer)
    if earlier:
        audit = earlier.replace(**audit.values())  # This keeps the columns that a user added.
    return [RowChange(earlier, audit)]


def confirmed_labels(corpus: Corpus) -> set[tuple[str, tuple[str, ...]]]:
    """Return each clip id with the labels that an audit or a second verdict has given it."""
    reviews = independent_reviews(corpus.rows(Review))
    second_verdicts = [review for review in reviews if review.status == "accepted"]
    second_looks: list[Audit | Review] = [*corpus.rows(Audit), *second_verdicts]
    return {(look.id, look.labels) for look in second_looks}
