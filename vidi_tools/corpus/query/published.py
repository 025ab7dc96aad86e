"""Tell whether a corpus is VIDI, and which of its clips VIDI's authors annotated."""

from collections.abc import Iterable
from pathlib import Path

from vidi_tools.corpus.store.corpus import Corpus
from vidi_tools.records.clips import Clip

# The id of each clip that `vidi import --published` adds, one a line. An id is a hash of a span.
_PUBLISHED_IDS_FILE = Path(__file__).with_name("published_ids.txt")
# The lowest ids of the published clips. An id is a hash of the span, so they are a random sample.
PUBLISHED_ID_SAMPLE = (
    *("c0001a5f1c5ed3ab", "c000eac735c44a0e", "c00380785ce3c7c6", "c003807e1467fda2"),
    *("c0061c6f36de3ca9", "c006a6df9192fca6", "c006aa5865fe47cb", "c006c8f8152c859b"),
    *("c006e986236d23ac", "c00754d984b4566f", "c00881722e9f650a", "c009e7302047d7ea"),
    *("c00a442bef5d522f", "c00a7559625e889b", "c00ad075db29adea"),
)


def holds_published_annotations(corpus: Corpus) -> bool:
    """Return whether most of VIDI's published clips are accepted clips of the corpus.

    It does not matter how they were imported, or whether they have been retimed or relabelled.
    """
    sample = corpus.rows(Clip, PUBLISHED_ID_SAMPLE)
    accepted = sum(clip.status == "accepted" for clip in sample)
    return accepted > len(PUBLISHED_ID_SAMPLE) / 2


def count_published_clips(clips: Iterable[Clip]) -> int:
    """Return how many of the clips have, or had before a retiming, the span of a published one.

    It does not matter how they were imported. Another span of the same video does not count.
    """
    published = set(_PUBLISHED_IDS_FILE.read_text(encoding="ascii").split())
    return sum(clip.id in published or clip.media_key in published for clip in clips)
