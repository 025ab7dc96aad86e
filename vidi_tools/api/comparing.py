"""Compare the footage that is new on disk before a split is made or used.

A copy that was fetched after the last `dedup` would otherwise cross the split unseen.
"""

import os

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.clip_files import CLIPS_FOLDER
from vidi_tools.jobs import Progress


def compare_new_footage(corpus: Corpus, progress: Progress | None) -> None:
    """Compare the clips on disk that are new with all others, and store the pairs found."""
    # Reading a million clips only to find that none is on disk would take seconds.
    if _has_media(corpus):
        from vidi_tools.dedup.stage import compare_new_clips

        compare_new_clips(corpus, progress or Progress())


def _has_media(corpus: Corpus) -> bool:
    folder = corpus.root / CLIPS_FOLDER
    if not folder.is_dir():
        return False
    with os.scandir(folder) as entries:
        return any(entries)
