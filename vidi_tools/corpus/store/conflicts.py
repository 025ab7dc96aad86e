"""Recognise the markers that git leaves in a file when a merge has conflicts."""

import re

from vidi_tools.errors import InvalidError

CONFLICT_RULE = "merge-conflict"
# A line that starts with seven of <, =, > or |. A spreadsheet may have put separators after them.
CONFLICT_MARKER = re.compile(r"^(?:<{7}|={7}|>{7}|\|{7})(?=[\s,;]|$)", re.MULTILINE)


def may_have_marker(text: str) -> bool:
    """Return False if a text holds no conflict marker. This is far quicker than the pattern."""
    return any(sign * 7 in text for sign in "<=>|")


def conflict_error(name: str, line: int) -> InvalidError:
    """Return the error for a conflict marker on a line of the file `name`."""
    message = (
        "merge-conflict marker. `vidi check --fix` merges tables, once the taxonomy is sound. "
        "Of what it leaves, keep one side and delete the markers."
    )
    return InvalidError(CONFLICT_RULE, message, name, line)
