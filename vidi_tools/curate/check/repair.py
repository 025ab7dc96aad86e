"""`check --fix`: merges, exact repeats, spelling, order and formatting."""

from collections import defaultdict
from collections.abc import Mapping

from vidi_tools.corpus import Corpus, Edit, layout
from vidi_tools.corpus.git import git
from vidi_tools.corpus.tables import Heading, Parsed, R, format_table, parse_table, table_files
from vidi_tools.corpus.text import CONFLICT_MARKER
from vidi_tools.curate.check.merging import combine, merge_file
from vidi_tools.errors import InvalidError
from vidi_tools.records.rows import TABLES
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


def _repair_table(corpus: Corpus, edit: Edit, model: type[R], taxonomy: Taxonomy) -> None:
    sound: dict[str, Parsed[R]] = {}
    for name in table_files(corpus.root, model):
        try:
            text = edit.read(name) or ""
        except InvalidError:
            continue
        if CONFLICT_MARKER.search(text):
            ancestor = _ancestor(corpus, name)
            if merged := merge_file(model, text, ancestor, name, taxonomy):
                edit.write(name, text := merged)
        parsed = parse_table(model, text.encode(), name, taxonomy)
        if parsed.heading != Heading() and not parsed.faults:
            sound[name] = parsed
    rows = _without_repeats(sound)
    for name, parsed in sound.items():
        ordered = sorted(rows[name], key=lambda row: row.order)
        edit.write(name, format_table(model, ordered, parsed.heading).decode())


def _ancestor(corpus: Corpus, name: str) -> bytes | None:
    """The file before the branches parted: empty if both added it, None if git does not know."""
    if git(corpus.root, "cat-file", "-e", f":2:./{name}") is None:
        return None
    return git(corpus.root, "cat-file", "blob", f":1:./{name}") or b""


def _without_repeats(files: Mapping[str, Parsed[R]]) -> dict[str, list[R]]:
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
