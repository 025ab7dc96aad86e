"""`check --fix`: merges, exact repeats, spelling, order and formatting."""

from collections import defaultdict
from collections.abc import Mapping

from vidi_tools.corpus import Corpus, Edit
from vidi_tools.corpus.store import layout
from vidi_tools.corpus.store.git import git
from vidi_tools.corpus.store.tables import (
    FileHeading,
    ParsedTable,
    format_table,
    parse_table,
    table_files,
)
from vidi_tools.corpus.store.text_files import CONFLICT_MARKER, decode_text
from vidi_tools.curate.check.merging import combine, merge_file
from vidi_tools.errors import InvalidError
from vidi_tools.records.row import Row
from vidi_tools.records.tables import TABLES
from vidi_tools.records.taxonomy import Taxonomy


def repair(corpus: Corpus) -> list[str]:
    """Rewrite each table that can be read whole, and return the files that changed."""
    try:
        taxonomy = layout.read_taxonomy(corpus.root)
    except InvalidError:
        return []  # Without it no label is certain.
    with corpus.edit() as edit:
        for model in TABLES:
            _repair_table(corpus, edit, model, taxonomy)
        return [name for name, (old, new) in edit.changes().items() if old != new]


def _repair_table[R: Row](corpus: Corpus, edit: Edit, model: type[R], taxonomy: Taxonomy) -> None:
    sound: dict[str, ParsedTable[R]] = {}
    listed = git(corpus.root, "diff", "--name-only", "--relative", "-z", "--diff-filter=U") or b""
    unmerged = listed.decode(errors="replace").split("\0")
    # The shortest name first, so that a repeated row stays in tr.csv and leaves "tr copy.csv".
    for name in sorted(table_files(corpus.root, model), key=len):
        try:
            text = edit.read(name) or ""
        except InvalidError:
            continue
        if name in unmerged and (marked := _mark_binary_conflict(corpus, name)):
            edit.write(name, text := marked)
        if CONFLICT_MARKER.search(text):
            # If both branches added the file, its ancestor is empty.
            ancestor = _stage(corpus, 1, name) if name in unmerged else None
            if merged := merge_file(model, text, ancestor, name, taxonomy):
                edit.write(name, text := merged)
        parsed = parse_table(model, text.encode(), name, taxonomy)
        if parsed.heading != FileHeading() and not parsed.faults:
            sound[name] = parsed
    rows = _without_repeats(sound)
    for name, parsed in sound.items():
        ordered = sorted(rows[name], key=lambda row: row.order)
        edit.write(name, format_table(model, ordered, parsed.heading).decode())


def _stage(corpus: Corpus, number: int, name: str) -> bytes:
    """A file in a merge under way: 1 is the ancestor, 2 ours and 3 theirs."""
    return git(corpus.root, "cat-file", "blob", f":{number}:./{name}") or b""


def _mark_binary_conflict(corpus: Corpus, name: str) -> str | None:
    """Git takes UTF-16 for binary, and leaves our side as it was, with no markers."""
    base, ours, theirs = (_stage(corpus, number, name) for number in (1, 2, 3))
    if b"\0" not in base + ours + theirs or (corpus.root / name).read_bytes() != ours:
        return None
    return f"<<<<<<< ours\n{decode_text(ours)}\n=======\n{decode_text(theirs)}\n>>>>>>> theirs\n"


def _without_repeats[R: Row](files: Mapping[str, ParsedTable[R]]) -> dict[str, list[R]]:
    """The rows of each file. Of two with one key that do not disagree, the first stays."""
    first: dict[str, R] = {}
    disputed = []
    for row in (row for parsed in files.values() for row in parsed.rows):
        if row.key not in first:
            first[row.key] = row
        elif joined := combine(first[row.key], row, None, is_new=False):
            first[row.key] = joined
        else:
            disputed.append(row)
    by_file = defaultdict(list)
    for row in [*first.values(), *disputed]:
        by_file[row.file].append(row)
    return by_file
