"""Skip the search for copies. Benchmarks use this too, so it must not import `conftest`."""

from vidi_tools.corpus.local.clip_files import files_on_disk
from vidi_tools.corpus.local.comparisons import Comparison, record_comparisons
from vidi_tools.corpus.local.content import content_keys


def mark_as_compared(corpus):
    """Record that the clips were compared and have no copies, however alike they are drawn."""
    clips = corpus.clips()
    contents = content_keys(corpus, files_on_disk(corpus, clips))
    record_comparisons(
        corpus, {clip.media_key: Comparison("plain", contents[clip.id], []) for clip in clips}
    )
