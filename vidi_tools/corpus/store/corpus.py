"""A corpus: read its rows through the index, and change its text files."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from vidi_tools.corpus.store import git, journal, layout
from vidi_tools.corpus.store.database import Index, sql_in
from vidi_tools.corpus.store.tables import (
    format_rows,
    format_table,
    parse_table,
    repeated_row_error,
    table_files,
)
from vidi_tools.corpus.store.text_files import decode_text, read_annotation_file
from vidi_tools.records.clips import Clip
from vidi_tools.records.row import Row
from vidi_tools.records.sources import Source
from vidi_tools.records.taxonomy import Taxonomy


class Corpus:
    """A corpus folder. Every read sees the text files as they are now. Use it from one thread."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._hashed: dict[str, tuple[bytes, str]] = {}
        # While a write lasts, each table stays as it was first read. The journal then sees an edit.
        self._pinned: dict[type[Row], dict[str, bytes]] | None = None

    @classmethod
    def open(cls, folder: Path | str = ".") -> Self:
        """The corpus at or above `folder`."""
        git.refuse_planted(root := layout.find_root(Path(folder)))
        return cls(root)

    @cached_property
    def index(self) -> Index:
        """The database, opened on first use: `check` runs without one."""
        layout.read_taxonomy(self.root)  # a newer format is refused before anything is touched
        return Index(self.root / "vidi.db")

    @property
    def taxonomy(self) -> Taxonomy:
        """The classes."""
        if journal.is_unfinished(self.root):
            with self.index.locked():
                journal.finish(self.root)
        return layout.read_taxonomy(self.root)

    def rows[R: Row](
        self, model: type[R], keys: Sequence[str] | None = None, column: str = "key"
    ) -> list[R]:
        """A table's rows, or those with some keys. A broken file's error names its line."""
        self.update_index(model)
        return self.index.rows(model, *sql_in(keys, column))

    def update_index(self, *models: type[Row]) -> None:
        """Load what has changed of some tables, as is due before a query of `index`."""
        for model in models:
            self._load(model)

    def clips(self) -> list[Clip]:
        """Every clip, whatever its status."""
        return self.rows(Clip)

    def sources(self, videos: Sequence[str] | None = None) -> dict[str, Source]:
        """What is known of each source, or of some, by video."""
        return {source.video: source for source in self.rows(Source, videos)}

    @contextmanager
    def edit(self) -> Iterator[Edit]:
        """Change the corpus under its lock. The block's changes land together, or not at all."""
        with self.index.locked():
            journal.finish(self.root)
            edit, self._pinned = Edit(self), {}
            try:
                yield edit
                journal.replace_files(self.root, edit.changes())
            finally:
                self._pinned = None
            edit.index_updates()

    def _load(self, model: type[Row]) -> dict[str, bytes]:
        """The files that one table's index stands for."""
        if self._pinned is None:
            return self._refresh(model)
        if model not in self._pinned:
            self._pinned[model] = self._refresh(model)
        return self._pinned[model]

    def _refresh(self, model: type[Row]) -> dict[str, bytes]:
        taxonomy, files, digests = self._snapshot(model)
        if digests == self.index.digests(model):
            return files
        with self.index.locked():
            # Another process may have been halfway through a write.
            taxonomy, files, digests = self._snapshot(model)
            known = self.index.digests(model)
            for name in known:
                if known[name] != digests.get(name):
                    self.index.forget(model, name)
            for name in files:
                if known.get(name) != digests[name]:
                    parsed = parse_table(model, files[name], name, taxonomy)
                    if parsed.faults:
                        raise parsed.faults[0]
                    if twins := self.index.store(
                        model, name, digests[name], parsed.heading, parsed.rows
                    ):
                        raise repeated_row_error(*twins)
        return files

    def _snapshot(self, model: type[Row]) -> tuple[Taxonomy, dict[str, bytes], dict[str, str]]:
        taxonomy = self.taxonomy
        files = {
            name: read_annotation_file(self.root / name, name)
            for name in table_files(self.root, model)
        }
        return taxonomy, files, {name: self._digest(taxonomy, name, files[name]) for name in files}

    def _digest(self, taxonomy: Taxonomy, name: str, data: bytes) -> str:
        # To compare bytes is ten times quicker than to hash them again.
        if name not in self._hashed or self._hashed[name][0] != data:
            self._hashed[name] = data, hashlib.sha256(data).hexdigest()
        # The same text gives other labels under another taxonomy.
        return self._hashed[name][1] + taxonomy.digest


