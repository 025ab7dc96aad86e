"""Collect the changes of one `Corpus.edit()` block, and work out the files' new contents.

There are three ways to make a change:

- `table` and `put` load a whole table. Each file in which a row changed is formatted anew.
- `update` changes one row without loading the others. Only that row's line is patched, in the file
  and in the database, which keeps a single change quick in a table of a million rows. Where a line
  cannot be patched safely, the whole table is loaded after all.
- `read` and `write` work on the text of a file, such as taxonomy.toml.

Nothing here writes to a text file: `Corpus.edit` hands `changes()` to the journal.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from vidi_tools.corpus.store.decoding import decode_text
from vidi_tools.corpus.store.journal import FileChange
from vidi_tools.corpus.store.loader import TableLoader
from vidi_tools.corpus.store.tables import format_rows, format_table
from vidi_tools.corpus.store.text_files import read_annotation_file
from vidi_tools.records.row import Row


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

    def table[R: Row](self, model: type[R]) -> dict[str, R]:
        """Return all rows of a table by key. Set or delete entries to change the table."""
        if model not in self._loaded_tables:
            for name, content in self._loader.load(model).items():
                self._old_contents.setdefault(name, content)
            original = {row.key: row for row in self._loader.index.rows(model)}
            earlier_updates = self._row_updates.pop(model, [])
            edited = original | {update.new.key: update.new for update in earlier_updates}
            self._loaded_tables[model] = _LoadedTable(original, edited)
        return self._loaded_tables[model].edited

    def where[R: Row](self, model: type[R], column: str, values: Sequence[str]) -> list[R]:
        """Return the stored rows whose `column` is in `values`, without this block's changes."""
        return self._loader.rows(model, values, column)

    def put(self, row: Row) -> None:
        """Add a row, or replace the one that has its key. This loads the whole table."""
        self.table(type(row))[row.key] = row

    def update[R: Row](self, old: R, new: R) -> None:
        """Replace a row that was read in this block, without loading the rest of its table."""
        model = type(new)
        if model in self._loaded_tables:
            self.put(new)
        else:
            self._row_updates.setdefault(model, []).append(_RowUpdate(old, new))

    def read(self, name: str) -> str | None:
        """Return a file's text, as `write` last left it, or None if there is no such file."""
        if name not in self._old_contents:
            path = self._loader.root / name
            self._old_contents[name] = read_annotation_file(path, name) if path.exists() else None
        content = self._new_contents.get(name, self._old_contents[name])
        return None if content is None else decode_text(content)

    def write(self, name: str, text: str | None) -> None:
        """Replace a file's whole text, or delete the file if `text` is None."""
        self.read(name)  # The journal needs the old content.
        self._new_contents[name] = None if text is None else text.encode()

    def changes(self) -> dict[str, FileChange]:
        """Return the old and the new content of each file that the block wrote, by file name."""
        for model in list(self._row_updates):
            if not self._patch_lines(model):
                self.table(model)  # The updates move into the loaded table.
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
        if not self._row_updates:
            return
        taxonomy = self._loader.read_taxonomy()
        for model, updates in self._row_updates.items():
            rows = [update.new for update in updates]
            digests = {
                name: self._loader.digest(name, self._new_contents[name] or b"", taxonomy)
                for name in {row.file for row in rows}
            }
            self._loader.index.replace_rows(model, rows, digests)

    def _patch_lines(self, model: type[Row]) -> bool:
        """Apply a table's row updates line by line. Return False, with none applied, on failure."""
        contents = self._loader.load(model)
        patchers: dict[str, _LinePatcher] = {}
        for old, new in self._row_updates[model]:
            if old.file not in patchers:
                columns = self._loader.index.heading(old.file).columns
                patchers[old.file] = _LinePatcher(contents.get(old.file, b""), columns)
            if not patchers[old.file].replace(old, new):
                return False
        for name, patcher in patchers.items():
            self._old_contents[name] = contents[name]
            self._new_contents[name] = patcher.patched_content()
        return True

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
                rows.sort(key=lambda row: row.sort_key)
            contents[name] = format_table(model, rows, self._loader.index.heading(name))
        return contents


class _LinePatcher:
    """The lines of one CSV file, in which single rows are replaced without parsing the rest."""

    def __init__(self, content: bytes, columns: Sequence[str]) -> None:
        self._content = content
        self._columns = columns
        self._lines = content.split(b"\n")

    def replace(self, old: Row, new: Row) -> bool:
        """Put `new` on the line of `old`. Return False, and change nothing, if that is unsafe."""
        # Only a line that is exactly as vidi writes it proves that the file has vidi's separator
        # and line endings.
        if self._lines[old.line - 1 : old.line] != [self._format_line(old)]:
            return False
        if any(new.cell(column) for column in new.columns() if column not in self._columns):
            return False  # The file needs another column.
        new_line = self._format_line(new)
        if b"\n" in new_line:
            return False  # The line numbers of all later rows would change.
        if not new_line.isascii() and not self._is_utf8:
            return False  # The file would mix two encodings.
        self._lines[old.line - 1] = new_line
        return True

    def patched_content(self) -> bytes:
        return b"\n".join(self._lines)

    def _format_line(self, row: Row) -> bytes:
        return format_rows([row], self._columns).encode().removesuffix(b"\n")

    @cached_property
    def _is_utf8(self) -> bool:
        try:
            self._content.decode()
        except UnicodeDecodeError:
            return False
        return True


def _group_by_file(rows: Iterable[Row]) -> defaultdict[str, list[Row]]:
    rows_by_file = defaultdict(list)
    for row in rows:
        rows_by_file[row.target_file].append(row)
    return rows_by_file
