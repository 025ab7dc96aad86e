"""Store a clip for the first time."""

from itertools import count

from vidi_tools.corpus.store.corpus import Edit
from vidi_tools.records.clips import Clip


def new_clip(edit: Edit, clip: Clip) -> Clip:
    """Add a clip. If one that was retimed away from this span still has its id, take the next."""
    clips = edit.table(Clip)
    ids = (clip.id if n == 1 else f"{clip.id}-{n}" for n in count(1))
    free = next(i for i in ids if i not in clips or clips[i].span == clip.span)
    return clips.setdefault(free, clip.replace(id=free))
