"""The review page's queues. Each picks the items to judge from some clips, and orders them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.suggestions import current_suggestions, stored_suggestions
from vidi_tools.errors import UsageError
from vidi_tools.records.clips import Clip
from vidi_tools.records.pairs import Pair
from vidi_tools.records.reviewers import is_same_reviewer
from vidi_tools.records.reviews import Review, independent_reviews
from vidi_tools.review.messages import QueueItem

SECOND_PASS = "second"
DISPUTES = "disputes"

_MAX_QUOTED_NAME = 40  # characters of an unknown name that an error repeats


@dataclass(frozen=True)
class QueueScope:
    """What a queue is built from. `clips` pass the filter, and are by id in corpus order."""

    corpus: Corpus
    clips: Mapping[str, Clip]
    reviewer: str


def queue_items(name: str, scope: QueueScope) -> list[QueueItem]:
    """Return the items of the queue called `name`, whether or not their clips are on disk."""
    if name not in _QUEUES:
        raise UsageError(f"there is no queue {name[:_MAX_QUOTED_NAME]!r}.")
    return _QUEUES[name](scope)


def _all_clips(scope: QueueScope) -> list[QueueItem]:
    return [[clip_id] for clip_id in scope.clips]


def _proposals(scope: QueueScope) -> list[QueueItem]:
    return [[clip.id] for clip in scope.clips.values() if clip.status == "proposed"]


def _audits(scope: QueueScope) -> list[QueueItem]:
    """Return the accepted clips whose labels the model doubts, the strongest doubt first."""
    suggestions = stored_suggestions(scope.corpus)
    strengths = {}
    for clip in scope.clips.values():
        # A clip that a person has judged on this page has already had its second look.
        if clip.status != "accepted" or clip.reviewer:
            continue
        suggestion = suggestions.get(clip.media_key)
        doubt = suggestion.doubt(clip.labels) if suggestion else None
        if doubt:
            strengths[clip.id] = doubt.score
    doubted = [scope.clips[clip_id] for clip_id in strengths]
    still_doubted = current_suggestions(scope.corpus, doubted, suggestions)
    clip_ids = sorted(still_doubted, key=lambda clip_id: (-strengths[clip_id], clip_id))
    return [[clip_id] for clip_id in clip_ids]


def _pairs(scope: QueueScope) -> list[QueueItem]:
    """Return the pairs of possible duplicates that have no verdict, the lowest score first."""
    pairs = sorted(scope.corpus.rows(Pair), key=lambda pair: pair.score or 0)
    return [
        [pair.a, pair.b]
        for pair in pairs
        if not pair.verdict and pair.a in scope.clips and pair.b in scope.clips
    ]


def _disputes(scope: QueueScope) -> list[QueueItem]:
    """Return the clips whose two verdicts differ, and which nobody has judged since."""
    clip_ids = [
        review.id
        for review in independent_reviews(scope.corpus.rows(Review))
        if review.id in scope.clips and review.is_disputed(scope.clips[review.id])
    ]
    # Several people may dispute one clip.
    return [[clip_id] for clip_id in dict.fromkeys(clip_ids)]


def _second_pass(scope: QueueScope) -> list[QueueItem]:
    """Return the clips that others have judged and this reviewer has not, in order of id."""
    reviews = scope.corpus.rows(Review)
    already_done = {
        review.id for review in reviews if is_same_reviewer(review.reviewer, scope.reviewer)
    }
    judged_by_others = {
        clip.id
        for clip in scope.clips.values()
        if clip.status != "proposed" and not is_same_reviewer(clip.reviewer, scope.reviewer)
    }
    return [[clip_id] for clip_id in sorted(judged_by_others - already_done)]


_QUEUES: dict[str, Callable[[QueueScope], list[QueueItem]]] = {
    "all": _all_clips,
    "proposals": _proposals,
    "audits": _audits,
    "pairs": _pairs,
    DISPUTES: _disputes,
    SECOND_PASS: _second_pass,
}
