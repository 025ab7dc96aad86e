"""Cut a trimmed clip from the file that it had before the trim, with no download."""

from pathlib import Path

from vidi_tools.corpus.local.clip_files import CLIPS_FOLDER, clip_file_name
from vidi_tools.corpus.local.content import content_key
from vidi_tools.corpus.local.receipts import Receipt, load_receipts, receipt_for, save_receipts
from vidi_tools.fileio.atomic import atomic_file
from vidi_tools.media.cut import Track, cut_clip
from vidi_tools.media.delay import read_delay
from vidi_tools.media.errors import MediaError
from vidi_tools.media.timing import exact_seconds
from vidi_tools.records.clips import Clip


def cut_trimmed_clip(root: Path, before: Clip, after: Clip) -> bool:
    """Cut the file of the clip `after` from that of `before`, and return whether it now exists.

    That fails if the new span reaches outside the old one, or if the old file cannot be read. Each
    of the new times must be that of a frame of the old file: `before.start`, plus the file's delay,
    plus the frame's time in the file.
    """
    old_file = root / CLIPS_FOLDER / clip_file_name(before)
    new_file = root / CLIPS_FOLDER / clip_file_name(after)
    if new_file.exists():
        return True
    if before.start is None or before.end is None or after.start is None or after.end is None:
        return False
    if not before.start <= after.start < after.end <= before.end:
        return False

    try:
        track = Track(old_file, starts_at=exact_seconds(before.start) + read_delay(old_file))
        with atomic_file(new_file) as staged_file:
            cut_clip(track, None, after.start, after.end, staged_file)
            receipts = _inherit_receipts(root, old_file, staged_file, new_file.name)
            save_receipts(root, receipts, [after])
    except MediaError:
        return False
    return True


def _inherit_receipts(root: Path, old_file: Path, staged_file: Path, name: str) -> list[Receipt]:
    """Return receipts by which a trimmed file is provisional, or changed, if the old one is."""
    made = Receipt.for_file(staged_file)._replace(name=name)
    old_receipts = load_receipts(root, [old_file]).get(old_file.name)
    if not old_receipts:
        return [made]
    if old := receipt_for(content_key(old_file), old_receipts):
        return [old._replace(name=name, content=made.content, stamp=made.stamp)]
    return [receipt._replace(name=name, stamp="") for receipt in old_receipts]
