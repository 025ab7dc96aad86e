"""Remember the source of each file that vidi puts under clips/.

A file may outlast its clip's row, as after a pull that retimes or deletes the clip. Its name alone
would then not say whose footage it is.
"""

import sqlite3
from collections.abc import Iterable
from pathlib import Path

from vidi_tools.corpus.local.clip_database import clip_database
from vidi_tools.corpus.local.clip_files import clip_file_name
from vidi_tools.corpus.store.database import sql_in
from vidi_tools.records.clips import Clip
from vidi_tools.records.source_keys import source_key


def note_origins(database: sqlite3.Connection, clips: Iterable[Clip]) -> None:
    """Note the sources of clips whose files are about to be put in place."""
    rows = [(clip_file_name(clip), source_key(clip.video)) for clip in clips]
    database.executemany("REPLACE INTO origins VALUES (?, ?)", rows)


def origins(root: Path, source_keys: Iterable[str] | None = None) -> dict[str, str]:
    """Return the source key of each noted file by its media key: all, or those of some sources."""
    wanted = sql_in("source", None if source_keys is None else list(source_keys))
    with clip_database(root) as database:
        rows = database.execute(f"SELECT * FROM origins WHERE {wanted.sql}", wanted.parameters)
        return {name.partition(".")[0]: source for name, source in rows}
