"""Import annotations into a corpus: from files, from the published dataset, or one clip at a time.

An import has four steps, each with its own module:

1. `formats` reads the files into entries, which are annotations still as text.
2. `resolving` turns each entry into a clip.
3. `import_merger` merges the clips into the corpus, without undoing what people have edited.
4. `imported_split` stores the train, val and test parts that the files came with.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from vidi_tools.corpus import Corpus
from vidi_tools.curate.formats.entry import TIME_UNITS, ReadItem, ReadOptions, TimeUnit
from vidi_tools.curate.formats.reading import read_path
from vidi_tools.curate.formats.table_layout import parse_columns
from vidi_tools.curate.formats.tabular import read_csv
from vidi_tools.curate.import_storing import ImportResult, store_items
from vidi_tools.curate.resolving import label_names
from vidi_tools.errors import UsageError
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
    *,
    columns: str | Mapping[str, str | int] = "",
    times: TimeUnit | None = None,
    length: float | None = None,
    labels: str | Sequence[str] = (),
    encoding: str | None = None,
    dry_run: bool = False,
) -> ImportResult:
    """Import annotation files and folders. Good rows are stored, and bad ones listed in `refused`.

    `add_labels` makes a class of each unknown label. `restore` brings back the clips and labels
    that were removed since an earlier import. `fps` is for frames whose rate a file does not state.

    `columns` gives a table's column, by name or by position from 1, for roles such as `video` and
    `start`. `times` is the unit of its times, and `length` the seconds that a row with no end
    lasts. Every row gets the `labels`. With `dry_run`, nothing is stored.

    A table that could be misread gives no clips, and one error with the rule `question`.
    """
    _check_options(times, fps, length, encoding)
    taxonomy = corpus.taxonomy
    given_labels = label_names(taxonomy, labels if isinstance(labels, str) else ";".join(labels))
    if not add_labels:
        given_labels = [taxonomy.resolve(label) for label in given_labels]
    options = ReadOptions(
        taxonomy,
        fps,
        columns=parse_columns(columns),
        times=times,
        length=length,
        labels=tuple(given_labels),
        encoding=encoding,
        add_labels=add_labels,
    )
    items: list[ReadItem] = []
    for path in paths:
        items += read_path(Path(path), options)
    result = store_items(corpus, items, add_labels=add_labels, restore=restore, dry_run=dry_run)
    del items  # At a million rows, they would add to the memory that indexing takes.
    corpus.update_index(Clip)  # now, so that the next command is quick
    return result


def _check_options(
    times: str | None, fps: float | None, length: float | None, encoding: str | None
) -> None:
    if times not in (None, *TIME_UNITS):
        raise UsageError(f"times cannot be {times!r}. Use one of: {', '.join(TIME_UNITS)}.")
    if not all(number is None or 0 < number < math.inf for number in (fps, length)):
        raise UsageError("the frame rate and the length must be numbers above 0.")
    try:
        b"a".decode(encoding or "utf-8", errors="ignore")
    except LookupError:
        raise UsageError(f"{encoding!r} is no encoding. Give one such as cp1252.") from None


def import_published(
    corpus: Corpus,
    network: Network | None = None,
    add_labels: bool = False,
    restore: bool = False,
    progress: Progress | None = None,
    *,
    dry_run: bool = False,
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
            items += read_csv(data, name, ReadOptions(corpus.taxonomy))
            progress.advance()
    result = store_items(corpus, items, add_labels=add_labels, restore=restore, dry_run=dry_run)
    errors = {f"{error.file}:{error.line}": error for error in result.refused}
    result.errata = [f"{place}: {pin.errata[place]}" for place in errors if place in pin.errata]
    result.refused = [error for place, error in errors.items() if place not in pin.errata]
    return result
