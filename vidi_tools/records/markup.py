"""Put users' text safely into Markdown and into the workflow commands of GitHub Actions."""

import re
from collections.abc import Iterable, Sequence

from vidi_tools.records.cells import one_line

_MARKDOWN_SYNTAX = r"[\\`*_\[\]<>|&~@#$!]"
# The characters that must be percent-encoded in each part of a workflow command.
_RESERVED_IN_MESSAGE = "[%\r\n]"
_RESERVED_IN_PROPERTY = "[%\r\n:,]"


def escape_markdown(text: str) -> str:
    """Return `text` escaped for Markdown, so that it makes no link, tag, mention or table cell."""
    return re.sub(_MARKDOWN_SYNTAX, lambda match: f"&#{ord(match.group())};", one_line(text))


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Return a Markdown table. The cells are not escaped, so they may hold links."""
    rule = ["---"] * len(header)
    return "".join(_markdown_row(row) for row in [header, rule, *rows])


def _markdown_row(cells: Sequence[object]) -> str:
    return "| " + " | ".join(map(str, cells)) + " |\n"


def workflow_command(name: str, message: str, **properties: object) -> str:
    """Return a line that GitHub Actions shows as an annotation: `::error file=a.csv::message`."""
    settings = [
        f"{key}={_percent_encode(str(value), _RESERVED_IN_PROPERTY)}"
        for key, value in properties.items()
    ]
    return f"::{name} {','.join(settings)}::{_percent_encode(message, _RESERVED_IN_MESSAGE)}"


def _percent_encode(text: str, reserved: str) -> str:
    """Return `text` with each character that matches the pattern `reserved` written as %XX."""
    return re.sub(reserved, lambda match: f"%{ord(match.group()):02X}", text)
