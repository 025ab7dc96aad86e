"""Choose, among a video's shots, those that show the incident rather than the newsreader."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from vidi_tools import models
from vidi_tools.corpus import Corpus
from vidi_tools.errors import VidiError
from vidi_tools.jobs import Progress
from vidi_tools.records.taxonomy import NEGATIVE

if TYPE_CHECKING:
    from vidi_tools.models.head import ClassifierHead
    from vidi_tools.models.siglip import Siglip

type Span = tuple[float, float]
_SHOWS_IT, _ORDINARY = 0.3, 0.5


class ShotJudge:
    """The model is loaded for the first video that has shots to choose from."""

    def __init__(self, corpus: Corpus, weights: str | None, progress: Progress) -> None:
        self._corpus, self._weights, self._progress = corpus, weights or models.SIGLIP, progress
        self._classes = [*corpus.taxonomy.classes, NEGATIVE]

    def __call__(self, video: Path, spans: Sequence[Span], labels: Sequence[str]) -> list[Span]:
        """The spans, the likeliest first. If one shows the incident, ordinary ones are left out."""
        from vidi_tools.media.frames import frames_at

        if len(spans) < 2 or not self._model:
            return list(spans)
        (encoder, head), spans = self._model, sorted(spans)
        pictures = list(frames_at(video, [sum(span) / 2 for span in spans], 224))
        scores = head.scores(encoder.pictures(pictures))
        wanted = [self._classes.index(label) for label in labels] or range(len(self._classes) - 1)
        shows = scores[:, wanted].sum(1)
        keep = (scores[:, -1] < _ORDINARY) | (shows.max() < _SHOWS_IT) | (shows == shows.max())
        return [spans[number] for number in (-shows).argsort() if keep[number]]

    @cached_property
    def _model(self) -> tuple[Siglip, ClassifierHead] | None:
        from vidi_tools.models.head import ClassifierHead
        from vidi_tools.models.siglip import Siglip

        try:
            encoder = Siglip(self._corpus.root, self._weights)
            return encoder, ClassifierHead.from_words(encoder, self._corpus.taxonomy, self._classes)
        except VidiError as error:
            self._progress.say(f"warning: shots are chosen by length and motion alone: {error}")
            return None
