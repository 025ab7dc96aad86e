"""Import annotations into a corpus: from files, from the published dataset, or one clip at a time.

An import has four steps, each with its own module:

1. `formats` reads the files into entries, which are annotations still as text.
2. `resolving` turns each entry into a clip.
3. `import_merger` merges the clips into the corpus, without undoing what people have edited.
4. `imported_split` stores the train, val and test parts that the files came with.
"""

from collections.abc import Iterable
from pathlib import Path

from vidi_tools.corpus import Corpus
from vidi_tools.curate.formats.entry import ReadItem, ReadOptions
from vidi_tools.curate.formats.reading import read_path
from vidi_tools.curate.formats.tabular import read_csv
from vidi_tools.curate.import_storing import ImportResult, store_items
from vidi_tools.jobs import Progress
from vidi_tools.records.clips import Clip
from vidi_tools.sources import published
from vidi_tools.sources.network import Client, Network


def import_files(
    corpus: Corpus,
    paths: Iterable[Path | str],
    add_labels: bool = False,
    restore: bool = False,
    fps: float | None = None,
) -> ImportResult:
    """Import annotation files and folders. Good rows are stored, and bad ones listed in `refused`.

    `add_labels` makes a class of each unknown label. `restore` brings back the clips and labels
    that were removed since an earlier import. `fps` is for a Label Studio export that states none.
    """
    options = ReadOptions(corpus.taxonomy, fps)
    items: list[ReadItem] = []
    for path in paths:
        items += read_path(Path(path), options)
    result = store_items(corpus, items, add_labels=add_labels, restore=restore)
    del items  # At a million rows, they would add to the memory that indexing takes.
    corpus.update_index(Clip)  # now, so that the next command is quick
    return result


def import_published(
    corpus: Corpus,
    network: Network | None = None,
    add_labels: bool = False,
    restore: bool = False,
    progress: Progress | None = None,
) -> ImportResult:
    """Download and import the published VIDI annotations, with the options of `import_files`.

    A bad row that annotations/published.toml lists is in the result's `errata`, not in `refused`.
    """
    pin = published.read_pin(corpus.root)
    progress = progress or Progress()
    progress.start("downloading", len(pin.sha256), "file")
    items: list[ReadItem] = []
    with Client(corpus.root, network or Network(pace=1), progress) as client:
        for name, data in published.download_pinned_files(client, pin):
            items += read_csv(data, name)
            progress.advance()
    result = store_items(corpus, items, add_labels=add_labels, restore=restore)
    errors = {f"{error.file}:{error.line}": error for error in result.refused}
    result.errata = [f"{place}: {pin.errata[place]}" for place in errors if place in pin.errata]
    result.refused = [error for place, error in errors.items() if place not in pin.errata]
    return result
