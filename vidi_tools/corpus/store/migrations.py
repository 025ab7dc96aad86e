"""Create and upgrade the tables of vidi.db.

The tables of local state are changed by migrations, so that their entries survive an upgrade. The
index of the CSV files is simply created anew, empty, and the next read fills it.

A database records the migrations that it has had by their functions' names, so never rename one.
After adding one, raise `database._SCHEMA_REVISION`.
"""

import sqlite3

from sqlite_utils import Database, Migrations

from vidi_tools.corpus.store.database import index_definitions
from vidi_tools.records.tables import TABLES

_MIGRATIONS = Migrations("vidi")


@_MIGRATIONS()
def track_downloads(db: Database) -> None:
    """Add the size in bytes of each finished clip, and why a fetch failed on this machine."""
    db.table("downloads").create({"key": str, "size": int}, pk="key")
    db.table("failures").create({"key": str, "reason": str}, pk="key")


@_MIGRATIONS()
def track_comparisons(db: Database) -> None:
    """Add the clips that `dedup` has compared with all others, each with its method and matches."""
    db.table("compared").create({"key": str, "outcome": str}, pk="key")


@_MIGRATIONS()
def keep_suggestions(db: Database) -> None:
    """Add each clip's suggested labels: a model's name and its scores, as JSON."""
    db.table("suggestions").create({"key": str, "suggestion": str}, pk="key")


@_MIGRATIONS()
def key_by_content(db: Database) -> None:
    """Add each media file's content key, and comparisons that record which content they saw."""
    db.table("contents").create({"key": str, "content": str}, pk="key")
    db.table("comparisons").create({"key": str, "comparison": str}, pk="key")
    db.table("compared").drop()  # Those comparisons missed most clips from one camera.


def upgrade(connection: sqlite3.Connection) -> None:
    """Bring a new or older database up to date. The caller must be in `Index.locked()`."""
    db = Database(connection)
    _MIGRATIONS.apply(db)
    _create_empty_index(db)


def _create_empty_index(db: Database) -> None:
    """Create the tables that mirror the CSV files, in place of any that exist."""
    # `kind` is the name of the file's table, and `header` its `FileHeading` as JSON.
    file_columns = {"name": str, "kind": str, "digest": str, "header": str}
    db.table("files").create(file_columns, pk="name", replace=True)
    insertion_columns = {"kind": str, "stand_in": int, "file": str, "line": int}
    db.table("insertions").create(insertion_columns, replace=True)
    for model in TABLES:
        # The columns have no type, so SQLite gives back each value just as it was stored.
        columns = ", ".join(f'"{name}"' for name in model.field_names())
        db.execute(f"DROP TABLE IF EXISTS {model.table}")
        db.execute(f"CREATE TABLE {model.table} ({columns}, key TEXT)")
        for definition in index_definitions(model.table).values():
            db.execute(definition)
    # A tie is a name, such as an event or a file's hash, that may put sources in one group.
    db.table("ties").create({"video": str, "tie": str}, pk=("video", "tie"), replace=True)
    db.table("ties").create_index(["tie"])
