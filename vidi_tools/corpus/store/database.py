"""vidi.db, the SQLite database of a corpus. It serves three purposes.

It is an index of the CSV files, so that a query need not parse them. Each row type has a table,
with a column for each field and one for the row's key. The table `files` has the digest and the
heading of each loaded file; `loader` compares the digests to find what must be loaded again. The
table `ties` has the names through which sources may share a group (see `records.ties`), and
`insertions` the lines that were added to a file since it was loaded (see `line_numbers`).

It holds local state, such as the size of each download, in tables of keys and values that are not
in git. An upgrade keeps these, whereas it empties the index (see `migrations`).

It is the lock on the corpus. SQLite allows one write transaction at a time, across processes, so
whoever holds that transaction may change the text files too.
"""

import json
import sqlite3
import sys
import weakref
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import cache, lru_cache
from itertools import batched, chain, starmap
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple, cast

from vidi_tools.corpus.store.line_numbers import Insertion, LineNumbers
from vidi_tools.corpus.store.tables import FileHeading, ParsedTable, repeated_row_error
from vidi_tools.records.arguments import one_or_many
from vidi_tools.records.clips import Clip
from vidi_tools.records.row import Columns, Row
from vidi_tools.records.tables import TABLES
from vidi_tools.records.ties import ties_of, with_ties

_LOCK_TIMEOUT_SECONDS = 600
# With more keys than this, to read a whole table is quicker than to look each key up.
_MAX_KEYS_TO_LOOK_UP = 100_000
# The fields that hold a tuple of names. They are stored as JSON, and so is `extra`.
_TUPLE_FIELDS = frozenset(["labels", "first_labels", "filled"])
_NO_EXTRA = "{}"
_tuple_to_json = lru_cache(maxsize=4096)(json.dumps)
_RECORDS_PER_BATCH = 500  # SQLite takes up to 32,766 values in one statement.
# This is also how much SQLite sorts in memory when it builds an index.
_PAGE_CACHE_KIB = 64 * 1024
# The columns, besides the keys, by which rows are looked up.
_INDEXED_COLUMNS = {
    "clips": ["video"],
    "placements": ["unit"],
    "frozen": ["id"],
    "pairs": ["a", "b"],
}

# Raise this when a migration is added, or when the same text is parsed into other rows.
_SCHEMA_REVISION = 7
# A database with another version is upgraded. The version covers the columns of all tables, so a
# new column needs no new revision. The shift fits it into SQLite's signed 32-bit `user_version`.
_SCHEMA = repr((_SCHEMA_REVISION, [model.columns() for model in TABLES]))
_SCHEMA_VERSION = zlib.crc32(_SCHEMA.encode()) >> 1

# Takes a JSON list of sources and ties, and returns the names that are one step away: the ties of
# the sources, the sources of the ties, and the source at the other end of each duplicate pair.
_NEIGHBOURS_QUERY = """
    WITH given AS (SELECT value FROM json_each(?))
    SELECT tie FROM ties WHERE video IN given
    UNION SELECT video FROM ties WHERE tie IN given
    UNION SELECT other.video FROM clips own
        JOIN pairs ON pairs.a = own.key JOIN clips other ON other.key = pairs.b
        WHERE own.video IN given
    UNION SELECT other.video FROM clips own
        JOIN pairs ON pairs.b = own.key JOIN clips other ON other.key = pairs.a
        WHERE own.video IN given
"""


class Condition(NamedTuple):
    """An SQL expression for a WHERE clause, and the values of its `?` placeholders."""

    sql: str
    parameters: Sequence[str] = ()


EVERY_ROW = Condition("1")


def sql_in(column: str, values: Sequence[str] | None) -> Condition:
    """Return the condition that `column` has one of `values`. None matches every row."""
    if values is None:
        return EVERY_ROW
    # The values go in as one JSON list, because SQLite limits the number of placeholders.
    as_json = json.dumps(list(one_or_many(values)))
    return Condition(f"{column} IN (SELECT value FROM json_each(?))", [as_json])


def sql_and(conditions: Sequence[Condition]) -> Condition:
    """Return the condition that all of `conditions` hold."""
    sql = " AND ".join(f"({condition.sql})" for condition in conditions)
    parameters = [value for condition in conditions for value in condition.parameters]
    return Condition(sql, parameters)


