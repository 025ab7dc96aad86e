"""Cut a trimmed clip from the file that it had before, with no download."""

from pathlib import Path

from vidi_tools.corpus.local.clip_files import CLIPS_FOLDER, clip_file_name
from vidi_tools.fileio.atomic import atomic_file
from vidi_tools.media.cut import Track, cut_clip
from vidi_tools.media.probe import MediaError
from vidi_tools.media.timing import as_fraction
from vidi_tools.records.clips import Clip


def narrow(root: Path, before: Clip, after: Clip) -> bool:
    """Whether `after` now has its file. Its times must be `before`'s start plus a frame's."""
    source, target = (root / CLIPS_FOLDER / clip_file_name(clip) for clip in (before, after))
    if target.exists():
        return True
    if before.start is None or not before.start <= (after.start or 0) < (after.end or 0) <= (
        before.end or 0
    ):
        return False
    try:
        with atomic_file(target) as staged:
            track = Track(source, as_fraction(before.start))
            cut_clip(track, None, after.start or 0, after.end or 0, staged)
    except MediaError:
        return False
    return True
