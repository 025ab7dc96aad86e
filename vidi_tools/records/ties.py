"""What, besides a pair, can put two sources in one group."""

from collections.abc import Iterator

from vidi_tools.records.clips import Clip
from vidi_tools.records.videos import is_local, local_hash, local_video, parse_span_name, short_name


def ties_of(clip: Clip) -> Iterator[str]:
    """All but pairs by which `find_groups` may join the clip's source, for the index to follow."""
    if clip.event:
        yield clip.event
    if is_local(clip.video):
        name = short_name(clip.video)
        yield from filter(None, [local_hash(clip.video), local_video(None, name)])
        if piece := parse_span_name(name):
            yield piece[0]
