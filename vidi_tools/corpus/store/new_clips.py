"""Add a new clip to a corpus, under an id that no other clip has."""

from vidi_tools.corpus.store.edit import Edit
from vidi_tools.records.clips import Clip


def add_new_clip(edit: Edit, clip: Clip) -> Clip:
    """Add a clip, unless it is already there, and return the clip as the corpus has it.

    An id is derived from a span and survives retiming, so a clip that was moved away from this
    span may still hold the id. The new clip then gets the suffix `-2`, or `-3`, and so on.
    """
    clip_id = clip.id
    suffix = 1
    while stored := edit.get(Clip, clip_id):
        if stored.span == clip.span:
            return stored
        suffix += 1
        clip_id = f"{clip.id}-{suffix}"
    new_clip = clip.replace(id=clip_id)
    edit.insert(new_clip)
    return new_clip
