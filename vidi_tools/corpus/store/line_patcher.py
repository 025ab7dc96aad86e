"""Replace or insert single lines of a CSV file, without parsing or formatting the rest."""

from bisect import bisect_right
from functools import cached_property
from typing import NamedTuple

from vidi_tools.corpus.store.loader import TableLoader
from vidi_tools.corpus.store.tables import format_rows, format_table, parse_table
from vidi_tools.records.row import Row


class UnsafePatchError(Exception):
    """A line cannot be patched safely, so its whole file must be formatted anew."""


class InsertedLine(NamedTuple):
    """A new row as it will be read from its file, and the content of that file."""

    row: Row
    content: bytes


class LinePatcher:
    """One loaded CSV file, which takes either replaced lines or one inserted line.

    A change that is unsafe raises `UnsafePatchError`.
    """

    def __init__(self, loader: TableLoader, model: type[Row], name: str) -> None:
        self._loader = loader
        self._model = model
        self._name = name
        self._heading = loader.index.heading(name)
        self._top = format_table(model, [], self._heading)  # the notes and the header
        self.old_content = loader.load(model).get(name, b"")

    def replace(self, old: Row, new: Row) -> None:
        """Put `new` on the line of `old`."""
        # Only a line that is exactly as vidi writes it proves that the file has vidi's separator
        # and line endings.
        if self._lines[old.line - 1 : old.line] != [self._format_line(old)]:
            raise UnsafePatchError
        self._lines[old.line - 1] = self._new_line(new)

    def patched_content(self) -> bytes:
        """Return the file's content with the lines that `replace` has changed."""
        return b"\n".join(self._lines)

    def insert(self, row: Row) -> InsertedLine:
        """Return the file with a new row at its place in the sorted order, found by bisection."""
        content = self.old_content
        if not content.startswith(self._top) or not content.endswith(b"\n"):
            raise UnsafePatchError
        new_line = self._new_line(row)
        self._row_at(len(content) - 1)  # People type rows at the end, and those must be sorted in.
        offset = bisect_right(
            range(len(content)),
            row.sort_key,
            lo=len(self._top),
            key=lambda offset: self._row_at(offset).sort_key,
        )
        number = content.count(b"\n", 0, offset) + 1
        if offset < len(content) and self._stored_line(self._row_at(offset)) != number:
            raise UnsafePatchError  # The place is inside a cell of several lines.
        view = memoryview(content)  # Its slices are not copies.
        new_content = b"".join([view[:offset], new_line, b"\n", view[offset:]])
        return InsertedLine(self._parse_line(new_line).replace(line=number), new_content)

    @cached_property
    def _lines(self) -> list[bytes]:
        return self.old_content.split(b"\n")

    def _row_at(self, offset: int) -> Row:
        """Return the row on the line that holds this byte. The line must be as vidi writes it."""
        start = self.old_content.rfind(b"\n", 0, offset) + 1
        line = self.old_content[start : self.old_content.index(b"\n", offset)]
        row = self._parse_line(line)
        if self._format_line(row) != line:
            raise UnsafePatchError
        return row

    def _stored_line(self, row: Row) -> int | None:
        """Return the line of this file on which the database has a row's key."""
        stored = self._loader.rows(self._model, [row.key], "key")
        return next((other.line for other in stored if other.file == self._name), None)

    def _parse_line(self, line: bytes) -> Row:
        taxonomy = self._loader.read_taxonomy()
        rows = parse_table(self._model, self._top + line, self._name, taxonomy).rows
        if len(rows) != 1:
            raise UnsafePatchError
        return rows[0]

    def _new_line(self, row: Row) -> bytes:
        """Return the line for a row that is to be written."""
        absent_columns = {*row.columns(), *row.extra}.difference(self._heading.columns)
        if any(map(row.cell, absent_columns)):
            raise UnsafePatchError  # The file needs another column.
        line = self._format_line(row)
        if b"\n" in line:
            raise UnsafePatchError  # The line numbers of all later rows would change.
        if not line.isascii() and not self._is_utf8:
            raise UnsafePatchError  # The file would mix two encodings.
        return line

    def _format_line(self, row: Row) -> bytes:
        return format_rows([row], self._heading.columns).encode().removesuffix(b"\n")

    @cached_property
    def _is_utf8(self) -> bool:
        try:
            self.old_content.decode()
        except UnicodeDecodeError:
            return False
        return True
