"""The CSV columns and media folders that the `kinetics` and `vidi` formats have in common.

Both give a clip one row, and one file, for each of its labels.
"""

from vidi_tools.export.bundle import LISTED_WITHOUT_MEDIA, Bundle
from vidi_tools.export.contents import MediaFile
from vidi_tools.records.cells import escape_formula
from vidi_tools.records.clips import Clip
from vidi_tools.records.export_names import has_fractional_time, safe_file_name, whole_second_stem
from vidi_tools.records.times import format_time
from vidi_tools.records.videos import youtube_id

COLUMNS = ["label", "youtube_id", "time_start", "time_end"]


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
    for label in clip.labels:
        name = f"{folder}/{safe_file_name(label)}/{_file_stem(clip)}{file.suffix}"
        bundle.files[name] = MediaFile(file)


def _file_stem(clip: Clip) -> str:
    """Return ID_START_END, followed by the clip's media key unless that alone names its span."""
    stem = whole_second_stem(short_id(clip), clip.start, clip.end)
    # The id of a retimed clip is the key of its old span.
    names_source = bool(youtube_id(clip.video)) or clip.id == clip.media_key
    if names_source and not has_fractional_time(clip.start, clip.end):
        return stem
    return f"{stem}_{clip.media_key}"


def short_id(clip: Clip) -> str:
    """Return the YouTube id of a clip's source, or the clip's own id for any other source."""
    return youtube_id(clip.video) or clip.id
