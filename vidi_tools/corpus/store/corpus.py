"""The `Corpus` class, through which all other code reads and changes the annotations."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from vidi_tools.corpus.store import journal, layout
from vidi_tools.corpus.store.clone_safety import refuse_unsafe_clone
from vidi_tools.corpus.store.database import Condition, Index
from vidi_tools.corpus.store.edit import Edit
from vidi_tools.corpus.store.loader import TableLoader
from vidi_tools.records.clips import Clip
from vidi_tools.records.row import Row
from vidi_tools.records.sources import Source
from vidi_tools.records.taxonomy import Taxonomy
from vidi_tools.records.withdrawals import Withdrawals


class Corpus:
    """An open corpus folder. Every read sees its text files as they are now.

    Several processes may open one folder at once, but an instance must stay in one thread.
    """

    def __init__(self, root: Path) -> None:
        self.root = root
        self._loader = TableLoader(root)

    @classmethod
    def open(cls, folder: Path | str = ".") -> Self:
        """Return the corpus in `folder`, or in the nearest folder above it that has one."""
        root = layout.find_root(Path(folder))
        refuse_unsafe_clone(root)
        return cls(root)

    @property
    def index(self) -> Index:
        """The database vidi.db. Call `update_index` before querying its rows directly."""
        return self._loader.index

    @property
    def taxonomy(self) -> Taxonomy:
        """The classes of the corpus, as taxonomy.toml has them now."""
        return self._loader.read_taxonomy()

    @property
    def withdrawals(self) -> Withdrawals:
        """The sources and channels that are withdrawn. No read returns a row of one of them."""
        return self._loader.withdrawals()

    def select[R: Row](self, model: type[R], condition: Condition) -> list[R]:
        """Return the rows of a table that meet an SQL condition. Call `update_index` first."""
        return self._loader.select(model, condition)

    def rows[R: Row](
        self, model: type[R], keys: Sequence[str] | None = None, column: str = "key"
    ) -> list[R]:
        """Return the rows of a table in file order: all, or those whose `column` is in `keys`.

        If one of the table's files is broken, the `InvalidError` names the file and the line.
        """
        return self._loader.rows(model, keys, column)

    def update_index(self, *models: type[Row]) -> None:
        """Load into the database each file of these tables that has changed."""
        for model in models:
            self._loader.load(model)

    def clips(self) -> list[Clip]:
        """Return every clip, whatever its status."""
        return self.rows(Clip)

    def sources(self, videos: Sequence[str] | None = None) -> dict[str, Source]:
        """Return the rows of sources.csv by video: all, or those of `videos`."""
        return {source.video: source for source in self.rows(Source, videos)}

    @contextmanager
    def edit(self, *, dry_run: bool = False) -> Iterator[Edit]:
        """Lock the corpus, and yield an `Edit` that collects changes to it.

        When the block ends, the changes are written: all of them or none. Nothing is written if
        the block raises an error, or if someone has edited one of the files since it was read.
        With `dry_run` the changes are dropped.
        """
        with self.index.locked():
            journal.finish(self.root)
            edit = Edit(self._loader)
            with self._loader.pin_tables():
                yield edit
                if dry_run:
                    return
                journal.replace_files(self.root, edit.changes())
            edit.index_patched_rows()
