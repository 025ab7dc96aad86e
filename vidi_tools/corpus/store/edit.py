"""Collect the changes of one `Corpus.edit()` block, and work out the files' new contents.

There are four ways to make a change:

- `table` and `put` load a whole table. Each file in which a row changed is formatted anew.
- `update` changes one row without loading the others. Only that row's line is patched, in the file
  and in the database, which keeps a single change quick in a table of a million rows. Where a line
  cannot be patched safely, the whole table is loaded after all.
- `insert` adds one row in the same way. A small file, or one that cannot be patched, is formatted
  anew. A second change to the table loads all of it.
- `read` and `write` work on the text of a file, such as taxonomy.toml.

No change can add a clip of a withdrawn source, or its title or channel. Only `table` shows the rows
of one that a merge has brought back, so that they stay until their files have been deleted.

Nothing here writes to a text file: `Corpus.edit` hands `changes()` to the journal.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from operator import attrgetter
from typing import Any, NamedTuple, cast

from vidi_tools.corpus.store.database import sql_in
from vidi_tools.corpus.store.decoding import decode_unicode
from vidi_tools.corpus.store.journal import FileChange
from vidi_tools.corpus.store.line_patcher import LinePatcher, UnsafePatchError
from vidi_tools.corpus.store.loader import TableLoader
from vidi_tools.corpus.store.tables import format_table
from vidi_tools.corpus.store.text_files import read_annotation_file
from vidi_tools.records.clips import Clip
from vidi_tools.records.row import Row
from vidi_tools.records.sources import Source
from vidi_tools.records.withdrawals import WITHDRAWN, Withdrawal, Withdrawals

# A smaller file is quick to format anew, which also tidies whatever someone has typed into it.
_MIN_BYTES_TO_INSERT_INTO = 2**18


class _RowUpdate(NamedTuple):
    """A row as it was read, and the row that replaces it."""

    old: Row
    new: Row


class _LoadedTable[R: Row](NamedTuple):
    """All the rows of a table by key, as they were read and as the caller has changed them."""

    original: dict[str, R]
    edited: dict[str, R]


class Edit:
    """The pending changes of one `Corpus.edit()` block."""

    def __init__(self, loader: TableLoader) -> None:
        self._loader = loader
        # By file name, the content as first read and the content to write. None means no file.
        self._old_contents: dict[str, bytes | None] = {}
        self._new_contents: dict[str, bytes | None] = {}
        self._loaded_tables: dict[type[Row], _LoadedTable[Any]] = {}
        # The updates to tables that are not loaded, whose lines are to be patched.
        self._row_updates: dict[type[Row], list[_RowUpdate]] = {}
        # The new row of each table that has no other change, and those that were patched in.
        self._insertions: dict[type[Row], Row] = {}
        self._inserted_lines: dict[type[Row], Row] = {}

    def withdrawals(self, more: Sequence[Withdrawal] = ()) -> Withdrawals:
        """Return what is withdrawn, or would be if `more` were recorded too."""
        return self._loader.with_withdrawals(more) if more else self._loader.withdrawals()

    def table[R: Row](self, model: type[R]) -> dict[str, R]:
        """Return all rows of a table by key. Set or delete entries to change the table."""
        if model not in self._loaded_tables:
            for name, content in self._loader.load(model).items():
                self._old_contents.setdefault(name, content)
            original = {row.key: row for row in self._loader.index.rows(model)}
            earlier_updates = self._row_updates.pop(model, [])
            edited = original | {update.new.key: update.new for update in earlier_updates}
            if inserted := self._insertions.pop(model, None):
                edited[inserted.key] = cast(R, inserted)
            self._loaded_tables[model] = _LoadedTable(original, edited)
        return self._loaded_tables[model].edited

    def where[R: Row](self, model: type[R], column: str, values: Sequence[str]) -> list[R]:
        """Return the stored rows whose `column` is in `values`, without this block's changes."""
        return self._loader.rows(model, values, column)

    def get[R: Row](self, model: type[R], key: str) -> R | None:
        """Return the row with this key, if any. A table that has no changes is not loaded."""
        if self._is_untouched(model):
            return next(iter(self.where(model, "key", [key])), None)
        return self.table(model).get(key)

    def insert(self, row: Row) -> None:
        """Add a row whose key no other has. A table that has no other change is not loaded."""
        if self._is_untouched(type(row)):
            self._insertions[type(row)] = row
        else:
            self.put(row)

    def put(self, row: Row) -> None:
        """Add a row, or replace the one that has its key. This loads the whole table."""
        self.table(type(row))[row.key] = row

    def update[R: Row](self, old: R, new: R) -> None:
        """Replace a row that was read in this block, without loading the rest of its table."""
        model = type(new)
        if model in self._loaded_tables or model in self._insertions:
            self.put(new)
        else:
            self._row_updates.setdefault(model, []).append(_RowUpdate(old, new))

    def read(self, name: str) -> str | None:
        """Return a file's text, as `write` last left it, or None if there is no such file."""
        if name not in self._old_contents:
            path = self._loader.root / name
            self._old_contents[name] = read_annotation_file(path, name) if path.exists() else None
        content = self._new_contents.get(name, self._old_contents[name])
        return None if content is None else decode_unicode(content, name)

    def write(self, name: str, text: str | None) -> None:
        """Replace a file's whole text, or delete the file if `text` is None."""
        self.read(name)  # The journal needs the old content.
        self._new_contents[name] = None if text is None else text.encode()

    def changes(self) -> dict[str, FileChange]:
        """Return the old and the new content of each file that the block wrote, by file name."""
        self._keep_out_withdrawn()
        for model in list(self._row_updates):
            try:
                self._patch_lines(model)
            except UnsafePatchError:
                self.table(model)  # The updates move into the loaded table.
        for row in self._insertions.values():
            self._insert_line(row)
        new_contents: dict[str, bytes | None] = {}
        for model, table in self._loaded_tables.items():
            new_contents |= self._format_changed_files(model, table)
        new_contents |= self._new_contents
        return {
            name: FileChange(old=self._old_contents.get(name), new=content)
            for name, content in new_contents.items()
        }

    def index_patched_rows(self) -> None:
        """Store the patched rows in the database, so that it need not load their files again.

        `Corpus.edit` calls this once the files have been written.
        """
        index = self._loader.index
        patched_files = set()
        for model, updates in self._row_updates.items():
            index.replace_rows(model, [update.new for update in updates])
            patched_files |= {update.new.file for update in updates}
        for row in self._inserted_lines.values():
            index.insert_row(row)
            patched_files.add(row.file)
        for name in patched_files:
            taxonomy = self._loader.read_taxonomy()
            content = self._new_contents[name] or b""
            index.set_digest(name, self._loader.digest(name, content, taxonomy))

    def _keep_out_withdrawn(self) -> None:
        """Refuse a new clip of a withdrawn source, and store no metadata of one."""
        clips = self._loaded_tables.get(Clip)
        sources = self._loaded_tables.get(Source)
        inserted = cast(Clip | None, self._insertions.get(Clip))
        if not (clips or sources or inserted):
            return
        withdrawals = self.withdrawals()
        if not withdrawals:
            return
        if inserted:
            withdrawals.refuse(inserted.video)
        if clips:
            for key in clips.edited.keys() - clips.original.keys():
                withdrawals.refuse(clips.edited[key].video)
        if sources:
            for video, row in list(sources.edited.items()):
                if row is sources.original.get(video):
                    continue
                if withdrawals.covers(video) and video not in sources.original:
                    del sources.edited[video]
                elif withdrawals.condemns(row):
                    sources.edited[video] = Source(video=video, gone=WITHDRAWN, file=row.file)

    def _is_untouched(self, model: type[Row]) -> bool:
        return model not in {*self._loaded_tables, *self._row_updates, *self._insertions}

    def _patch_lines(self, model: type[Row]) -> None:
        """Apply a table's row updates line by line: all, or none and raise `UnsafePatchError`."""
        patchers: dict[str, LinePatcher] = {}
        for old, new in self._row_updates[model]:
            if old.file not in patchers:
                patchers[old.file] = LinePatcher(self._loader, model, old.file)
            patchers[old.file].replace(old, new)
        for name, patcher in patchers.items():
            self._old_contents[name] = patcher.old_content
            self._new_contents[name] = patcher.patched_content()

    def _insert_line(self, row: Row) -> None:
        """Work out the content of a new row's file, without reading the table's other files."""
        model = type(row)
        name = row.target_file
        old_content = self._old_contents[name] = self._loader.load(model).get(name)
        if len(old_content or b"") >= _MIN_BYTES_TO_INSERT_INTO:
            with suppress(UnsafePatchError):
                inserted = LinePatcher(self._loader, model, name).insert(row)
                self._inserted_lines[model] = inserted.row
                self._new_contents[name] = inserted.content
                return
        rows = _sorted([*self._loader.index.rows(model, *sql_in("file", [name])), row])
        self._new_contents[name] = format_table(model, rows, self._loader.index.heading(name))

    def _format_changed_files(self, model: type[Row], table: _LoadedTable[Row]) -> dict[str, bytes]:
        """Return the new content of each file in which a row was added, changed or removed."""
        original = table.original
        old_rows = _group_by_file(original.values())
        new_rows = _group_by_file(table.edited.values())
        contents = {}
        for name in sorted(old_rows.keys() | new_rows.keys()):
            rows = new_rows[name]
            if rows == old_rows[name]:
                continue
            # Rows keep their lines unless some are new, so a changed label is a one-line diff.
            has_new_rows = any(
                row.key not in original or original[row.key].target_file != name for row in rows
            )
            if has_new_rows:
                rows = _sorted(rows)
            contents[name] = format_table(model, rows, self._loader.index.heading(name))
        return contents


def _sorted(rows: Iterable[Row]) -> list[Row]:
    return sorted(rows, key=attrgetter("sort_key"))


def _group_by_file(rows: Iterable[Row]) -> defaultdict[str, list[Row]]:
    rows_by_file = defaultdict(list)
    for row in rows:
        rows_by_file[row.target_file].append(row)
    return rows_by_file
