"""A corpus: a folder whose text files hold the annotations, and whose database indexes them.

Each subpackage imports only those listed below it:

    query     filters, listings, counts and snapshots
    splits    groups, parts, leaks and frozen sets
    local     media files, caches and other state of this machine alone
    store     reading and writing the text files, and their SQLite index
"""

from vidi_tools.corpus.store.corpus import Corpus
from vidi_tools.corpus.store.edit import Edit

__all__ = ["Corpus", "Edit"]
