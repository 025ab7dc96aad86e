"""Turn texts in any language into TF-IDF vectors of character n-grams.

N-grams are used rather than words, because Chinese has no spaces and Turkish words take endings.
They are hashed, so there is no vocabulary to store: only the inverse document frequencies (IDF).
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer

from vidi_tools.bench.arrays import Array
from vidi_tools.records.taxonomy import normalise_name

_NGRAM_COUNTER = HashingVectorizer(
    analyzer="char_wb",
    ngram_range=(2, 4),
    n_features=2**14,
    preprocessor=normalise_name,
    alternate_sign=False,
    norm=None,
    dtype=np.float32,
)


def fit_idf(texts: Sequence[str]) -> Array:
    """Return the inverse document frequency of each hashed n-gram in the training texts."""
    return np.asarray(TfidfTransformer().fit(_NGRAM_COUNTER.transform(texts)).idf_)


def tfidf_vectors(texts: Sequence[str], idf: Array) -> Any:
    """Return a sparse matrix with a row of unit length for each text."""
    transformer = TfidfTransformer()
    transformer.idf_ = idf
    # Stored runs were fitted on log(1 + count). scikit-learn's `sublinear_tf` is 1 + log(count).
    return transformer.transform(_NGRAM_COUNTER.transform(texts).log1p())
