"""The `table` format: one CSV file to correct in a spreadsheet, and the media in clips/."""

from collections.abc import Sequence

from vidi_tools.corpus.local.clip_files import CLIPS_FOLDER, clip_file_name
from vidi_tools.corpus.store.tables import as_csv
from vidi_tools.export.bundle import LISTED_WITHOUT_MEDIA, Bundle
from vidi_tools.records.clips import Clip
from vidi_tools.records.tasks import TABLE_COLUMNS, TABLE_FILE, task_version
from vidi_tools.records.videos import link_to


def add_files(bundle: Bundle) -> None:
    """Add a row for every clip, since one that is not on disk can be watched at its link."""
    if bundle.with_media:
        absent = (clip for clip in bundle.split.clips if clip.id not in bundle.split.files)
        bundle.missing |= {clip.id: LISTED_WITHOUT_MEDIA for clip in absent}
    add_table(bundle, bundle.split.clips)


def add_playable_clips(bundle: Bundle) -> list[Clip]:
    """Add the table and the media of the clips that an annotation tool can play, and return them.

    An export with no media takes every clip, for a tool that is given the corpus's own files.
    """
    clips = []
    for clip in bundle.split.clips:
        if bundle.with_media and clip.id not in bundle.split.files:
            bundle.missing[clip.id] = "is not on disk"
        else:
            clips.append(clip)
    add_table(bundle, clips)
    return clips


def add_table(bundle: Bundle, clips: Sequence[Clip]) -> None:
    """Add clips.csv with a row for each of these clips, and the media of those on disk."""
    rows = (_row(bundle, clip) for clip in clips)
    # Without a byte order mark, Excel reads UTF-8 as a code page, and saves it garbled.
    bundle.files[TABLE_FILE] = as_csv([TABLE_COLUMNS, *rows]).encode("utf-8-sig")
    bundle.add_media((clip for clip in clips if clip.id in bundle.split.files), CLIPS_FOLDER)
    bundle.count = len(clips)


def media_path(clip: Clip) -> str:
    """Return the path of a clip's file within the export, which is the same within the corpus."""
    return f"{CLIPS_FOLDER}/{clip_file_name(clip)}"


def _row(bundle: Bundle, clip: Clip) -> list[str]:
    derived = {
        "split": bundle.split.parts.get(clip.id, ""),
        "watch": link_to(clip.video, clip.start) or "",
        "media": media_path(clip) if clip.id in bundle.split.files else "",
        "version": task_version(clip),
    }
    return [derived[name] if name in derived else clip.cell(name) for name in TABLE_COLUMNS]
