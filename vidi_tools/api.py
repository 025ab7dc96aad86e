"""What Python users call. The command line calls nothing else."""

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.create import init
from vidi_tools.corpus.listing import Filter, ListedClip, list_clips, summarise

__all__ = [
    "Corpus",
    "Filter",
    "ListedClip",
    "init",
    "list_clips",
    "summarise",
]
