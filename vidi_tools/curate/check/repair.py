"""Make the repairs that cannot be wrong, for `vidi check --fix`.

Merge conflicts are resolved and repeated rows dropped. Then each table is written again, which
normalises its spelling, order and encoding.
"""

from collections import defaultdict
from collections.abc import Container, Iterable
from enum import IntEnum
from itertools import chain
from pathlib import Path

from vidi_tools.corpus import Corpus, Edit
from vidi_tools.corpus.store import layout
from vidi_tools.corpus.store.conflicts import CONFLICT_MARKER
from vidi_tools.corpus.store.decoding import decode_unicode
from vidi_tools.corpus.store.git import git
from vidi_tools.corpus.store.tables import (
    FileHeading,
    ParsedTable,
    format_table,
    parse_table,
    table_files,
)
from vidi_tools.curate.check.merging import merge_file, merge_row
from vidi_tools.errors import InvalidError
from vidi_tools.records.row import Row
from vidi_tools.records.tables import TABLES
from vidi_tools.records.taxonomy import Taxonomy


class _MergeStage(IntEnum):
    """The numbers under which git's index keeps the versions of a file in an unfinished merge."""

    BASE = 1
    OURS = 2
    THEIRS = 3


def repair(corpus: Corpus) -> list[str]:
    """Repair every table, and return the names of the files that changed."""
    try:
        taxonomy = layout.read_taxonomy(corpus.root)
    except InvalidError:
        return []  # Without the taxonomy, no label is certain.
    with corpus.edit() as edit:
        repairer = _TableRepairer(corpus.root, edit, taxonomy)
        for model in TABLES:
            repairer.repair(model)
        return [name for name, (old, new) in edit.changes().items() if old != new]


class _TableRepairer:
    """The repairs of one edit of a corpus, made table by table."""

    def __init__(self, root: Path, edit: Edit, taxonomy: Taxonomy) -> None:
        self._root = root
        self._edit = edit
        self._taxonomy = taxonomy
        self._unmerged_files = _unmerged_files(root)

    def repair[R: Row](self, model: type[R]) -> None:
        """Merge a table's conflicts, then rewrite those of its files that have no fault left."""
        faultless: dict[str, ParsedTable[R]] = {}
        # The shortest name first, so that a repeated row stays in tr.csv and leaves "tr copy.csv".
        for name in sorted(table_files(self._root, model), key=len):
            try:
                text = self._edit.read(name) or ""
            except InvalidError:
                continue
            text = self._resolve_conflicts(model, name, text)
            parsed = parse_table(model, text.encode(), name, self._taxonomy)
            is_empty = parsed.heading == FileHeading()
            if not is_empty and not parsed.faults:
                faultless[name] = parsed
        all_rows = chain.from_iterable(parsed.rows for parsed in faultless.values())
        rows_by_file = defaultdict(list)
        for row in _drop_repeats(all_rows):
            rows_by_file[row.file].append(row)
        for name, parsed in faultless.items():
            rows = sorted(rows_by_file[name], key=lambda row: row.sort_key)
            self._edit.write(name, format_table(model, rows, parsed.heading).decode())

    def _resolve_conflicts(self, model: type[Row], name: str, text: str) -> str:
        """Merge as much as can be merged of a file's conflicts, and return its new text."""
        is_unmerged = name in self._unmerged_files
        if is_unmerged and (marked := _mark_binary_conflict(self._root, name)):
            text = marked
            self._edit.write(name, text)
        if not CONFLICT_MARKER.search(text):
            return text
        # If both branches added the file, its ancestor is empty.
        ancestor = _staged_version(self._root, name, _MergeStage.BASE) if is_unmerged else None
        merged = merge_file(model, text, ancestor=ancestor, name=name, taxonomy=self._taxonomy)
        if not merged:
            return text
        self._edit.write(name, merged)
        return merged


def _unmerged_files(root: Path) -> Container[str]:
    """Return the names of the corpus's files that git has as in conflict."""
    listing = git(root, "diff", "--name-only", "--relative", "-z", "--diff-filter=U") or b""
    return listing.decode(errors="replace").split("\0")


def _staged_version(root: Path, name: str, stage: _MergeStage) -> bytes:
    """Return one version of a file that is in conflict, or b"" if that version lacks the file."""
    return git(root, "cat-file", "blob", f":{stage.value}:./{name}") or b""


def _mark_binary_conflict(root: Path, name: str) -> str | None:
    """Return both sides of a file between conflict markers, if git took the file for binary.

    Git does so for UTF-16, and leaves our side on disk with no markers. The result is None for any
    other conflict, and if someone has edited the file since.
    """
    base = _staged_version(root, name, _MergeStage.BASE)
    ours = _staged_version(root, name, _MergeStage.OURS)
    theirs = _staged_version(root, name, _MergeStage.THEIRS)
    is_binary = b"\0" in base + ours + theirs
    if not is_binary or (root / name).read_bytes() != ours:
        return None
    our_text = decode_unicode(ours, name)
    their_text = decode_unicode(theirs, name)
    return f"<<<<<<< ours\n{our_text}\n=======\n{their_text}\n>>>>>>> theirs\n"


def _drop_repeats[R: Row](rows: Iterable[R]) -> list[R]:
    """Return the rows with each repeat of a key merged into the first, unless they disagree."""
    first_rows: dict[str, R] = {}
    disagreeing = []
    for row in rows:
        key = row.key
        if key not in first_rows:
            first_rows[key] = row
        elif merged := merge_row(first_rows[key], row):
            first_rows[key] = merged
        else:
            disagreeing.append(row)
    return [*first_rows.values(), *disagreeing]
