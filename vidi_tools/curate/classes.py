"""Change the taxonomy, keeping the comments and order of its file."""

import re
from collections.abc import Iterable

from vidi_tools.corpus import Edit, layout
from vidi_tools.errors import UsageError
from vidi_tools.records.cells import one_line
from vidi_tools.records.taxonomy import Taxonomy, fold

MAX_CLASSES = 10_000


def class_name(typed: str) -> str:
    """A name that survives in a cell, where `;` and `|` divide labels. "" if nothing is left."""
    name = one_line(re.sub("[;|]", " ", typed))
    return name if fold(name) else ""


def add_classes(
    edit: Edit, taxonomy: Taxonomy, labels: Iterable[str]
) -> tuple[Taxonomy, list[str]]:
    """Make a class of each unknown label, as it is first spelt."""
    import tomlkit

    new: dict[str, str] = {}
    for label in labels:
        if not taxonomy.find(label):
            new.setdefault(fold(label), label)
    if not new:
        return taxonomy, []
    if len(taxonomy.classes) + len(new) > MAX_CLASSES:
        raise UsageError(
            f"these files have {len(new):,} new labels, and the limit is {MAX_CLASSES:,} classes. "
            "Check that the label column holds classes rather than captions."
        )
    names = sorted(new.values())
    tables = "".join(f"\n[classes.{tomlkit.string(name).as_string()}]\n" for name in names)
    text = (edit.read(layout.TAXONOMY) or "").rstrip("\n") + "\n" + tables
    edit.write(layout.TAXONOMY, text)
    return layout.parse_taxonomy(text.encode()), names
