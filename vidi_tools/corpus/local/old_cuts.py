"""Keep the file that a clip had before it was retimed until its new one is whole, and no longer.

Such a file is an *old cut*. It is noted before the clip's times change, so a killed run forgets
none.
"""

from collections.abc import Sequence
from pathlib import Path

from vidi_tools.corpus.local.clip_database import clip_database
from vidi_tools.corpus.local.clip_files import CLIPS_FOLDER, clip_file_name, files_on_disk
from vidi_tools.corpus.local.receipts import file_states
from vidi_tools.corpus.store.corpus import Corpus
from vidi_tools.records.clips import Clip


def note_old_cuts(root: Path, clips: Sequence[Clip]) -> None:
    """Note the files of clips that are about to be retimed. They need not be on disk yet."""
    if clips and (root / CLIPS_FOLDER).is_dir():
        rows = [(clip_file_name(clip), clip.id) for clip in clips]
        with clip_database(root) as database:
            database.executemany("REPLACE INTO old_cuts VALUES (?, ?)", rows)


def old_cuts(root: Path) -> dict[str, str]:
    """Return the id of the clip that each noted old cut is of, by the file's name."""
    with clip_database(root) as database:
        return dict(database.execute("SELECT name, clip FROM old_cuts"))


def remove_old_cuts(corpus: Corpus) -> None:
    """Delete the old cuts of the clips whose new files are whole.

    A file stays if a clip has its span again, or if someone has changed it since vidi made it.
    """
    folder = corpus.root / CLIPS_FOLDER
    noted = old_cuts(corpus.root).items()
    owners = {name: clip_id for name, clip_id in noted if (folder / name).is_file()}
    if not owners:
        return
    with corpus.index.locked():  # No clip may get an old span back in the meantime.
        clips = corpus.rows(Clip, list(owners.values()))
        same_videos = corpus.rows(Clip, [clip.video for clip in clips], "video")
        in_use = {clip_file_name(clip) for clip in same_videos}
        new_files = files_on_disk(corpus, clips)
        replaced = {
            name: folder / name
            for name, clip_id in owners.items()
            if clip_id in new_files and name not in in_use
        }
        changed = file_states(corpus.root, replaced).changed
        for name in replaced.keys() - changed.keys():
            replaced[name].unlink(missing_ok=True)
        with clip_database(corpus.root) as database:
            database.executemany("DELETE FROM old_cuts WHERE name = ?", zip(replaced))
