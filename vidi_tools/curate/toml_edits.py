"""Edit the TOML files of a corpus, keeping their comments and their order."""

import json
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from vidi_tools.corpus import Edit
from vidi_tools.corpus.store.toml_keys import find_key
from vidi_tools.errors import UsageError


@contextmanager
def editing_toml(edit: Edit, file: str) -> Iterator[Any]:
    """Yield a file as a tomlkit document, and write it back if the block changed it."""
    import tomlkit

    old_text = edit.read(file) or ""
    document = tomlkit.parse(old_text)
    yield document
    new_text = document.as_string()
    if new_text != old_text:
        edit.write(file, new_text)


def extend_array(table: Any, key: str, values: Iterable[str]) -> None:
    """Append to the array `table[key]` the values that it lacks, creating it if it needs to."""
    missing = [value for value in values if value not in table.get(key, [])]
    if missing:
        table.setdefault(key, []).extend(missing)


def rename_key(edit: Edit, file: str, *, table: str, old: str, new: str) -> None:
    """Rename a key of a top-level table, if the file has that key.

    This edits the text, because tomlkit would move a renamed key to the end of its table.
    """
    text = edit.read(file) or ""
    if not _has_key(text, table, old):
        return
    place = find_key(text, table, old)
    if place:
        quoted = json.dumps(new, ensure_ascii=False)
        text = text[: place.start] + quoted + text[place.end :]
    if not place or not _has_key(text, table, new):
        raise UsageError(f"{file}: put {old!r} on a line of its own, and run this again.")
    edit.write(file, text)


def _has_key(text: str, table: str, key: str) -> bool:
    return key in tomllib.loads(text).get(table, {})
