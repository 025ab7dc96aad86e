"""Rules for the taxonomy, the lexicons and the other files that are not tables."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from vidi_tools.corpus.query.snapshot import Snapshot
from vidi_tools.corpus.splits.settings import settings_file
from vidi_tools.corpus.store import layout
from vidi_tools.corpus.store.text_files import decode_text, line_of
from vidi_tools.curate.check.findings import Finding
from vidi_tools.curate.classes import class_name
from vidi_tools.records.cells import LANG_PATTERN
from vidi_tools.records.lexicon import Lexicon
from vidi_tools.records.taxonomy import NEGATIVE, normalise_name
from vidi_tools.sources.published import Pin

_DATA_SUFFIXES = (".csv", ".tsv", ".toml", ".xlsx", ".xls", ".ods", ".numbers")


def check_vocabulary(snapshot: Snapshot) -> Iterator[Finding]:
    """Each name means one thing, and each file is one that vidi reads."""
    snapshot.toml(Pin, layout.PIN)
    if snapshot.has_taxonomy:
        yield from _check_taxonomy(snapshot)
    known = {layout.TAXONOMY, layout.PIN, layout.SETTINGS}
    known.update(name for files in snapshot.tables.values() for name in files)
    for name in sorted(snapshot.files.keys() - known):
        path = PurePosixPath(name)
        if name == layout.lexicon_file(path.stem) and re.fullmatch(LANG_PATTERN, path.stem):
            yield from _check_lexicon(snapshot, name)
        elif name == settings_file(path.stem) or path.name.startswith((".", "~$")):
            continue
        elif path.suffix.lower() in _DATA_SUFFIXES:
            message = "vidi does not read this file. Move or rename it, or `vidi import` it."
            yield Finding(name, 1, "stray-file", message, name)


def _check_taxonomy(snapshot: Snapshot) -> Iterator[Finding]:
    taxonomy, text = snapshot.taxonomy, decode_text(snapshot.files[layout.TAXONOMY])
    meaning = {NEGATIVE: "a negative"}
    for name, incident in taxonomy.classes.items():
        faults = [
            f"{spelling!r} already means {meaning[normalise_name(spelling)]}. Keep one of them."
            for spelling in [name, *incident.aliases]
            if meaning.setdefault(normalise_name(spelling), repr(name)) != repr(name)
        ]
        if not name or class_name(name) != name:
            faults.append(f"{name!r} cannot stand in a cell. Take out ; | and spare spaces.")
        faults += [
            f"{place!r} is not in `places`. Correct it, or add it there."
            for place in incident.places
            if place not in taxonomy.places
        ]
        for fault in faults:
            yield Finding(layout.TAXONOMY, line_of(text, "classes", name), "taxonomy", fault)


def _check_lexicon(snapshot: Snapshot, name: str) -> Iterator[Finding]:
    if not (lexicon := snapshot.toml(Lexicon, name)):
        return
    taxonomy, text = snapshot.taxonomy, decode_text(snapshot.files[name])
    for section, keys, known in (
        ("terms", lexicon.terms, taxonomy.classes),
        ("places", lexicon.places, taxonomy.places),
    ):
        for key in keys if snapshot.has_taxonomy else ():
            if key not in known:
                message = f"{key!r} is not in the taxonomy. Spell it as there, or delete the line."
                yield Finding(name, line_of(text, section, key), "lexicon", message)
    for term, classes in lexicon.shared_terms().items():
        message = f"{' and '.join(classes)} share the term {term!r}. Give each its own."
        line = line_of(text, "terms", classes[-1])
        yield Finding(name, line, "shared-term", message, f"{PurePosixPath(name).stem} {term}")
