"""The tables of vidi.db. Local state is migrated; the index of the text files is built anew."""

import sqlite3

from sqlite_utils import Database, Migrations

from vidi_tools.records.tables import TABLES

_MIGRATIONS = Migrations("vidi")


@_MIGRATIONS()
def track_downloads(db: Database) -> None:
    """The size of each finished clip, and why a clip or a source failed on this machine."""
    db.table("downloads").create({"key": str, "size": int}, pk="key")
    db.table("failures").create({"key": str, "reason": str}, pk="key")


@_MIGRATIONS()
def track_comparisons(db: Database) -> None:
    """The clips that `dedup` has compared with all others: the method, and what each matched."""
    db.table("compared").create({"key": str, "outcome": str}, pk="key")


@_MIGRATIONS()
def keep_suggestions(db: Database) -> None:
    """A model's name and its scores for each clip, as JSON."""
    db.table("suggestions").create({"key": str, "suggestion": str}, pk="key")


def upgrade(connection: sqlite3.Connection) -> None:
    """Bring a new or older database up to date. The caller holds the lock."""
    db = Database(connection)
    _MIGRATIONS.apply(db)
    columns = {"name": str, "kind": str, "digest": str, "header": str}
    db.table("files").create(columns, pk="name", replace=True)
    for model in TABLES:
        fields = ", ".join(f'"{name}"' for name in model.field_names())
        db.execute(f"DROP TABLE IF EXISTS {model.table}")
        db.execute(f"CREATE TABLE {model.table} ({fields}, key TEXT PRIMARY KEY)")
    db.table("ties").create({"video": str, "tie": str}, pk=("video", "tie"), replace=True)
    for name in "clips.video", "placements.unit", "frozen.id", "pairs.a", "pairs.b", "ties.tie":
        table, column = name.split(".")
        db.table(table).create_index([column])
