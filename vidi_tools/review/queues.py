"""The review page's queues. Each picks the items to judge from some clips, and orders them."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, replace

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.query.filters import Filter
from vidi_tools.errors import UsageError
from vidi_tools.records.clips import Clip
from vidi_tools.records.mistakes import Mistake
from vidi_tools.records.pairs import Pair
from vidi_tools.records.reviewers import is_same_reviewer
from vidi_tools.records.reviews import Review, independent_reviews
from vidi_tools.records.taxonomy import NEGATIVE
from vidi_tools.review.agreement import agreement
from vidi_tools.review.audits import confirmed_labels
from vidi_tools.review.learner import Learner, presumed_labels
from vidi_tools.review.lookups import FetchedClips, Suggestions
from vidi_tools.review.messages import Queue, QueueItem
from vidi_tools.review.second_pass import own_reviews

SECOND_PASS = "second"
DISPUTES = "disputes"

_MAX_QUOTED_NAME = 40  # characters of an unknown name that an error repeats


@dataclass(frozen=True, kw_only=True)
class _Scope:
    """What a queue is built from."""

    corpus: Corpus
    reviewer: str
    suggestions: Suggestions
    learner: Learner
    mistakes: Sequence[Mistake]  # of a benchmark run, the most confident first
    every_clip: Sequence[Clip]  # whatever the filter
    any_class: set[str]  # the ids of the clips that pass the filter if its classes are left out
    clips: Mapping[str, Clip]  # those that pass all of it, by id in corpus order
    fetched: set[str]  # the ids of those in `any_class` that are on disk


class Queues:
    """One person's queues. Like its corpus, it must be used from one thread.

    Give it a `Corpus` and a thread of its own, and building a queue holds up no decision.
    """

    def __init__(
        self,
        corpus: Corpus,
        reviewer: str,
        only: Filter,
        is_second_pass: bool,
        mistakes: Sequence[Mistake] = (),
    ) -> None:
        self._corpus = corpus
        self._reviewer = reviewer
        self._only = only
        self._is_second_pass = is_second_pass
        self._mistakes = mistakes
        self._fetched = FetchedClips(corpus)
        self._model: tuple[Suggestions, Learner] | None = None

    def queue(self, name: str, label: str = "") -> Queue:
        """Return the items of a queue that are on disk, narrowed to the class `label` if given.

        A second pass has a single queue, and ignores `label`, which would give verdicts away.
        """
        only = self._only
        if self._is_second_pass:
            name = SECOND_PASS
        elif label:
            only = replace(only, labels=[label])
        if name not in _QUEUES:
            raise UsageError(f"there is no queue {name[:_MAX_QUOTED_NAME]!r}.")
        scope = self._scope(only)
        items = _QUEUES[name](scope)
        fetched = [item for item in items if scope.fetched.issuperset(item)]
        shows_agreement = name in (SECOND_PASS, DISPUTES)
        return Queue(
            items=fetched,
            unfetched=len(items) - len(fetched),
            note=str(agreement(self._corpus, only)) if shows_agreement else "",
        )

    def _scope(self, only: Filter) -> _Scope:
        suggestions, learner = self._current_model()
        every_clip = self._corpus.clips()
        without_classes = replace(only, labels=())
        clips = every_clip if without_classes == Filter() else without_classes.select(self._corpus)
        clips = sorted(clips, key=lambda clip: clip.sort_key)
        classes = only.classes(self._corpus)
        chosen = _with_class(clips, classes, suggestions) if classes else clips
        return _Scope(
            corpus=self._corpus,
            reviewer=self._reviewer,
            suggestions=suggestions,
            learner=learner,
            mistakes=self._mistakes,
            every_clip=every_clip,
            any_class={clip.id for clip in clips},
            clips={clip.id: clip for clip in chosen},
            fetched=self._fetched.ids(clips),
        )

    def _current_model(self) -> tuple[Suggestions, Learner]:
        """Return the suggestions and their learner, which are new if `suggest` has run since."""
        if self._model:
            suggestions, learner = self._model
            if not suggestions.is_outdated():
                return suggestions, learner
        suggestions = Suggestions(self._corpus)
        classes = [*self._corpus.taxonomy.classes, NEGATIVE]
        self._model = suggestions, Learner(self._corpus.root, classes, suggestions.of)
        return self._model


def _with_class(clips: Sequence[Clip], classes: Set[str], suggestions: Suggestions) -> list[Clip]:
    """Return the clips that have one of `classes`, as a label or in place of one."""
    matching = [
        clip
        for clip in clips
        if not classes.isdisjoint(presumed_labels(clip, suggestions.of(clip)))
    ]
    unlabelled = [clip for clip in matching if not clip.labels]
    suggested = {clip.id for clip in suggestions.with_current(unlabelled)}
    return [clip for clip in matching if clip.labels or clip.id in suggested]


def _all_clips(scope: _Scope) -> list[QueueItem]:
    return [[clip_id] for clip_id in scope.clips]


def _proposals(scope: _Scope) -> list[QueueItem]:
    """Return the proposed clips, first those whose verdict would teach the most."""
    proposals = [clip for clip in scope.clips.values() if clip.status == "proposed"]
    fetched = [clip for clip in proposals if clip.id in scope.fetched]
    unfetched = [clip for clip in proposals if clip.id not in scope.fetched]
    judged = [clip for clip in scope.every_clip if clip.status != "proposed"]
    return [[clip.id] for clip in [*scope.learner.order(fetched, judged), *unfetched]]


def _audits(scope: _Scope) -> list[QueueItem]:
    """Return the accepted clips whose labels the model doubts, the strongest doubt first."""
    confirmed = confirmed_labels(scope.corpus)
    strengths = {}
    for clip in scope.clips.values():
        if clip.status != "accepted" or (clip.id, clip.labels) in confirmed:
            continue
        suggestion = scope.suggestions.of(clip)
        doubt = suggestion.doubt(clip.labels) if suggestion else None
        if doubt:
            strengths[clip.id] = doubt.score
    doubted = scope.suggestions.with_current([scope.clips[clip_id] for clip_id in strengths])
    doubted.sort(key=lambda clip: (-strengths[clip.id], clip.id))
    return [[clip.id] for clip in doubted]


def _mistakes(scope: _Scope) -> list[QueueItem]:
    """Return the accepted clips that still lack the class which the run predicted for them."""
    items = []
    for mistake in scope.mistakes:
        clip = scope.clips.get(mistake.id)
        if clip and clip.status == "accepted" and mistake.predicted not in clip.labels:
            items.append([clip.id])
    return items


def _pairs(scope: _Scope) -> list[QueueItem]:
    """Return the pairs of possible duplicates that have no verdict, the lowest score first.

    One clip with the class is enough, as copies whose labels differ matter most.
    """
    pairs = sorted(scope.corpus.rows(Pair), key=lambda pair: pair.score or 0)
    undecided = [[pair.a, pair.b] for pair in pairs if not pair.verdict]
    return [
        ids
        for ids in undecided
        if scope.any_class.issuperset(ids) and not scope.clips.keys().isdisjoint(ids)
    ]


def _disputes(scope: _Scope) -> list[QueueItem]:
    """Return the clips whose two verdicts differ, and which nobody has judged since."""
    clip_ids = [
        review.id
        for review in independent_reviews(scope.corpus.rows(Review))
        if review.id in scope.clips and review.is_disputed(scope.clips[review.id])
    ]
    # Several people may dispute one clip.
    return [[clip_id] for clip_id in dict.fromkeys(clip_ids)]


def _second_pass(scope: _Scope) -> list[QueueItem]:
    """Return the clips that others have judged and this reviewer has not, in order of id."""
    already_done = own_reviews(scope.corpus, scope.reviewer, list(scope.clips)).keys()
    judged_by_others = {
        clip.id
        for clip in scope.clips.values()
        if clip.status != "proposed" and not is_same_reviewer(clip.reviewer, scope.reviewer)
    }
    return [[clip_id] for clip_id in sorted(judged_by_others - already_done)]


_QUEUES: dict[str, Callable[[_Scope], list[QueueItem]]] = {
    "all": _all_clips,
    "proposals": _proposals,
    "audits": _audits,
    "mistakes": _mistakes,
    "pairs": _pairs,
    DISPUTES: _disputes,
    SECOND_PASS: _second_pass,
}
