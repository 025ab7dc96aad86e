"""Tell whether a corpus is VIDI, and which of its clips VIDI's authors annotated."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from vidi_tools.corpus.store.corpus import Corpus
from vidi_tools.records.clips import Clip

_CHECKSUMS_FILE = Path(__file__).with_name("published_ids.txt")
_SAMPLE_SIZE = 15


@cache
def published_ids() -> list[str]:
    """Return the sorted ids of the clips that `vidi import --published` adds.

    An id is a checksum of a source and a span, and so tells nothing of the annotation itself.
    """
    return _CHECKSUMS_FILE.read_text(encoding="ascii").split()


def holds_published_annotations(corpus: Corpus) -> bool:
    """Return whether most of VIDI's published clips are accepted clips of the corpus.

    It does not matter how they were imported, or whether they have been retimed or relabelled.
    """
    sample_ids = published_ids()[:_SAMPLE_SIZE]  # The lowest checksums are a random sample.
    accepted = sum(clip.status == "accepted" for clip in corpus.rows(Clip, sample_ids))
    return accepted > len(sample_ids) / 2


def count_published_clips(clips: Iterable[Clip]) -> int:
    """Return how many of the clips have, or had before a retiming, the span of a published one.

    It does not matter how they were imported. Another span of the same video does not count.
    """
    published = set(published_ids())
    return sum(clip.id in published or clip.media_key in published for clip in clips)
