"""Score pictures with zero-shot SigLIP, by how likely they are to show what is sought."""

import copy
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vidi_tools import models
from vidi_tools.corpus import Corpus
from vidi_tools.models import head, siglip
from vidi_tools.models.head import ClassifierHead
from vidi_tools.models.siglip import Siglip, Vectors
from vidi_tools.records.taxonomy import NEGATIVE

# Classes overlap, as `on fire` and `wildfire` do, and so share a picture's score. The sought ones
# count in full once they have this much together.
_FULL_SCORE = 0.2
# A query matches if it describes a picture almost as well as the best of the taxonomy's texts.
_QUERY_MARGIN = 0.02  # of cosine similarity
_QUERY_LOGIT_SCALE = 100


@dataclass(frozen=True)
class Verdict:
    """What the model makes of one picture, or of several together."""

    relevance: float  # how likely it is to show what is sought, from 0 to 1
    scores: list[float]  # the probability of each of `Judge.classes`


class Judge:
    """Judges whether pictures show a query, or else one of some labels, or else any incident.

    Threads may share it, and it can be sent to Ray.
    """

    def __init__(
        self, corpus: Corpus, weights: str | None = None, device: str | None = None
    ) -> None:
        """Create a judge that seeks any incident. Raise `VidiError` if the model is not found."""
        self.classes = [*corpus.taxonomy.classes, NEGATIVE]
        self._encoder = Siglip(corpus.root, weights or models.SIGLIP, device)
        self.model_name = Path(self._encoder.weights.name).name
        self._head = ClassifierHead.zero_shot(self._encoder, corpus.taxonomy, self.classes)
        self._labels: Sequence[str] = ()
        self._query: Vectors | None = None

    def seeking(self, labels: Sequence[str], query: str = "") -> Self:
        """Return a judge with the same model, which seeks `query`, or else any of `labels`."""
        judge = copy.copy(self)
        judge._labels = labels
        judge._query = self._encoder.embed_texts([f"a photo of {query}."])[0] if query else None
        return judge

    @property
    def mark(self) -> str:
        """A hash of all that the verdicts depend on, for the name of a cache."""
        method = (head.VERSION, siglip.VERSION, self._encoder.weights.revision)
        digest = hashlib.sha256(repr((method, self.classes, list(self._labels))).encode())
        for tensor in vars(self._head).values():
            digest.update(tensor.numpy().tobytes())
        if self._query is not None:
            digest.update(self._query.tobytes())
        return digest.hexdigest()[:16]

    def embed(self, pictures: Sequence[NDArray[Any]]) -> Vectors:
        """Return the embedding of each RGB picture. This is the costly step."""
        return self._encoder.embed_pictures(pictures)

    def verdict(self, embeddings: Vectors) -> Verdict:
        """Return the verdict on one or more pictures of the same scene, given their embeddings."""
        mean = embeddings.mean(axis=0)
        embedding = mean / np.linalg.norm(mean)
        [scores] = self._head.scores(embedding[None])
        if self._query is None:
            relevance = self._relevance_to_labels(dict(zip(self.classes, scores, strict=True)))
        else:
            best_rival = (self._head.prototypes.numpy() @ embedding).max()
            lead = self._query @ embedding - best_rival + _QUERY_MARGIN
            relevance = 1 / (1 + np.exp(-_QUERY_LOGIT_SCALE * float(lead)))
        return Verdict(round(float(relevance), 4), [round(score, 4) for score in scores.tolist()])

    def _relevance_to_labels(self, scores: dict[str, float]) -> float:
        if NEGATIVE in self._labels:
            return scores[NEGATIVE]
        incident = 1 - scores[NEGATIVE]
        if not self._labels:
            return incident
        return min(incident, sum(scores[label] for label in self._labels) / _FULL_SCORE)
