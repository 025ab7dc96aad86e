"""Read a stored split."""

from collections.abc import Iterable

from vidi_tools.corpus.store import Corpus
from vidi_tools.records.rows import Clip, Placement, split_name


def stored_parts(corpus: Corpus, clips: Iterable[Clip], name: str = "default") -> dict[str, str]:
    """The part of each accepted clip that has one, by clip id."""
    units = {row.unit: row.part for row in corpus.rows(Placement) if split_name(row) == name}
    parts = {c.id: units.get(c.id) or units.get(c.video) for c in clips if c.status == "accepted"}
    return {clip_id: part for clip_id, part in parts.items() if part}
