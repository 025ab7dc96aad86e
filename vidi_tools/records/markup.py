"""Users' text inside Markdown and GitHub's workflow commands."""

import re
from collections.abc import Iterable, Sequence

from vidi_tools.records.cells import one_line


def markdown(text: str) -> str:
    """Text that stays text: no link, tag, mention or table cell."""
    return re.sub(r"[\\`*_\[\]<>|&~@#$!]", lambda sign: f"&#{ord(sign[0])};", one_line(text))


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A table of cells that are Markdown already."""
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def workflow_command(name: str, message: str, **properties: object) -> str:
    """A line that GitHub Actions turns into an annotation."""

    def escape(text: object, signs: str) -> str:
        return re.sub(f"[{signs}]", lambda sign: f"%{ord(sign[0]):02X}", str(text))

    in_message, in_property = "%\r\n", "%\r\n:,"
    listed = ",".join(f"{key}={escape(value, in_property)}" for key, value in properties.items())
    return f"::{name} {listed}::{escape(message, in_message)}"