class Edit:
    """The changes of one `Corpus.edit()` block."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._read: dict[str, bytes | None] = {}
        self._written: dict[str, bytes | None] = {}
        self._updates: list[tuple[Row, Row]] = []
        self._tables: dict[type[Row], tuple[dict[str, Any], dict[str, Any]]] = {}

    def table[R: Row](self, model: type[R]) -> dict[str, R]:
        """The rows of a table by key. Set, replace or delete entries to change it."""
        if model not in self._tables:
            self._read = {**self._corpus._load(model), **self._read}
            rows = {row.key: row for row in self._corpus.index.rows(model)}
            updates = {new.key: new for _, new in self._updates if type(new) is model}
            self._tables[model] = (rows, rows | updates)
        return self._tables[model][1]

    def where[R: Row](self, model: type[R], column: str, values: Sequence[str]) -> list[R]:
        """The stored rows with one of some values in a column, without loading the others."""
        return self._corpus.rows(model, values, column)

    def put(self, row: Row) -> None:
        """Add a row, or replace the one with its key."""
        self.table(type(row))[row.key] = row

    def update[R: Row](self, old: R, new: R) -> None:
        """Like `put` for a row that was read in this block, without loading the others."""
        if type(new) in self._tables:
            self.put(new)
        else:
            self._updates.append((old, new))

    def index_updates(self) -> None:
        """Once the lines are written, tell the index, which then need not load their files."""
        rows = [new for _, new in self._updates if type(new) not in self._tables]
        taxonomy = self._corpus.taxonomy if rows else Taxonomy()
        digests = {
            name: self._corpus._digest(taxonomy, name, self._written[name] or b"")
            for name in {row.file for row in rows}
        }
        for row in rows:
            self._corpus.index.update(row, digests[row.file])

    def _replace_lines(self, model: type[Row]) -> bool:
        """Whether each updated row stood on its line just as vidi writes it, and was replaced."""
        files, lines = self._corpus._load(model), dict[str, list[bytes]]()
        for old, new in (each for each in self._updates if type(each[1]) is model):
            columns = self._corpus.index.heading(old.file).columns
            if old.file not in lines:
                lines[old.file] = files.get(old.file, b"").split(b"\n")
            before, after = (format_rows([row], columns).encode()[:-1] for row in (old, new))
            fits = not any(new.cell(column) for column in model.columns() if column not in columns)
            is_utf8 = (
                after.isascii()
                or (data := files[old.file]) == data.decode(errors="ignore").encode()
            )
            if (
                lines[old.file][old.line - 1 : old.line] != [before]
                or b"\n" in after
                or not (fits and is_utf8)
            ):
                return False
            lines[old.file][old.line - 1] = after
        self._read |= {name: files[name] for name in lines}
        self._written |= {name: b"\n".join(each) for name, each in lines.items()}
        return True

    def read(self, name: str) -> str | None:
        """The text of any file of the corpus, with this block's changes."""
        if name not in self._read:
            path = self._corpus.root / name
            self._read[name] = read_annotation_file(path, name) if path.exists() else None
        data = self._written.get(name, self._read[name])
        return None if data is None else decode_text(data)

    def write(self, name: str, text: str | None) -> None:
        """Replace any file of the corpus. None deletes it."""
        self.read(name)
        self._written[name] = None if text is None else text.encode()

    def changes(self) -> dict[str, journal.Change]:
        """Each file that the block changed, as it was read and as it is to be."""
        for model in {type(new) for _, new in self._updates} - self._tables.keys():
            if not self._replace_lines(model):
                self.table(model)
        written: dict[str, bytes | None] = {}
        for model, (before, after) in self._tables.items():
            old, new = _by_file(before), _by_file(after)
            for name in sorted(old.keys() | new.keys()):
                rows = new[name]
                if rows == old[name]:
                    continue
                # Rows keep their lines unless some are new, so a changed label is a one-line diff.
                if any(row.key not in before or before[row.key].home != name for row in rows):
                    rows.sort(key=lambda row: row.order)
                written[name] = format_table(model, rows, self._corpus.index.heading(name))
        written |= self._written
        return {name: (self._read.get(name), data) for name, data in written.items()}


def _by_file(rows: dict[str, Row]) -> dict[str, list[Row]]:
    files = defaultdict(list)
    for row in rows.values():
        files[row.home].append(row)
    return files
