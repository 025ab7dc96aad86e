"""Change the taxonomy, keeping the comments and order of its file."""

import json
import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from vidi_tools.corpus import Corpus, Edit
from vidi_tools.corpus.splits.frozen import frozen_checksum
from vidi_tools.corpus.splits.parts import rows_of_split
from vidi_tools.corpus.splits.settings import settings_file
from vidi_tools.corpus.store import layout
from vidi_tools.corpus.store.text_files import find_key, read_toml
from vidi_tools.errors import UsageError
from vidi_tools.records.cells import one_line
from vidi_tools.records.clips import Clip, Span
from vidi_tools.records.lexicon import Lexicon
from vidi_tools.records.splits import FrozenClip, split_name
from vidi_tools.records.taxonomy import Taxonomy, normalise_name

MAX_CLASSES = 10_000


def class_name(typed: str) -> str:
    """A name that survives in a cell, where `;` and `|` divide labels. "" if nothing is left."""
    name = one_line(re.sub("[;|]", " ", typed))
    return name if normalise_name(name) else ""


def add_classes(
    edit: Edit, taxonomy: Taxonomy, labels: Iterable[str]
) -> tuple[Taxonomy, list[str]]:
    """Make a class of each unknown label, as it is first spelt."""
    import tomlkit

    new: dict[str, str] = {}
    for label in labels:
        if not taxonomy.find(label):
            new.setdefault(normalise_name(label), label)
    if not new:
        return taxonomy, []
    if len(taxonomy.classes) + len(new) > MAX_CLASSES:
        raise UsageError(
            f"these files have {len(new):,} new labels, and the limit is {MAX_CLASSES:,} classes. "
            "Check that the label column holds classes rather than captions."
        )
    names = sorted(new.values())
    tables = "".join(f"\n[classes.{tomlkit.string(name).as_string()}]\n" for name in names)
    text = (edit.read(layout.TAXONOMY) or "").rstrip("\n") + "\n" + tables
    edit.write(layout.TAXONOMY, text)
    return layout.parse_taxonomy(text.encode()), names


def rename_class(corpus: Corpus, old: str, new: str) -> int:
    """Give a class a new name everywhere, and return the number of its clips.

    The old name stays as an alias, so that other branches and imports still find the class.
    """
    with corpus.edit() as edit:
        taxonomy = corpus.taxonomy
        old, new = _class(taxonomy, old), class_name(new)
        if not new or taxonomy.find(new) not in (None, old):
            raise UsageError(f"{new!r} is empty or taken. `vidi label merge` joins two classes.")
        clips = _relabel(edit, old, new)
        for name in _lexicons(corpus):
            _rename_key(edit, name, "terms", old, new)
        _rename_key(edit, layout.TAXONOMY, "classes", old, new)
        with _document(edit, layout.TAXONOMY) as document:
            names = [*taxonomy.classes[old].aliases, old]
            if aliases := [
                alias for alias in names if normalise_name(alias) != normalise_name(new)
            ]:
                document["classes"][new]["aliases"] = aliases
    return clips


def merge_classes(corpus: Corpus, old: str, into: str) -> int:
    """Give one class's clips, names, places and search terms to another. Returns their number."""
    with corpus.edit() as edit:
        taxonomy = corpus.taxonomy
        old, into = _class(taxonomy, old), _class(taxonomy, into)
        if old == into:
            raise UsageError(f"both names mean {old!r}. Give two classes.")
        clips = _relabel(edit, old, into)
        for name in _lexicons(corpus):
            with _document(edit, name) as document:
                terms = document.get("terms", {})
                _extend(terms, into, terms.pop(old, []))
        with _document(edit, layout.TAXONOMY) as document:
            del document["classes"][old]
            _extend(document["classes"][into], "aliases", [old, *taxonomy.classes[old].aliases])
            _extend(document["classes"][into], "looks", taxonomy.classes[old].looks)
            _extend(document["classes"][into], "places", taxonomy.classes[old].places)
    return clips


def _class(taxonomy: Taxonomy, typed: str) -> str:
    if (name := taxonomy.resolve(typed)) not in taxonomy.classes:
        raise UsageError(f"{name} is not a class. `vidi label set` makes clips negatives.")
    return name


def _relabel(edit: Edit, old: str, new: str) -> int:
    rows: list[Span] = [*edit.table(Clip).values(), *edit.table(FrozenClip).values()]
    rows = [row for row in rows if old in row.labels]
    before = list(edit.table(FrozenClip).values())
    for row in rows:
        edit.put(row.replace(labels=tuple(sorted({*row.labels} - {old} | {new}))))
    for name in set(map(split_name, before)):
        after = edit.table(FrozenClip).values()
        was, now = (frozen_checksum(rows_of_split(name, each)) for each in (before, after))
        if was != now and (text := edit.read(settings_file(name))):
            edit.write(settings_file(name), text.replace(was, now))
    return sum(isinstance(row, Clip) for row in rows)


def _lexicons(corpus: Corpus) -> list[str]:
    """The lexicons' files. A broken one stops the change, before anything is written."""
    names = layout.lexicon_files(corpus.root)
    return [name for name in names if read_toml(Lexicon, corpus.root, name)]


@contextmanager
def _document(edit: Edit, name: str) -> Iterator[Any]:
    import tomlkit

    document = tomlkit.parse(text := edit.read(name) or "")
    yield document
    if document.as_string() != text:
        edit.write(name, document.as_string())


def _extend(table: Any, key: str, values: Iterable[str]) -> None:
    if new := [value for value in values if value not in table.get(key, [])]:
        table.setdefault(key, []).extend(new)


def _rename_key(edit: Edit, name: str, section: str, old: str, new: str) -> None:
    """In the text, since tomlkit would move a renamed key to the end of its table."""
    text = edit.read(name) or ""
    if old in tomllib.loads(text).get(section, {}):
        if found := find_key(text, section, old):
            text = text[: found.start] + json.dumps(new, ensure_ascii=False) + text[found.end :]
        if not found or new not in tomllib.loads(text).get(section, {}):
            raise UsageError(f"{name}: put {old!r} on a line of its own, and run this again.")
        edit.write(name, text)
