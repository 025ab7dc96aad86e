"""Open .vidi/clips.db, which describes the files under clips/.

It is apart from vidi.db, which users may delete freely, because how a file was made cannot be
found out again.
"""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from vidi_tools.errors import VidiError

_FILE = ".vidi/clips.db"
_LOCK_TIMEOUT_SECONDS = 600
# Every table must have the file's `name`, by which `derived` deletes its rows.
_SCHEMA = """
    CREATE TABLE IF NOT EXISTS receipts (
        name, content, stamp, side, has_sound, attempts, retry_at, PRIMARY KEY (name, content)
    ) WITHOUT ROWID;
    CREATE INDEX IF NOT EXISTS provisional ON receipts (name) WHERE retry_at IS NOT NULL;
    CREATE TABLE IF NOT EXISTS properties (
        name PRIMARY KEY, stamp, width, height, fps, codec, has_audio
    ) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS quality (
        name PRIMARY KEY, stamp, content, version,
        highlight, shadow, contrast, motion, blur, text, side
    ) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS old_cuts (name PRIMARY KEY, clip) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS origins (name PRIMARY KEY, source) WITHOUT ROWID;
"""


@contextmanager
def clip_database(root: Path) -> Iterator[sqlite3.Connection]:
    """Yield a connection to the database of the corpus at `root`. The block is one transaction."""
    path = root / _FILE
    path.parent.mkdir(exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=_LOCK_TIMEOUT_SECONDS)) as database, database:
            database.executescript(_SCHEMA)
            yield database
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname not in ("SQLITE_NOTADB", "SQLITE_CORRUPT"):
            raise
        raise VidiError(
            f"{path} is damaged. Restore it or delete it. Without it, vidi takes the clips on "
            "disk as they are."
        ) from None


def file_stamp(path: Path) -> str:
    """Return a file's size and time of modification, which change whenever it is written."""
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns}"


def file_stamps(files: Mapping[str, Path]) -> dict[str, str]:
    """Return the stamp of each file, under the same keys as `files`."""
    return {key: file_stamp(path) for key, path in files.items()}
