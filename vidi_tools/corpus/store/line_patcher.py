"""Replace or insert single lines of a CSV file, without parsing or formatting the rest."""

from bisect import bisect_right
from functools import cached_property

from vidi_tools.corpus.store.database import sql_in
from vidi_tools.corpus.store.loader import TableLoader
from vidi_tools.corpus.store.tables import format_rows, format_table, parse_table
from vidi_tools.records.row import Row


class UnsafePatchError(Exception):
    """A line cannot be patched safely, so its whole file must be formatted anew."""


class LinePatcher:
    """The lines of one loaded CSV file. A change that is unsafe raises `UnsafePatchError`."""

    def __init__(self, loader: TableLoader, model: type[Row], name: str) -> None:
        self._loader = loader
        self._model = model
        self._name = name
        self._heading = loader.index.heading(name)
        self.old_content = loader.load(model).get(name, b"")
        self._lines = self.old_content.split(b"\n")

    def replace(self, old: Row, new: Row) -> None:
        """Put `new` on the line of `old`."""
        self._require_on_its_line(old)
        self._lines[old.line - 1] = self._new_line(new)

    def insert(self, row: Row) -> Row:
        """Insert a row where it is sorted to, and return it as it will be read from the file.

        This must be the only change, since the rows after it are then on other lines.
        """
        if not self.old_content.startswith(self._top) or not self.old_content.endswith(b"\n"):
            raise UnsafePatchError
        new_line = self._new_line(row)
        first = self._top.count(b"\n")
        end = len(self._lines) - 1
        self._row_at(end - 1)  # People type their rows at the end, and those must be sorted in.
        index = bisect_right(
            range(end), row.sort_key, lo=first, key=lambda index: self._row_at(index).sort_key
        )
        self._lines.insert(index, new_line)
        return self._parse_line(new_line).replace(line=index + 1)

    def patched_content(self) -> bytes:
        return b"\n".join(self._lines)

    @cached_property
    def _top(self) -> bytes:
        """The file's notes and header, as vidi writes them."""
        return format_table(self._model, [], self._heading)

    def _row_at(self, index: int) -> Row:
        """Return the stored row that the line with this index holds."""
        key = self._parse_line(self._lines[index]).key
        stored = self._loader.index.rows(self._model, *sql_in("key", [key]))
        if [(row.file, row.line) for row in stored] != [(self._name, index + 1)]:
            raise UnsafePatchError  # The line is inside a cell of several lines.
        self._require_on_its_line(stored[0])
        return stored[0]

    def _parse_line(self, line: bytes) -> Row:
        taxonomy = self._loader.read_taxonomy()
        rows = parse_table(self._model, self._top + line, self._name, taxonomy).rows
        if len(rows) != 1:
            raise UnsafePatchError
        return rows[0]

    def _require_on_its_line(self, row: Row) -> None:
        # Only a line that is exactly as vidi writes it proves that the file has vidi's separator
        # and line endings.
        if self._lines[row.line - 1 : row.line] != [self._format_line(row)]:
            raise UnsafePatchError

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
