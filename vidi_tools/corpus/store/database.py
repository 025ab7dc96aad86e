"""vidi.db: the rows of the text files, indexed, and what only this machine knows."""

import json
import sqlite3
import sys
import weakref
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Any, cast

from vidi_tools.corpus.store.tables import FileHeading
from vidi_tools.records.clips import Clip
from vidi_tools.records.row import Row
from vidi_tools.records.tables import TABLES
from vidi_tools.records.ties import ties_of

_WAIT_FOR_LOCK = 600  # seconds
_FEW = 100_000
_NEIGHBOURS = """
    WITH given AS (SELECT value FROM json_each(?))
    SELECT tie FROM ties WHERE video IN given
    UNION SELECT video FROM ties WHERE tie IN given
    UNION SELECT y.video FROM clips x JOIN pairs ON a = x.key JOIN clips y ON y.key = b
        WHERE x.video IN given
    UNION SELECT y.video FROM clips x JOIN pairs ON b = x.key JOIN clips y ON y.key = a
        WHERE x.video IN given
"""
_JSON_COLUMNS = ("labels", "first_labels", "extra")
# Raise the first number when a migration is added, or when the same text gives other rows.
_VERSION = zlib.crc32(repr((4, [model.columns() for model in TABLES])).encode()) >> 1


class Index:
    """A connection to vidi.db. Its write transaction is the lock on the whole corpus."""

    def __init__(self, path: Path) -> None:
        try:
            self._connect(path)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname not in ("SQLITE_NOTADB", "SQLITE_CORRUPT"):
                raise
            # Nothing lives only here that a run cannot find again.
            self.db.close()
            path.unlink()
            self._connect(path)

    def _connect(self, path: Path) -> None:
        self.db = sqlite3.connect(path, timeout=_WAIT_FOR_LOCK)
        weakref.finalize(self, _close, self.db)
        if self._is_current():
            return
        with self.locked():
            if not self._is_current():
                # Only here, since sqlite-utils loads numpy and pandas wherever they are installed.
                from vidi_tools.corpus.store.migrations import upgrade

                upgrade(self.db)
                self.db.execute(f"PRAGMA user_version = {_VERSION}")

    def _is_current(self) -> bool:
        return bool(self.db.execute("PRAGMA user_version").fetchone()[0] == _VERSION)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other writers out. SQLite frees the lock when its process is killed."""
        if self.db.in_transaction:
            yield
            return
        self.db.execute("BEGIN IMMEDIATE")
        try:
            yield
        except BaseException:
            self.db.rollback()
            raise
        self.db.commit()

    def digests(self, model: type[Row]) -> dict[str, str]:
        """The files of a table as they were last loaded."""
        return dict(self.db.execute("SELECT name, digest FROM files WHERE kind = ?", [model.table]))

    def heading(self, name: str) -> FileHeading:
        """The columns and notes of a file."""
        found = self.db.execute("SELECT header FROM files WHERE name = ?", [name]).fetchone()
        return FileHeading(**json.loads(found[0])) if found else FileHeading()

    def forget(self, model: type[Row], name: str) -> None:
        """Drop the rows of one file."""
        self.db.execute(f"DELETE FROM {model.table} WHERE file = ?", [name])
        self.db.execute("DELETE FROM files WHERE name = ?", [name])

    def store(
        self, model: type[Row], name: str, digest: str, heading: FileHeading, rows: Sequence[Row]
    ) -> tuple[Row, Row] | None:
        """Add the rows of one file. If a key is taken, return that row and the one that has it."""
        before = self.db.total_changes
        try:
            self._write("INSERT", model, rows)
        except sqlite3.IntegrityError:
            twin = rows[self.db.total_changes - before]
            return twin, self.rows(model, "key = ?", [twin.key])[0]
        self.db.execute(
            "INSERT INTO files VALUES (?, ?, ?, ?)",
            [name, model.table, digest, json.dumps(vars(heading))],
        )
        return None

    def _write(self, verb: str, model: type[Row], rows: Sequence[Row]) -> None:
        fields = model.field_names()
        values_of, packed, pack = attrgetter(*fields, "key"), _packed(fields), cache(json.dumps)

        def values(row: Row) -> list[Any]:
            cells = list(values_of(row))
            for place in packed:
                value = cells[place]
                cells[place] = (
                    pack(value)
                    if isinstance(value, tuple)
                    else json.dumps(value)
                    if value
                    else "{}"
                )
            return cells

        self.db.executemany(
            f"{verb} INTO {model.table} VALUES ({'?, ' * len(fields)}?)", map(values, rows)
        )
        if model is Clip:
            # Ties are never removed: one too many costs only a look at a few more clips.
            ties = {(c.video, tie) for c in cast(Sequence[Clip], rows) for tie in ties_of(c)}
            self.db.executemany("INSERT OR IGNORE INTO ties VALUES (?, ?)", ties)

    def rows[R: Row](self, model: type[R], where: str = "1", values: Sequence[Any] = ()) -> list[R]:
        """Rows in the order of their files."""
        fields, unpack, rows = model.field_names(), cache(json.loads), []
        packed = [fields[place] for place in _packed(fields)]
        for stored in self.db.execute(f"SELECT * FROM {model.table} WHERE {where}", values):
            row = dict(zip(fields, stored, strict=False))
            for field in packed:
                row[field] = unpack(row[field])
            row["file"] = sys.intern(row["file"])
            rows.append(model(**row))
        return sorted(rows, key=attrgetter("file", "line"))

    def tied_to(self, names: Iterable[str]) -> set[str]:
        """These sources, and all that a chain of ties or pairs may join to them."""
        found, new = set[str](), set(names)
        while new:
            found |= new
            new = {
                name for (name,) in self.db.execute(_NEIGHBOURS, [json.dumps(list(new))])
            } - found
        return found

    def update(self, row: Row, digest: str) -> None:
        """Replace one row, in a file that then has `digest`."""
        self._write("REPLACE", type(row), [row])
        self.db.execute("UPDATE files SET digest = ? WHERE name = ?", [digest, row.file])

    def state(self, table: str, keys: Sequence[str] | None = None) -> dict[str, Any]:
        """A two-column table of local state, or some entries of it."""
        where, values = sql_in(keys, self._columns(table)[0])
        return dict(self.db.execute(f"SELECT * FROM {table} WHERE {where}", values).fetchall())

    def set_state(self, table: str, values: dict[str, Any]) -> None:
        """Store local state. None removes an entry."""
        if not values:
            return
        _, value = self._columns(table)
        with self.locked():
            self.db.executemany(f"REPLACE INTO {table} VALUES (?, ?)", values.items())
            self.db.execute(f"DELETE FROM {table} WHERE {value} IS NULL")

    def _columns(self, table: str) -> list[str]:
        return [name for name, *_ in self.db.execute(f"SELECT * FROM {table} LIMIT 0").description]


def _close(connection: sqlite3.Connection) -> None:
    with suppress(sqlite3.ProgrammingError):  # Only the thread that opened it may close it.
        connection.close()


def sql_in(keys: Sequence[str] | None, column: str = "key") -> tuple[str, list[str]]:
    """The condition, and its values, that picks some keys or all."""
    return (
        ("1", [])
        if keys is None
        else (f"{column} IN (SELECT value FROM json_each(?))", [json.dumps(list(keys))])
    )


def keys_or_all(keys: Sequence[str]) -> Sequence[str] | None:
    """The keys; or None for all, if that is quicker to read."""
    return keys if len(keys) <= _FEW else None


def _packed(fields: Sequence[str]) -> list[int]:
    return [place for place, field in enumerate(fields) if field in _JSON_COLUMNS]
