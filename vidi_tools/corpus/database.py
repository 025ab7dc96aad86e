"""vidi.db: the rows of the text files, indexed, and what only this machine knows."""

import json
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from vidi_tools.corpus.tables import Heading, R
from vidi_tools.records.row import Row
from vidi_tools.records.rows import TABLES

_WAIT_FOR_LOCK = 600  # seconds
_JSON_COLUMNS = ("labels", "first_labels", "extra")
# Raise the first number when a migration is added, or when the same text gives other rows.
_VERSION = zlib.crc32(repr((3, [model.columns() for model in TABLES])).encode()) >> 1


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
        if self._is_current():
            return
        with self.locked():
            if not self._is_current():
                # Only here, since sqlite-utils loads numpy and pandas wherever they are installed.
                from vidi_tools.corpus.migrations import upgrade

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

    def heading(self, name: str) -> Heading:
        """The columns and notes of a file."""
        found = self.db.execute("SELECT header FROM files WHERE name = ?", [name]).fetchone()
        return Heading(**json.loads(found[0])) if found else Heading()

    def forget(self, model: type[Row], name: str) -> None:
        """Drop the rows of one file."""
        self.db.execute(f"DELETE FROM {model.table} WHERE file = ?", [name])
        self.db.execute("DELETE FROM files WHERE name = ?", [name])

    def store(
        self, model: type[Row], name: str, digest: str, heading: Heading, rows: Sequence[Row]
    ) -> tuple[Row, Row] | None:
        """Add the rows of one file. If a key is taken, return that row and the one that has it."""
        fields = list(model.model_fields)
        insert = f"INSERT INTO {model.table} VALUES ({', '.join('?' * (len(fields) + 1))})"
        for row in rows:
            values = [_to_sql(getattr(row, field)) for field in fields]
            try:
                self.db.execute(insert, [*values, row.key])
            except sqlite3.IntegrityError:
                return row, self.rows(model, "key = ?", [row.key])[0]
        self.db.execute(
            "INSERT INTO files VALUES (?, ?, ?, ?)",
            [name, model.table, digest, json.dumps(vars(heading))],
        )
        return None

    def rows(self, model: type[R], where: str = "1", values: Sequence[Any] = ()) -> list[R]:
        """Rows in the order of their files."""
        fields = list(model.model_fields)
        packed = [field for field in fields if field in _JSON_COLUMNS]
        query = f"SELECT * FROM {model.table} WHERE {where} ORDER BY file, line"
        rows = []
        for stored in self.db.execute(query, values).fetchall():
            row = dict(zip(fields, stored, strict=False))
            for field in packed:
                row[field] = {} if row[field] == "{}" else json.loads(row[field])
            rows.append(model.model_validate(row))
        return rows

    def update(self, row: Row, digest: str) -> None:
        """Replace one row, in a file that then has `digest`."""
        values = [_to_sql(getattr(row, field)) for field in type(row).model_fields]
        self.db.execute(
            f"REPLACE INTO {row.table} VALUES ({'?, ' * len(values)}?)", [*values, row.key]
        )
        self.db.execute("UPDATE files SET digest = ? WHERE name = ?", [digest, row.file])

    def state(self, table: str, keys: Sequence[str] | None = None) -> dict[str, Any]:
        """A two-column table of local state, or some entries of it."""
        where, values = among(keys)
        return dict(self.db.execute(f"SELECT * FROM {table} WHERE {where}", values).fetchall())

    def set_state(self, table: str, values: dict[str, Any]) -> None:
        """Store local state. None removes an entry."""
        if not values:
            return
        value = self.db.execute(f"SELECT * FROM {table} LIMIT 0").description[1][0]
        with self.locked():
            self.db.executemany(f"REPLACE INTO {table} VALUES (?, ?)", values.items())
            self.db.execute(f"DELETE FROM {table} WHERE {value} IS NULL")


def among(keys: Sequence[str] | None, column: str = "key") -> tuple[str, list[str]]:
    """The condition, and its values, that picks some keys or all."""
    return (
        ("1", [])
        if keys is None
        else (f"{column} IN (SELECT value FROM json_each(?))", [json.dumps(list(keys))])
    )


def _to_sql(value: object) -> object:
    if isinstance(value, dict) and not value:
        return "{}"
    return json.dumps(value) if isinstance(value, tuple | dict) else value
