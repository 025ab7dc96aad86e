"""Format pieces of Markdown. A function that has nothing to show returns an empty string."""

import re
from collections.abc import Sequence


def code(text: str) -> str:
    return f"`{text}`" if text else ""


def code_block(language: str, lines: Sequence[str]) -> str:
    if not lines:
        return ""
    return "\n".join([f"```{language}", *lines, "```"])


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Return a table without the columns that are empty in every row."""
    if not rows:
        return ""
    used_columns = [column for column in range(len(header)) if any(row[column] for row in rows)]
    ruler = ["---"] * len(header)
    lines = []
    for row in [header, ruler, *rows]:
        cells = [_table_cell(row[column]) for column in used_columns]
        lines.append("| " + " | ".join(cells) + " |")
    return "\n".join(lines)


def _table_cell(text: str) -> str:
    one_line = " ".join(text.split())
    return one_line.replace("|", r"\|")


def anchor(heading: str) -> str:
    """Return the URL fragment that GitHub gives a heading, without the `#`."""
    words = re.sub(r"[^\w\- ]", "", heading.lower())
    return words.replace(" ", "-")


def link_to_heading(text: str, heading: str) -> str:
    return f"[{text}](#{anchor(heading)})"
