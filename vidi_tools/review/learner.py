"""Turn clips, their suggestions and their embeddings into what `order` ranks."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidi_tools.corpus.local.suggestions import Suggestion
from vidi_tools.records.clips import Clip
from vidi_tools.review import order
from vidi_tools.review.embeddings import CachedEmbeddings
from vidi_tools.review.order import ClipFeatures, Matrix, Verdicts

_MAX_VERDICTS = 1000  # The latest ones are learnt from. All count towards a class's size.
_UNCHECKED_LABEL_SCORE = 0.5  # how far to trust the labels of a proposal that no model has scored


def presumed_labels(clip: Clip, suggestion: Suggestion | None) -> tuple[str, ...]:
    """Return a clip's labels or, if it has none, the best suggestion, which Enter would accept."""
    if clip.labels or not suggestion:
        return clip.labels
    return tuple(suggestion.scores)[:1]


class Learner:
    """Orders proposals by what the verdicts so far have taught. It holds one set of suggestions."""

    def __init__(
        self, root: Path, classes: Sequence[str], suggestion_of: Callable[[Clip], Suggestion | None]
    ) -> None:
        """Create a learner for the corpus at `root`. `classes` must include `none`."""
        self._classes = classes
        self._suggestion_of = suggestion_of
        self._embeddings = CachedEmbeddings(root)
        self._score_rows: dict[Hashable, Matrix] = {}
        self._judged_ids: dict[str, None] = {}  # in the order in which their verdicts were noticed

    def order(self, proposals: Sequence[Clip], judged: Iterable[Clip]) -> list[Clip]:
        """Return `proposals`, the most useful first, given all the clips that have a verdict."""
        if not proposals:
            return []
        judged = list(judged)
        class_counts = self._class_counts(judged)
        scores = self._scores(proposals)
        rows = order.shortlist(scores, class_counts)
        candidates = [proposals[row] for row in rows]
        latest = self._latest(judged)

        features = self._features([*candidates, *latest])
        verdicts = Verdicts(features[len(candidates) :], self._targets(latest))
        ranking = order.rank(features[: len(candidates)], verdicts, class_counts)
        others = np.delete(np.arange(len(proposals)), rows)
        return [proposals[row] for row in [*rows[ranking].tolist(), *others.tolist()]]

    def _class_counts(self, judged: Iterable[Clip]) -> Matrix:
        """Count rejected clips too, or a class that is always proposed wrongly would stay first."""
        counts = Counter(
            name for clip in judged for name in presumed_labels(clip, self._suggestion_of(clip))
        )
        return np.array([counts[name] for name in self._classes], np.float32)

    def _latest(self, judged: Iterable[Clip]) -> list[Clip]:
        """Return the clips that were judged last, as far as that is known."""
        # The corpus has no dates. Of the older verdicts, those given on the page count as later.
        in_order = sorted(judged, key=lambda clip: (bool(clip.reviewer), clip.id))
        by_id = {clip.id: clip for clip in in_order}
        self._judged_ids = dict.fromkeys(key for key in [*self._judged_ids, *by_id] if key in by_id)
        return [by_id[clip_id] for clip_id in list(self._judged_ids)[-_MAX_VERDICTS:]]

    def _features(self, clips: Sequence[Clip]) -> ClipFeatures:
        suggestions = [self._suggestion_of(clip) for clip in clips]
        contents = [suggestion.content if suggestion else "" for suggestion in suggestions]
        _, sources = np.unique([clip.video for clip in clips], return_inverse=True)
        return ClipFeatures(self._scores(clips), self._embeddings.load(contents), sources)

    def _targets(self, judged: Sequence[Clip]) -> NDArray[np.bool_]:
        """Return the labels that can correct a suggestion. A rejection says nothing of classes."""
        targets = np.zeros((len(judged), len(self._classes)), dtype=bool)
        for row, clip in zip(targets, judged, strict=True):
            if clip.status == "accepted" and self._suggestion_of(clip):
                row[:] = [name in clip.labels for name in self._classes]
        return targets

    def _scores(self, clips: Sequence[Clip]) -> Matrix:
        """Return each clip's probabilities, from its suggestion or else from its labels."""
        rows = []
        for clip in clips:
            key = (clip.span, clip.labels)
            if key not in self._score_rows:
                self._score_rows[key] = self._score_row(clip)
            rows.append(self._score_rows[key])
        return np.array(rows)

    def _score_row(self, clip: Clip) -> Matrix:
        if suggestion := self._suggestion_of(clip):
            known = suggestion.scores
        else:
            known = {name: _UNCHECKED_LABEL_SCORE / len(clip.labels) for name in clip.labels}
        # What is left of the probability is spread over all classes.
        share_of_rest = max(0, 1 - sum(known.values())) / len(self._classes)
        row = [known.get(name, 0) + share_of_rest for name in self._classes]
        return np.array(row, np.float32)
