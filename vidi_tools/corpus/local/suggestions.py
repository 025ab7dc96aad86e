"""Store the labels that a model suggests for each clip, and compare them with the clip's own.

Suggestions are kept in vidi.db, apart from the annotations, under each clip's media key. Each
has the content key of the file that was scored, and counts only while the clip has that file.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from vidi_tools.corpus.local.clip_files import CLIPS_FOLDER, clip_file_name
from vidi_tools.corpus.local.content import content_keys
from vidi_tools.corpus.store.corpus import Corpus
from vidi_tools.records.arguments import one_or_many
from vidi_tools.records.clips import Clip
from vidi_tools.records.taxonomy import NEGATIVE

_VERSION = 2  # Raise it when `suggest` would score the same files and labels differently.
_MAX_STORED_CLASSES = 12  # for each clip
_LIKELY_SCORE = 0.3  # A class that a clip lacks raises a doubt from this score up.
_UNLIKELY_SCORE = 0.05  # A clip's own labels seem wrong if their scores add up to less.
_INCOMPLETE_WEIGHT = 0.25  # A missing label ranks below a wrong one.


class Doubt(NamedTuple):
    """A model's objection to the labels of a clip."""

    kind: Literal["wrong", "incomplete"]
    label: str  # the likeliest class that the clip lacks
    score: float  # how strong the objection is, from 0 to 1


@dataclass(frozen=True)
class Suggestion:
    """The scores that one model gives the likeliest classes of one clip."""

    model: str
    scores: dict[str, float]  # from 0 to 1, by class, the highest first
    content: str = ""  # the content key of the file that was scored, if that is known

    def doubt(self, labels: Sequence[str]) -> Doubt | None:
        """Return the model's objection to a clip's `labels`, or None if it has none.

        It objects when a class that the clip lacks is likely. The labels are `wrong` if they are
        also unlikely themselves, and otherwise `incomplete`.
        """
        labels = one_or_many(labels)
        missing = next((name for name in self.scores if name not in labels), None)
        if missing is None or self.scores[missing] < _LIKELY_SCORE:
            return None
        missing_score = self.scores[missing]
        own_score = sum(self.scores.get(label, 0) for label in labels)
        if own_score < _UNLIKELY_SCORE:
            weight = 1 - own_score / _UNLIKELY_SCORE
            return Doubt("wrong", missing, round(missing_score * weight, 3))
        if missing == NEGATIVE or NEGATIVE in labels:
            return None  # `none` cannot stand beside another label.
        return Doubt("incomplete", missing, round(missing_score * _INCOMPLETE_WEIGHT, 3))


def store_suggestions(corpus: Corpus, suggestions: Mapping[str, Suggestion]) -> None:
    """Save suggestions, given by media key, in vidi.db. Only the best 12 classes are kept."""
    entries = {}
    for media_key, suggestion in suggestions.items():
        best_scores = list(suggestion.scores.items())[:_MAX_STORED_CLASSES]
        entries[media_key] = json.dumps(
            [suggestion.model, best_scores, _VERSION, suggestion.content]
        )
    corpus.index.set_state("suggestions", entries)


def stored_suggestions(corpus: Corpus, keys: Sequence[str] | None = None) -> dict[str, Suggestion]:
    """Return the saved suggestions by media key: all, or those of `keys`.

    They follow the taxonomy as it is now. A renamed class has its new name, merged classes have
    the sum of their scores, and a deleted class is left out. A clip's file may have been replaced
    since; `current_suggestions` checks that.
    """
    taxonomy = corpus.taxonomy
    suggestions = {}
    for media_key, entry in corpus.index.state("suggestions", keys).items():
        model, stored_scores, *origin = json.loads(entry)
        version, content = origin or (_VERSION, "")  # The first release stored neither.
        if version != _VERSION:
            continue
        scores: dict[str, float] = {}
        for label, score in stored_scores:
            if name := taxonomy.find(label):
                scores[name] = scores.get(name, 0) + score
        best_first = dict(sorted(scores.items(), key=lambda entry: -entry[1]))
        suggestions[media_key] = Suggestion(model, best_first, content)
    return suggestions


def current_suggestions(
    corpus: Corpus, clips: Sequence[Clip], stored: Mapping[str, Suggestion]
) -> dict[str, Suggestion]:
    """Return, by clip id, those `stored` suggestions that were made for the clips' present files.

    Only the files of `clips` are looked at, and only one that has changed is read.
    """
    by_id = {clip.id: stored.get(clip.media_key) for clip in clips}
    checkable = {key: each for key, each in by_id.items() if each and each.content}
    folder = corpus.root / CLIPS_FOLDER
    paths = {clip.id: folder / clip_file_name(clip) for clip in clips if clip.id in checkable}
    files = {clip_id: path for clip_id, path in paths.items() if path.is_file()}
    return {
        clip_id: checkable[clip_id]
        for clip_id, content in content_keys(corpus, files).items()
        if checkable[clip_id].content == content
    }
