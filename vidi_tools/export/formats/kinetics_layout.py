"""The CSV columns and media folders that the `kinetics` and `vidi` formats have in common.

Both give a clip one row, and one file, for each of its labels.
"""

import re

from vidi_tools.export.bundle import LISTED_WITHOUT_MEDIA, Bundle
from vidi_tools.records.cells import escape_formula
from vidi_tools.records.clips import Clip
from vidi_tools.records.times import format_time
from vidi_tools.records.videos import youtube_id

COLUMNS = ["label", "youtube_id", "time_start", "time_end"]

_MAX_NAME_CHARACTERS = 60
_UNSAFE_CHARACTER = re.compile(r"[^\w ]|^ | $")
_RESERVED_ON_WINDOWS = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)


def label_row(clip: Clip, label: str, source_id: str) -> list[str]:
    """Return the cells under `COLUMNS` for one label of a clip."""
    # An id that starts with a dash is not escaped, since readers would not undo that.
    return [escape_formula(label), source_id, format_time(clip.start), format_time(clip.end)]


def add_media_by_label(bundle: Bundle, clip: Clip, folder: str) -> None:
    """Add a clip's file as FOLDER/LABEL/ID_START_END, as Kinetics' download scripts name it."""
    if not bundle.with_media:
        return
    file = bundle.split.files.get(clip.id)
    if not file:
        bundle.missing[clip.id] = LISTED_WITHOUT_MEDIA
        return
    name = f"{short_id(clip)}_{int(clip.start or 0):06}_{int(clip.end or 0):06}"
    for label in clip.labels:
        stem = f"{folder}/{safe_file_name(label)}/{name}"
        # Names hold whole seconds, so another clip of the video may have this one already.
        is_taken = bundle.files.get(stem + file.suffix, file) != file
        if is_taken:
            stem += f"_{clip.media_key}"
        bundle.files[stem + file.suffix] = file


def short_id(clip: Clip) -> str:
    """Return the YouTube id of a clip's source, or the clip's own id for any other source."""
    return youtube_id(clip.video) or clip.id


def safe_file_name(label: str) -> str:
    """Return a label as a file name that is valid on every system."""
    name = _UNSAFE_CHARACTER.sub("_", label[:_MAX_NAME_CHARACTERS])
    return f"{name}_" if _RESERVED_ON_WINDOWS.fullmatch(name) else name
