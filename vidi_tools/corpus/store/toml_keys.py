"""Find where a key is written in a TOML file, which `tomllib` does not tell.

This is a search by lines, not a parser: it sees the first two keys at the start of each line.
"""

import re
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

_KEY = r"""(?:"[^"]*"|'[^']*'|[\w-]+)"""
# Matches `key =`, `outer.inner =`, `[key]` and `[outer.inner]`.
_KEYS_AT_LINE_START = re.compile(
    rf"[ \t]*(?:\[ *)?(?P<outer>{_KEY}) *(?:\. *(?P<inner>{_KEY}) *)?[=.\]]"
)


class KeyPosition(NamedTuple):
    """Where a key is written in a TOML file: `text[start:end]` is the key, with any quotes."""

    start: int
    end: int
    line: int  # from 1


def find_key(text: str, *keys: str) -> KeyPosition | None:
    """Return the position of a nested key, given its path, such as "classes", "fog".

    Each key is looked for after the one before it, and is skipped if it is not there. The result
    is the position of the last key that was found, or None if none was.
    """
    positions = _positions_by_key(text)
    found = None
    for key in keys:
        for position in positions.get(key, ()):
            if found is None or position.start > found.start:
                found = position
                break
    return found


def line_of(text: str, *keys: str) -> int:
    """Return the number of the line on which `find_key` finds a nested key, or else 1."""
    position = find_key(text, *keys)
    return position.line if position else 1


@lru_cache(maxsize=1)  # `vidi check` may ask for each of thousands of classes in one file.
def _positions_by_key(text: str) -> dict[str, list[KeyPosition]]:
    """Return all the positions of each key in a TOML file, in the order of the text."""
    positions = defaultdict(list)
    line_start = 0
    for number, line in enumerate(text.split("\n"), start=1):
        match = _KEYS_AT_LINE_START.match(line)
        for group in ("outer", "inner"):
            if match and match[group]:
                key = match[group].strip("\"'")
                start, end = match.span(group)
                positions[key].append(KeyPosition(line_start + start, line_start + end, number))
        line_start += len(line) + 1
    return positions
