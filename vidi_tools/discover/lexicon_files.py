"""Add to a lexicon's file, and keep what people have written there, comments included."""

from typing import TYPE_CHECKING

from vidi_tools.corpus import Corpus
from vidi_tools.records.lexicon import Lexicon

if TYPE_CHECKING:
    from tomlkit import TOMLDocument

_FILE_TO_FILL_IN = """\
# To fill in a line, remove its # and replace the English words. A class without a line is
# translated by machine when that works, and is not searched for until then.

origin = "native"
"""


def add_entries(corpus: Corpus, file_name: str, lexicon: Lexicon, *, origin: str) -> None:
    """Add the entries of `lexicon` that its file lacks.

    In a file of another origin, each gets `origin` as a comment.
    """
    import tomlkit

    new_file = tomlkit.dumps({"origin": origin, "pattern": lexicon.pattern})
    with corpus.edit() as edit:
        document = tomlkit.parse(edit.read(file_name) or new_file)
        for section, entries in _sections(lexicon).items():
            table = document.setdefault(section, tomlkit.table())
            for key in entries:
                if key in table:
                    continue
                table[key] = entries[key]
                if document.get("origin") != origin:
                    table[key].comment(origin)
        edit.write(file_name, document.as_string())


def add_blanks(corpus: Corpus, file_name: str, english: Lexicon) -> None:
    """Add the entries of `english` to a lexicon's file as comments, for a person to translate."""
    import tomlkit

    with corpus.edit() as edit:
        document = tomlkit.parse(edit.read(file_name) or _FILE_TO_FILL_IN)
        _add_commented_entries(document, english)
        edit.write(file_name, document.as_string())


def _add_commented_entries(document: TOMLDocument, lexicon: Lexicon) -> None:
    import tomlkit
    from tomlkit.items import Table

    text = document.as_string()
    for section, entries in _sections(lexicon).items():
        table = document.setdefault(section, tomlkit.table())
        if not isinstance(table, Table):  # An inline table cannot hold comments.
            continue
        for key in entries:
            line = tomlkit.dumps({key: entries[key]}).strip()
            if line not in text:
                table.add(tomlkit.comment(line))


def _sections(lexicon: Lexicon) -> dict[str, dict[str, list[str]] | dict[str, str]]:
    return {"terms": lexicon.terms, "places": lexicon.places}
