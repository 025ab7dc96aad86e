"""Split texts in any language into words, and choose the words that a model will know."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from vidi_tools.records.taxonomy import normalise_name

_MAX_WORDS = 128  # of a text. The title comes first, and a description often ends in links.
_MAX_VOCABULARY = 20_000
# Unicode's letters, marks and numbers. The `\w` of `re` would cut a Hindi word at every vowel.
_WORD_CATEGORIES = "LMN"
# Thai, Lao, Burmese, Khmer, Japanese and Chinese have no spaces between words.
_UNSPACED_CHARACTER = re.compile(
    r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]"
)


def split_words(text: str) -> list[str]:
    """Return a text's first words, in lower case and without punctuation.

    In a script that has no spaces, each character counts as a word.
    """
    characters = (
        character if unicodedata.category(character)[0] in _WORD_CATEGORIES else " "
        for character in normalise_name(text)
    )
    spaced = _UNSPACED_CHARACTER.sub(r" \g<0> ", "".join(characters))
    return spaced.split()[:_MAX_WORDS]


def build_vocabulary(texts: Iterable[str]) -> list[str]:
    """Return the commonest words, in the order of how many different texts have them."""
    counts = Counter(word for text in set(texts) for word in set(split_words(text)))
    return sorted(counts, key=lambda word: (-counts[word], word))[:_MAX_VOCABULARY]
