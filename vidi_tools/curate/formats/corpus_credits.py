"""Give the entries of another corpus's clips the credits in that corpus's sources.csv."""

from pathlib import Path

from vidi_tools.corpus.store.tables import parse_table
from vidi_tools.corpus.store.text_files import read_annotation_file
from vidi_tools.curate.formats.entry import Entry, ReadItem
from vidi_tools.records.sources import Source
from vidi_tools.records.taxonomy import Taxonomy


def with_corpus_credits(folder: Path, items: list[ReadItem]) -> list[ReadItem]:
    """Return the items that were read from the corpus at `folder`, and its sources' faults."""
    path = folder / Source.file_pattern
    if not path.is_file():
        return items
    sources = parse_table(Source, read_annotation_file(path, str(path)), str(path), Taxonomy())
    credits = {source.video: source.credit for source in sources.rows}
    for item in items:
        if isinstance(item, Entry):
            item.credit = credits.get(item.video, item.credit)
    return [*items, *sources.faults]
