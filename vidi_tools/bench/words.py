"""A bag of words on each video's title and description, which shows what the search gave away."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize

from vidi_tools.bench.data import Example
from vidi_tools.bench.learner import WEIGHTS_FILE, Learner
from vidi_tools.bench.machines import (
    MOST_CLIPS,
    fit_machine,
    load_states,
    machine_scores,
    save_states,
)
from vidi_tools.bench.metrics import Array
from vidi_tools.corpus.store import layout
from vidi_tools.corpus.store.text_files import read_toml
from vidi_tools.errors import VidiError
from vidi_tools.records.lexicon import Lexicon
from vidi_tools.records.taxonomy import NEGATIVE, normalise_name

# Runs of letters rather than words: Chinese has no spaces, and Turkish words take endings.
_COUNTER = HashingVectorizer(
    analyzer="char_wb",
    ngram_range=(2, 4),
    n_features=2**14,
    preprocessor=normalise_name,
    alternate_sign=False,
    norm=None,
    dtype=np.float32,
)


class Words(Learner):
    """TF-IDF and linear SVMs."""

    most_clips = MOST_CLIPS

    def fit(self, train: Sequence[Example], val: Sequence[Example]) -> dict[str, Any]:
        if not any(example.text for example in train):
            raise VidiError(
                "no training video has a title in annotations/sources.csv. Run `vidi fetch`."
            )
        used = (_COUNTER.transform(example.text for example in train) > 0).sum(0).A1
        self.states = {"words": {"rarity": np.log((1 + len(train)) / (1 + used)).astype("f4") + 1}}
        truth = self.truth(train)
        self.states["machine"] = fit_machine(self._features(train), truth)
        save_states(self.states, self.setting.folder / WEIGHTS_FILE)
        return {}

    def load(self, notes: dict[str, Any]) -> None:
        self.states = load_states(self.setting.folder / WEIGHTS_FILE)

    def scores(self, examples: Sequence[Example]) -> Array:
        if not any(example.text for example in examples):
            raise VidiError("a `text` run reads titles, and these videos have none.")
        return machine_scores(self.states["machine"], self._features(examples))

    def variants(self, examples: Sequence[Example]) -> dict[str, Array]:
        """With no training at all: the longest of a class's search terms that the text has."""
        root, classes = self.setting.caches, self.setting.classes
        names = layout.lexicon_files(root)
        lexicons = [each for name in names if (each := read_toml(Lexicon, root, name))]
        terms = [
            {normalise_name(t) for each in lexicons for t in each.terms.get(name, [])}
            for name in classes
        ]
        texts = (normalise_name(example.text) for example in examples)
        found = np.array(
            [
                [max((len(t) for t in each if t in text), default=0) for each in terms]
                for text in texts
            ]
        )
        # Where there is none, it answers `none`, or else guesses.
        found += np.outer(~found.any(1), np.array(classes) == NEGATIVE)
        return {
            "search terms alone": (found + np.random.default_rng(0).random(found.shape) / 2)
            / (found + 1)
        }

    def _features(self, examples: Sequence[Example]) -> Any:
        counts = _COUNTER.transform(example.text for example in examples).toarray()
        return normalize(np.log1p(counts) * self.states["words"]["rarity"])
