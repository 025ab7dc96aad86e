"""The ties of a clip: names that it may share with the clips of other sources.

Sources that share a tie may belong to one group, which a split keeps together. vidi.db stores the
ties, so that the groups of a few clips can be found without reading all clips.
"""

from collections.abc import Iterable, Iterator

from vidi_tools.records.clips import Clip
from vidi_tools.records.videos import (
    is_local,
    local_hash,
    local_video,
    names_of_file,
    parse_span_name,
    short_name,
)


def with_ties(clips: Iterable[Clip]) -> list[Clip]:
    """Return those of the clips that have any tie, which few clips of online videos do."""
    return [clip for clip in clips if clip.event or is_local(clip.video)]


def ties_of(clip: Clip) -> Iterator[str]:
    """Yield each name by which `find_groups` may join the clip's source to another source.

    These are the clip's event and, for a local file, its content hash, its names without the hash,
    and the YouTube video that its name says it was cut from. Pairs of duplicates join sources too,
    but they have a table of their own.
    """
    if clip.event:
        yield clip.event
    if not is_local(clip.video):
        return
    if content_hash := local_hash(clip.video):
        yield content_hash
    for name in names_of_file(clip.video):
        yield local_video(content_hash=None, name=name)
    if span := parse_span_name(short_name(clip.video)):
        yield span.video
