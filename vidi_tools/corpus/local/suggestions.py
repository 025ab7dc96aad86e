"""What a model makes of each clip. It is kept in vidi.db, apart from the labels."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from vidi_tools.corpus.store.corpus import Corpus
from vidi_tools.records.taxonomy import NEGATIVE

_KEPT = 12  # classes of a clip
_UNLIKELY, _LIKELY = 0.05, 0.3


@dataclass(frozen=True)
class Suggestion:
    """A clip's likeliest classes, the best first."""

    model: str
    scores: dict[str, float]

    def doubt(self, labels: Sequence[str]) -> tuple[str, str, float] | None:
        """Whether `labels` seem `wrong` or `incomplete`; the class that is missed; and how sure."""
        own = sum(self.scores.get(label, 0) for label in labels)
        other = next((name for name in self.scores if name not in labels), None)
        if other is None or self.scores[other] < _LIKELY:
            return None
        if own < _UNLIKELY:
            return "wrong", other, round(self.scores[other] * (1 - own / _UNLIKELY), 3)
        is_incident = NEGATIVE not in (other, *labels)
        return ("incomplete", other, round(self.scores[other] / 4, 3)) if is_incident else None


def store_suggestions(corpus: Corpus, suggestions: Mapping[str, Suggestion]) -> None:
    """By media key."""
    rows = {
        key: json.dumps([s.model, list(s.scores.items())[:_KEPT]]) for key, s in suggestions.items()
    }
    corpus.index.set_state("suggestions", rows)


def stored_suggestions(corpus: Corpus, keys: Sequence[str] | None = None) -> dict[str, Suggestion]:
    """Those for some media keys, or all. A class that has since been renamed has its new name."""
    taxonomy, found = corpus.taxonomy, {}
    for key, text in corpus.index.state("suggestions", keys).items():
        model, scores = json.loads(text)
        named: dict[str, float] = {}
        for label, score in scores:
            if name := taxonomy.find(label):
                named[name] = named.get(name, 0) + score
        found[key] = Suggestion(model, named)
    return found
