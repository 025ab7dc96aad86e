"""Add the files that go with exported media: their credits, and what keeps them out of git."""

import csv
import io
import posixpath
from collections import defaultdict
from collections.abc import Iterable

from vidi_tools.export.bundle import Bundle
from vidi_tools.export.writing import GITIGNORE_FILE
from vidi_tools.records.cells import escape_formula, one_line
from vidi_tools.records.export_names import CREDITS_COLUMNS, CREDITS_FILE
from vidi_tools.records.licences import UNKNOWN, parse_licence
from vidi_tools.records.sources import Source


def add_credits(bundle: Bundle) -> None:
    """Add the title, author, link and licence of each exported source."""
    if not bundle.sources:
        return
    bundle.files[CREDITS_FILE] = _credits_table(bundle.sources)
    unlicensed = sum(parse_licence(source.licence).name == UNKNOWN for source in bundle.sources)
    if unlicensed:
        bundle.notes.append(
            f"No licence is known for {unlicensed:,} of the {len(bundle.sources):,} sources in "
            f"{CREDITS_FILE}. To share them without their media, give --no-media."
        )


def _credits_table(sources: Iterable[Source]) -> bytes:
    text = io.StringIO()
    # In quotes, a cell stays whole in a spreadsheet that also splits at commas and semicolons.
    table = csv.writer(text, delimiter="\t", lineterminator="\n", quoting=csv.QUOTE_ALL)
    table.writerow(CREDITS_COLUMNS)
    for source in sources:
        cells = (source.video, source.title, *source.credit)
        table.writerow(escape_formula(one_line(cell)) for cell in cells)
    return text.getvalue().encode("utf-8-sig")  # Without the mark, Excel reads a code page.


def add_gitignores(bundle: Bundle) -> None:
    """Add a .gitignore to each top folder of media, for the kinds of media that are in it.

    One at the export's own top would also keep the media out of an upload to Hugging Face.
    """
    suffixes_by_folder = defaultdict(set)
    for name, content in bundle.files.items():
        if not isinstance(content, bytes):
            suffixes_by_folder[name.partition("/")[0]].add(posixpath.splitext(name)[1])
    for folder, suffixes in suffixes_by_folder.items():
        lines = ["# Media are kept out of git.", *(f"*{suffix}" for suffix in sorted(suffixes))]
        bundle.files[f"{folder}/{GITIGNORE_FILE}"] = "\n".join([*lines, ""]).encode()
