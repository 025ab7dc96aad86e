"""The corpus folder: text files that hold the truth, and a database that indexes them."""

from vidi_tools.corpus.store.corpus import Corpus, Edit

__all__ = ["Corpus", "Edit"]
