"""A classifier on each video's title and description, which sees no footage.

Its accuracy shows how much of the labels the search queries gave away.
"""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from vidi_tools.bench.arrays import Array
from vidi_tools.bench.data.examples import Example
from vidi_tools.bench.interface import ClipBaseline, Notes
from vidi_tools.errors import VidiError
from vidi_tools.records.taxonomy import NEGATIVE, normalise_name

if TYPE_CHECKING:
    from vidi_tools.corpus import Corpus


class TextBaseline(ClipBaseline):
    """A baseline that reads each video's title and description."""

    reads_text = True

    def training_texts(self, train: Sequence[Example]) -> list[str]:
        """Return the text of each training example. It is an error if all are empty."""
        texts = [example.text for example in train]
        if not any(texts):
            raise VidiError(
                "no training video has a title in annotations/sources.csv. Run `vidi fetch`."
            )
        return texts

    def texts_to_score(self, examples: Sequence[Example]) -> list[str]:
        """Return the text of each example. It is an error if all are empty."""
        texts = [example.text for example in examples]
        if not any(texts):
            raise VidiError(f"a `{self.name}` run reads titles, and these videos have none.")
        return texts


class Text(TextBaseline):
    """Linear SVMs on TF-IDF vectors. An untrained match of search terms is reported beside them."""

    name = "text"
    summary = "A bag of words on titles and descriptions."
    version = 1

    @classmethod
    def other_inputs(cls, corpus: Corpus, classes: Sequence[str]) -> list[object]:
        """Return the content of the lexicon's files, which hold the search terms."""
        from vidi_tools.corpus.store import layout

        return [(corpus.root / name).read_bytes() for name in layout.lexicon_files(corpus.root)]

    def fit(self, train: Sequence[Example], val: Sequence[Example]) -> Notes:
        from vidi_tools.bench.features.tfidf import fit_idf, tfidf_vectors
        from vidi_tools.bench.training.parameter_files import save_parameters
        from vidi_tools.bench.training.svm import fit_sparse_linear_svm

        texts = self.training_texts(train)
        self._idf = fit_idf(texts)
        vectors = tfidf_vectors(texts, self._idf)
        self._svm = fit_sparse_linear_svm(vectors, self.targets(train), self.context.options.seed)
        # Finished runs have these keys: "rarity" is the IDF, and "machine" is the SVM.
        stored = {"words": {"rarity": self._idf}, "machine": self._svm}
        save_parameters(stored, self.context.weights_file)
        return {}

    def load(self, notes: Notes) -> None:
        from vidi_tools.bench.training.parameter_files import load_parameters

        stored = load_parameters(self.context.weights_file)
        self._idf = stored["words"]["rarity"]
        self._svm = stored["machine"]

    def scores(self, examples: Sequence[Example]) -> Array:
        from vidi_tools.bench.features.tfidf import tfidf_vectors
        from vidi_tools.bench.training.svm import decision_scores

        texts = self.texts_to_score(examples)
        return decision_scores(self._svm, tfidf_vectors(texts, self._idf))

    def variant_scores(self, examples: Sequence[Example]) -> dict[str, Array]:
        return {"search terms alone": self._search_term_scores(examples)}

    def _search_term_scores(self, examples: Sequence[Example]) -> Array:
        """Score each class by the length of the longest of its search terms that the text has.

        A text with no term gets `none` if that is a class, and otherwise a random guess.
        """
        import numpy as np

        terms_by_class = self._search_terms()
        rows = []
        for example in examples:
            text = normalise_name(example.text)
            row = [_longest_match(terms, text) for terms in terms_by_class]
            if not any(row) and NEGATIVE in self.context.classes:
                row[self.context.classes.index(NEGATIVE)] = 1
            rows.append(row)
        lengths = np.array(rows)
        # Noise below 0.5 breaks ties. The scores stay under 1, and any match outranks no match.
        noise = np.random.default_rng(0).random(lengths.shape) / 2
        return np.asarray((lengths + noise) / (lengths + 1))

    def _search_terms(self) -> list[set[str]]:
        """Return the normalised search terms of each class, in all languages."""
        from vidi_tools.corpus.store import layout
        from vidi_tools.corpus.store.text_files import read_toml
        from vidi_tools.records.lexicon import Lexicon

        root = self.context.corpus_root
        terms: dict[str, set[str]] = {name: set() for name in self.context.classes}
        for file_name in layout.lexicon_files(root):
            if lexicon := read_toml(Lexicon, root, file_name):
                for name, class_terms in terms.items():
                    class_terms.update(map(normalise_name, lexicon.terms.get(name, [])))
        return list(terms.values())


def _longest_match(terms: Iterable[str], text: str) -> int:
    """Return the length of the longest term that occurs in the text, or 0 if none does."""
    return max((len(term) for term in terms if term in text), default=0)
