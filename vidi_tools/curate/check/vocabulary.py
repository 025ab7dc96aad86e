"""Rules for the taxonomy, and for the lexicons that hold each language's search terms."""

import re
from collections.abc import Container, Iterable, Iterator
from pathlib import PurePosixPath

from vidi_tools.corpus.query.snapshot import Snapshot
from vidi_tools.corpus.store import layout
from vidi_tools.corpus.store.decoding import decode_text
from vidi_tools.corpus.store.toml_keys import line_of
from vidi_tools.curate.check.findings import Finding
from vidi_tools.curate.classes import clean_class_name
from vidi_tools.records.cells import LANG_PATTERN
from vidi_tools.records.lexicon import Lexicon
from vidi_tools.records.taxonomy import NEGATIVE, Taxonomy, normalise_name


def check_vocabulary(snapshot: Snapshot) -> Iterator[Finding]:
    """Yield the findings about the taxonomy and about every lexicon."""
    if snapshot.has_taxonomy:
        text = decode_text(snapshot.files[layout.TAXONOMY])
        for class_name, message in _taxonomy_problems(snapshot.taxonomy):
            line = line_of(text, "classes", class_name)
            yield Finding(layout.TAXONOMY, line, "taxonomy", message)
    for file in sorted(snapshot.files):
        if is_lexicon_file(file):
            yield from _check_lexicon(snapshot, file)


def is_lexicon_file(name: str) -> bool:
    """Return whether a file of the corpus is annotations/queries/LANG.toml."""
    lang = PurePosixPath(name).stem
    return name == layout.lexicon_file(lang) and bool(re.fullmatch(LANG_PATTERN, lang))


def _taxonomy_problems(taxonomy: Taxonomy) -> Iterator[tuple[str, str]]:
    """Yield a class and a message for each ambiguous name, unusable name and unknown place."""
    meanings = {NEGATIVE: "a negative"}  # what each normalised name means, as a message says it
    for name, incident in taxonomy.classes.items():
        for spelling in [name, *incident.aliases]:
            first_meaning = meanings.setdefault(normalise_name(spelling), repr(name))
            if first_meaning != repr(name):
                yield name, f"{spelling!r} already means {first_meaning}. Keep one of them."
        if not name or clean_class_name(name) != name:
            yield name, f"{name!r} cannot stand in a cell. Take out ; | and spare spaces."
        for place in incident.places:
            if place not in taxonomy.places:
                yield name, f"{place!r} is not in `places`. Correct it, or add it there."


def _check_lexicon(snapshot: Snapshot, file: str) -> Iterator[Finding]:
    """Yield findings for classes and places that the taxonomy lacks, and for shared terms."""
    lexicon = snapshot.toml(Lexicon, file)
    if not lexicon:
        return  # The snapshot has noted why it cannot be read.
    text = decode_text(snapshot.files[file])

    def unknown_keys(table: str, keys: Iterable[str], known: Container[str]) -> Iterator[Finding]:
        for key in keys:
            if key not in known:
                message = f"{key!r} is not in the taxonomy. Spell it as there, or delete the line."
                yield Finding(file, line_of(text, table, key), "lexicon", message)

    if snapshot.has_taxonomy:
        yield from unknown_keys("terms", lexicon.terms, known=snapshot.taxonomy.classes)
        yield from unknown_keys("places", lexicon.places, known=snapshot.taxonomy.places)
    lang = PurePosixPath(file).stem
    for term, classes in lexicon.shared_terms().items():
        message = f"{' and '.join(classes)} share the term {term!r}. Give each its own."
        line = line_of(text, "terms", classes[-1])
        yield Finding(file, line, "shared-term", message, subject=f"{lang} {term}")
