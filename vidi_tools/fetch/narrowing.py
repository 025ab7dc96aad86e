"""Cut a trimmed clip from the file that it had before, with no download."""

import uuid
from pathlib import Path

from vidi_tools.corpus.files import MEDIA, media_name
from vidi_tools.corpus.journal import flush_to_disk
from vidi_tools.media.cut import Track, cut
from vidi_tools.media.probe import MediaError
from vidi_tools.media.timing import exact
from vidi_tools.records.rows import Clip


def narrow(root: Path, before: Clip, after: Clip) -> bool:
    """Whether `after` now has its file. Its times must be `before`'s start plus a frame's."""
    source, target = (root / MEDIA / media_name(clip) for clip in (before, after))
    if target.exists():
        return True
    if before.start is None or not before.start <= (after.start or 0) < (after.end or 0) <= (
        before.end or 0
    ):
        return False
    staged = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        cut(Track(source, exact(before.start)), None, after.start or 0, after.end or 0, staged)
    except MediaError:
        return False
    flush_to_disk(staged)
    staged.replace(target)
    return True
