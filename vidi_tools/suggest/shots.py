"""Choose, among a video's shots, those that show the incident rather than the newsreader."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from vidi_tools import models
from vidi_tools.corpus import Corpus
from vidi_tools.errors import VidiError
from vidi_tools.jobs import Progress
from vidi_tools.media.timing import TimeSpan
from vidi_tools.records.taxonomy import NEGATIVE

if TYPE_CHECKING:
    from vidi_tools.models.head import ClassifierHead
    from vidi_tools.models.siglip import Siglip, Vectors


_MIN_INCIDENT_SCORE = 0.3  # A shot shows the incident if its classes score this much together.
_MIN_ORDINARY_SCORE = 0.5  # A shot is ordinary if `none` scores this much.
_FRAME_SIDE_PIXELS = 224


class _ZeroShotModel(NamedTuple):
    encoder: Siglip
    head: ClassifierHead


class SiglipShotRanker:
    """A function that ranks a video's shots with zero-shot SigLIP.

    The model is loaded for the first video that has shots to choose from. If it cannot be loaded,
    there is one warning, and shots keep the order in which they are given.
    """

    def __init__(self, corpus: Corpus, weights: str | None, progress: Progress) -> None:
        self._corpus = corpus
        self._weights = weights or models.SIGLIP
        self._progress = progress
        self._classes = [*corpus.taxonomy.classes, NEGATIVE]

    def __call__(
        self, video_file: Path, spans: Sequence[TimeSpan], labels: Sequence[str]
    ) -> list[TimeSpan]:
        """Return the spans, with the one that most likely shows `labels` first.

        With no labels, any incident counts. If the best span does show the incident, the ordinary
        ones among the others are left out.
        """
        if len(spans) < 2 or self._model is None:
            return list(spans)
        spans = sorted(spans)  # Frames are read in time order.
        scores = _score_middle_frames(self._model, video_file, spans)
        wanted_columns = [self._classes.index(label) for label in labels or self._classes[:-1]]
        incident_scores = scores[:, wanted_columns].sum(axis=1)
        ranking = (-incident_scores).argsort().tolist()

        best_score = incident_scores.max()
        if best_score < _MIN_INCIDENT_SCORE:
            return [spans[number] for number in ranking]
        is_ordinary = scores[:, self._classes.index(NEGATIVE)] >= _MIN_ORDINARY_SCORE
        is_best = incident_scores == best_score
        return [spans[number] for number in ranking if is_best[number] or not is_ordinary[number]]

    @cached_property
    def _model(self) -> _ZeroShotModel | None:
        from vidi_tools.models.head import ClassifierHead
        from vidi_tools.models.siglip import Siglip

        try:
            encoder = Siglip(self._corpus.root, self._weights)
            head = ClassifierHead.zero_shot(encoder, self._corpus.taxonomy, self._classes)
        except VidiError as error:
            self._progress.say(f"warning: shots are chosen by length and motion alone: {error}")
            return None
        return _ZeroShotModel(encoder, head)


def _score_middle_frames(
    model: _ZeroShotModel, video_file: Path, spans: Sequence[TimeSpan]
) -> Vectors:
    """Return the class probabilities of each span's middle frame, as (spans, classes)."""
    from vidi_tools.media.frames import frames_at

    middles = [(start + end) / 2 for start, end in spans]
    pictures = list(frames_at(video_file, middles, _FRAME_SIDE_PIXELS))
    return model.head.scores(model.encoder.embed_pictures(pictures))
