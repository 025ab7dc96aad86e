"""Keep the rows in vidi.db equal to the CSV files that they came from.

The database records a digest of each file that it has loaded. Before every read of a table, its
files are read and their digests compared with the recorded ones. A file that is new or differs is
parsed again, and the rows of one that is gone are dropped. An edit by hand, a `git pull` or a
checkout therefore needs no further step.
"""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from vidi_tools.corpus.store import journal, layout
from vidi_tools.corpus.store.database import Condition, Index, sql_in
from vidi_tools.corpus.store.tables import parse_unless_hopeless, table_files
from vidi_tools.corpus.store.text_files import read_annotation_file
from vidi_tools.records.row import Row
from vidi_tools.records.sources import Source
from vidi_tools.records.taxonomy import Taxonomy
from vidi_tools.records.withdrawals import (
    NO_WITHDRAWALS,
    SCREENED,
    WITHDRAWALS_FOLDER,
    Withdrawal,
    Withdrawals,
)

type FileContents = dict[str, bytes]  # by file name


class _TableOnDisk(NamedTuple):
    """The files of one table at one moment, and the taxonomy that their labels are read with."""

    taxonomy: Taxonomy
    contents: FileContents
    digests: dict[str, str]  # by file name


class _HashedFile(NamedTuple):
    """The content that a file had when it was last hashed, and that hash."""

    content: bytes
    sha256: str


class TableLoader:
    """The reader that `Corpus` and `Edit` share. It loads changed files, then queries vidi.db."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._hashed_files: dict[str, _HashedFile] = {}
        # The tables that were read inside `pin_tables`. It is None outside.
        self._pinned_tables: dict[type[Row], FileContents] | None = None
        # The withdrawals as last worked out, and the digests of the files that they came from.
        self._withdrawals = NO_WITHDRAWALS
        self._withdrawal_digests: dict[str, str] = {}

    @cached_property
    def index(self) -> Index:
        """The database. It is opened on first use, because `vidi check` runs without one."""
        layout.read_taxonomy(self.root)  # This refuses a newer format before anything is touched.
        return Index(self.root / layout.DATABASE)

    def read_taxonomy(self) -> Taxonomy:
        """Return the taxonomy, after finishing any write that is under way or was interrupted."""
        if journal.is_unfinished(self.root):
            with self.index.locked():
                journal.finish(self.root)
        return layout.read_taxonomy(self.root)

    def rows[R: Row](self, model: type[R], keys: Sequence[str] | None, column: str) -> list[R]:
        """Return the current rows of a table: all, or those whose `column` is in `keys`."""
        self.load(model)
        return self.select(model, sql_in(column, keys))

    def select[R: Row](self, model: type[R], condition: Condition) -> list[R]:
        """Return the loaded rows that meet a condition, but none of a withdrawn source."""
        rows = self.index.rows(model, *condition)
        return self.withdrawals().screen(model, rows) if rows and model in SCREENED else rows

    def withdrawals(self) -> Withdrawals:
        """Return the withdrawals as they are now. A corpus with none pays one look at a folder."""
        if not (self.root / WITHDRAWALS_FOLDER).is_dir():
            return NO_WITHDRAWALS
        self.load(Withdrawal)
        self.load(Source)
        digests = self.index.digests(Withdrawal) | self.index.digests(Source)
        if digests != self._withdrawal_digests:
            self._withdrawals = self.with_withdrawals([])
            self._withdrawal_digests = digests
        return self._withdrawals

    def with_withdrawals(self, more: Sequence[Withdrawal]) -> Withdrawals:
        """Return what would be withdrawn if `more` were recorded too."""
        self.load(Withdrawal)
        self.load(Source)
        rows = [*self.index.rows(Withdrawal), *more]
        sources = []
        for column, is_telling in Withdrawals(rows).source_tests().items():
            values = filter(is_telling, self.index.distinct(Source.table, column))
            sources += self.index.rows(Source, *sql_in(column, list(values)))
        return Withdrawals(rows, sources)

    def load(self, model: type[Row]) -> FileContents:
        """Bring a table up to date in the database, and return the files that it now mirrors."""
        if self._pinned_tables is None:
            return self._load_changed_files(model)
        if model not in self._pinned_tables:
            self._pinned_tables[model] = self._load_changed_files(model)
        return self._pinned_tables[model]

    @contextmanager
    def pin_tables(self) -> Iterator[None]:
        """Load each table only once inside the block, even if its files change meanwhile.

        A write must remember the content that its changes were based on. The journal compares
        that with the disk, and so notices an edit that someone made during the write.
        """
        self._pinned_tables = {}
        try:
            yield
        finally:
            self._pinned_tables = None

    def digest(self, name: str, content: bytes, taxonomy: Taxonomy) -> str:
        """Return a string that changes whenever a file would be parsed into other rows."""
        hashed = self._hashed_files.get(name)
        # To compare the bytes is ten times quicker than to hash them again.
        if hashed is None or hashed.content != content:
            hashed = _HashedFile(content, hashlib.sha256(content).hexdigest())
            self._hashed_files[name] = hashed
        # The same text gives other labels under another taxonomy.
        return hashed.sha256 + taxonomy.digest

    def _load_changed_files(self, model: type[Row]) -> FileContents:
        """Do the work of `load`. The lock is taken only if some file has changed."""
        on_disk = self._read_files(model)
        if on_disk.digests == self.index.digests(model):
            return on_disk.contents
        with self.index.locked():
            # Read again: another process may have been halfway through a write.
            on_disk = self._read_files(model)
            loaded_digests = self.index.digests(model)
            # All stale rows go first, or a row that moved between files would repeat its key.
            for name, digest in loaded_digests.items():
                if digest != on_disk.digests.get(name):
                    self.index.remove_file(model, name)
            changed_files = {}
            for name, digest in on_disk.digests.items():
                if digest != loaded_digests.get(name):
                    parsed = parse_unless_hopeless(
                        model, on_disk.contents[name], name, on_disk.taxonomy
                    )
                    if parsed.faults:
                        raise parsed.faults[0]
                    changed_files[name] = parsed
            self.index.add_files(model, changed_files, on_disk.digests)
        return on_disk.contents

    def _read_files(self, model: type[Row]) -> _TableOnDisk:
        taxonomy = self.read_taxonomy()
        names = table_files(self.root, model)
        contents = {name: read_annotation_file(self.root / name, name) for name in names}
        digests = {name: self.digest(name, contents[name], taxonomy) for name in names}
        return _TableOnDisk(taxonomy, contents, digests)