def index_definitions(table: str) -> dict[str, str]:
    """Return the statement that creates each SQL index of a table of rows, by the index's name."""
    definitions = {}
    for column in ["key", *_INDEXED_COLUMNS.get(table, ())]:
        name = f"idx_{table}_{column}"
        kind = "UNIQUE INDEX" if column == "key" else "INDEX"
        definitions[name] = f"CREATE {kind} {name} ON {table} ({column})"
    return definitions


def keys_or_all(keys: Sequence[str]) -> Sequence[str] | None:
    """Return `keys` for a look-up, or None (all rows) if there are so many that it is quicker."""
    return keys if len(keys) <= _MAX_KEYS_TO_LOOK_UP else None


class Index:
    """A connection to vidi.db. The database is created, upgraded or replaced as need be."""

    def __init__(self, path: Path) -> None:
        try:
            self._connect(path)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname not in ("SQLITE_NOTADB", "SQLITE_CORRUPT"):
                raise
            # A damaged database is replaced: it holds nothing that a run cannot find again.
            self._connection.close()
            path.unlink()
            self._connect(path)

    def _connect(self, path: Path) -> None:
        """Open the database, and upgrade it if it is new or has another schema version."""
        self._connection = sqlite3.connect(path, timeout=_LOCK_TIMEOUT_SECONDS)
        weakref.finalize(self, _close, self._connection)
        self._connection.execute(f"PRAGMA cache_size = -{_PAGE_CACHE_KIB}")
        if self._has_current_schema():
            return
        with self.locked():
            if self._has_current_schema():  # Another process upgraded it while this one waited.
                return
            # Imported late, since sqlite-utils loads numpy and pandas wherever they are installed.
            from vidi_tools.corpus.store.migrations import upgrade

            upgrade(self._connection)
            self._connection.execute(f"PRAGMA user_version = {_SCHEMA_VERSION}")

    def _has_current_schema(self) -> bool:
        (version,) = self._connection.execute("PRAGMA user_version").fetchone()
        return bool(version == _SCHEMA_VERSION)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the corpus's lock for a block, which is one transaction. Blocks may be nested.

        SQLite frees the lock when its process is killed, so there is never a stale one.
        """
        if self._connection.in_transaction:
            yield
            return
        self._connection.execute("BEGIN IMMEDIATE")
        try:
            yield
        except BaseException:
            self._connection.rollback()
            raise
        self._connection.commit()

    # The index of the CSV files

    def digests(self, model: type[Row]) -> dict[str, str]:
        """Return the digest that each file of a table had when it was loaded, by file name."""
        query = "SELECT name, digest FROM files WHERE kind = ?"
        return dict(self._connection.execute(query, [model.table]))

    def heading(self, name: str) -> FileHeading:
        """Return the columns and notes of a loaded file, or an empty heading for any other."""
        query = "SELECT header FROM files WHERE name = ?"
        record = self._connection.execute(query, [name]).fetchone()
        if record is None:
            return FileHeading()
        (heading_json,) = record
        return FileHeading(**json.loads(heading_json))

    def rows[R: Row](
        self, model: type[R], where: str = EVERY_ROW.sql, values: Sequence[Any] = ()
    ) -> list[R]:
        """Return the rows of a table that meet an SQL condition, sorted by file and line."""
        # A million rows have few distinct label sets and file names, so the JSON of each is
        # parsed once, and the rows of a file share one string for its name.
        parse_tuple = cache(lambda text: tuple(json.loads(text)))
        parsers: dict[str, Callable[[str], Any]] = {
            **dict.fromkeys(_TUPLE_FIELDS, parse_tuple),
            "extra": lambda text: {} if text == _NO_EXTRA else json.loads(text),
            "file": sys.intern,
        }
        line_numbers = self._line_numbers(model)
        rows = []
        cursor = self._connection.execute(f"SELECT * FROM {model.table} WHERE {where}", values)
        while records := cursor.fetchmany(_RECORDS_PER_BATCH):
            # This drops the last column, key.
            columns: Columns = dict(
                zip(model.field_names(), zip(*records, strict=True), strict=False)
            )
            for field in parsers.keys() & columns.keys():
                columns[field] = list(map(parsers[field], columns[field]))
            if line_numbers:
                places = zip(columns["file"], columns["line"], strict=True)
                columns["line"] = list(starmap(line_numbers.current, places))
            rows += model.from_columns(columns)
        return sorted(rows, key=attrgetter("file", "line"))

    def _line_numbers(self, model: type[Row]) -> LineNumbers | None:
        """Return how to correct a table's stored line numbers, or None if they are all right."""
        query = "SELECT file, stand_in, line FROM insertions WHERE kind = ?"
        insertions = list(starmap(Insertion, self._connection.execute(query, [model.table])))
        return LineNumbers(insertions) if insertions else None

    def tied_to(self, names: Iterable[str]) -> set[str]:
        """Return `names`, and every source and tie that a chain of ties or pairs leads to.

        The result holds all the sources in the groups of `names`, and perhaps a few more.
        """
        reached: set[str] = set()
        frontier = set(names)
        while frontier:
            reached |= frontier
            records = self._connection.execute(_NEIGHBOURS_QUERY, [json.dumps(list(frontier))])
            frontier = {name for (name,) in records} - reached
        return reached

    def add_files[R: Row](
        self, model: type[R], files: Mapping[str, ParsedTable[R]], digests: Mapping[str, str]
    ) -> None:
        """Store some files' rows, headings and digests. A row whose key is taken is an error."""
        rows = list(chain.from_iterable(parsed.rows for parsed in files.values()))
        (stored_count,) = self._connection.execute(f"SELECT count(*) FROM {model.table}").fetchone()
        self._refuse_repeats(model, rows, stored_count)
        with self._indexes_rebuilt(model) if len(rows) > stored_count else nullcontext():
            for batch in batched(rows, _RECORDS_PER_BATCH, strict=False):
                self._insert_rows(model, batch)
        for name, parsed in files.items():
            record = [name, model.table, digests[name], json.dumps(vars(parsed.heading))]
            self._connection.execute("INSERT INTO files VALUES (?, ?, ?, ?)", record)

    def _refuse_repeats(self, model: type[Row], rows: Sequence[Row], stored_count: int) -> None:
        """Raise an error for the first of `rows` whose key a stored or an earlier row has."""
        keys = [row.key for row in rows]
        stored = self.rows(model, *sql_in("key", keys)) if stored_count else []
        if not stored and len(set(keys)) == len(keys):
            return
        first_rows = {row.key: row for row in stored}
        repeat = next(row for row in rows if first_rows.setdefault(row.key, row) is not row)
        raise repeated_row_error(repeat, first_rows[repeat.key])

    @contextmanager
    def _indexes_rebuilt(self, model: type[Row]) -> Iterator[None]:
        """Drop a table's SQL indexes for a block, which must be inside a transaction.

        To build an index from sorted keys is several times quicker than to insert hashes into it.
        """
        definitions = index_definitions(model.table)
        for name in definitions:
            self._connection.execute(f"DROP INDEX IF EXISTS {name}")
        yield  # After an error, the rollback restores them.
        for definition in definitions.values():
            self._connection.execute(definition)

    def remove_file(self, model: type[Row], name: str) -> None:
        """Delete a file's rows, heading and digest."""
        self._connection.execute(f"DELETE FROM {model.table} WHERE file = ?", [name])
        self._connection.execute("DELETE FROM files WHERE name = ?", [name])
        self._connection.execute("DELETE FROM insertions WHERE file = ?", [name])

    def set_digest(self, name: str, digest: str) -> None:
        """Record the digest that a loaded file has after some of its lines were patched."""
        self._connection.execute("UPDATE files SET digest = ? WHERE name = ?", [digest, name])

    def replace_rows(self, model: type[Row], rows: Sequence[Row]) -> None:
        """Replace the rows that have the keys of `rows`. Each stays on its line."""
        columns = _to_columns(model, rows)
        del columns["line"]
        keys = columns.pop("key")
        assignments = ", ".join(f'"{name}" = ?' for name in columns)
        self._connection.executemany(
            f"UPDATE {model.table} SET {assignments} WHERE key = ?",
            zip(*columns.values(), keys, strict=True),
        )
        self._add_ties(model, rows)

    def insert_row(self, row: Row) -> None:
        """Store a row that was inserted into its file, which moved all later rows down a line."""
        place = [row.file, row.line]
        execute = self._connection.execute
        execute("UPDATE insertions SET line = line + 1 WHERE file = ? AND line >= ?", place)
        (stand_in,) = execute("SELECT coalesce(min(stand_in), 0) - 1 FROM insertions").fetchone()
        execute("INSERT INTO insertions VALUES (?, ?, ?, ?)", [row.table, stand_in, *place])
        self._insert_rows(type(row), [row.replace(line=stand_in)])

    def _insert_rows(self, model: type[Row], rows: Sequence[Row]) -> None:
        """Insert up to a batch of rows, whose keys must be free."""
        columns = _to_columns(model, rows)
        # One statement for many rows takes half the time of `executemany`.
        one_record = f"({', '.join('?' * len(columns))})"
        records = ", ".join([one_record] * len(rows))
        values = list(chain.from_iterable(zip(*columns.values(), strict=True)))
        self._connection.execute(f"INSERT INTO {model.table} VALUES {records}", values)
        self._add_ties(model, rows)

    def _add_ties(self, model: type[Row], rows: Sequence[Row]) -> None:
        if model is not Clip:
            return
        clips = cast(Sequence[Clip], rows)
        # Ties are never removed: one too many costs only a look at a few more clips.
        ties = {(clip.video, tie) for clip in with_ties(clips) for tie in ties_of(clip)}
        self._connection.executemany("INSERT OR IGNORE INTO ties VALUES (?, ?)", ties)

    def distinct(self, table: str, column: str | None = None) -> list[str]:
        """Return the different values in a column of any table, by default in its first."""
        column = column or self._column_names(table)[0]
        rows = self._connection.execute(f'SELECT DISTINCT "{column}" FROM {table}')
        return [value for (value,) in rows]

    def erase_deleted(self) -> None:
        """Drop the ties of sources that have no clip, and leave no deleted byte in the file."""
        with self.locked():
            self._connection.execute(
                "DELETE FROM ties WHERE video NOT IN (SELECT video FROM clips)"
            )
        self._connection.execute("VACUUM")

    # Local state

    def state_tables(self) -> list[str]:
        """Return the names of the tables of local state."""
        query = (
            "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB '*_migrations'"
        )
        of_index = {"files", "insertions", "ties", *(model.table for model in TABLES)}
        return [name for (name,) in self._connection.execute(query) if name not in of_index]

    def state(self, table: str, keys: Sequence[str] | None = None) -> dict[str, Any]:
        """Return a table of local state as a dictionary: all its entries, or those of `keys`."""
        key_column, _ = self._column_names(table)
        condition = sql_in(key_column, keys)
        query = f"SELECT * FROM {table} WHERE {condition.sql}"
        return dict(self._connection.execute(query, condition.parameters).fetchall())

    def set_state(self, table: str, values: dict[str, Any]) -> None:
        """Store entries in a table of local state. A value of None deletes its entry."""
        if not values:
            return
        _, value_column = self._column_names(table)
        with self.locked():
            self._connection.executemany(f"REPLACE INTO {table} VALUES (?, ?)", values.items())
            self._connection.execute(f"DELETE FROM {table} WHERE {value_column} IS NULL")

    def _column_names(self, table: str) -> list[str]:
        """Return the names of a table's columns, which differ between tables and releases."""
        cursor = self._connection.execute(f"SELECT * FROM {table} LIMIT 0")
        return [name for name, *_ in cursor.description]


def _to_columns(model: type[Row], rows: Sequence[Row]) -> dict[str, Iterable[Any]]:
    """Return the values that SQLite stores for some rows, by column: the fields, and the key."""
    columns: dict[str, Iterable[Any]] = {
        name: map(attrgetter(name), rows) for name in (*model.field_names(), "key")
    }
    for field in columns.keys() & _TUPLE_FIELDS:
        columns[field] = map(_tuple_to_json, columns[field])
    columns["extra"] = [json.dumps(row.extra) if row.extra else _NO_EXTRA for row in rows]
    return columns


def _close(connection: sqlite3.Connection) -> None:
    with suppress(sqlite3.ProgrammingError):  # Only the thread that opened it may close it.
        connection.close()
