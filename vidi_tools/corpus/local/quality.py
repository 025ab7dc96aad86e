"""Record the quality of each clip's file, so that the same content is measured only once."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import astuple
from itertools import batched, islice
from pathlib import Path

from vidi_tools.corpus.local.clip_database import clip_database, file_stamps
from vidi_tools.corpus.local.receipts import Receipt
from vidi_tools.corpus.store.database import keys_or_all, sql_in
from vidi_tools.records.picture_quality import MEASURES_VERSION, Quality

_MEASURES = "highlight, shadow, contrast, motion, blur, text, side"  # as in `Quality`
_FILES_PER_BATCH = 10_000  # Each batch is saved, so that a killed run need not measure it again.

type MeasureFiles = Callable[[Sequence[Path]], Sequence[Quality | None]]


def save_quality(root: Path, measured: Mapping[Receipt, Quality]) -> None:
    """Store the quality of the files that some receipts describe."""
    rows = [
        (receipt.name, receipt.stamp, receipt.content, MEASURES_VERSION, *astuple(quality))
        for receipt, quality in measured.items()
    ]
    if rows:
        with clip_database(root) as database:
            database.executemany("REPLACE INTO quality VALUES (?,?,?,?,?,?,?,?,?,?,?)", rows)


def recorded_quality(
    root: Path, files: Mapping[str, Path], stamps: Mapping[str, str]
) -> dict[str, Quality]:
    """Return the quality of those files that were measured as they are now. No file is read.

    `stamps` and the result have the same keys as `files`.
    """
    names = [path.name for path in files.values()]
    recorded = _select(root, "name || ' ' || stamp", column="name", values=names)
    if not recorded:
        return {}
    return {
        key: quality
        for key, name in zip(files, names, strict=True)
        if (quality := recorded.get(f"{name} {stamps[key]}"))
    }


def complete_quality(
    root: Path, files: Mapping[str, Path], measure_files: MeasureFiles, limit: int | None = None
) -> dict[str, Quality]:
    """Return the quality of `files` under the same keys, first measuring those that lack it.

    At most `limit` files are read. One that cannot be decoded is left out of the result.
    """
    qualities = recorded_quality(root, files, file_stamps(files))
    lacking = islice((key for key in files if key not in qualities), limit)
    for keys in batched(lacking, _FILES_PER_BATCH, strict=False):
        receipts = _read_receipts(files[key] for key in keys)
        by_content = _quality_by_content(root, receipts, measure_files)
        measured = {
            receipt: by_content[receipt.content]
            for receipt in receipts.values()
            if receipt.content in by_content
        }
        save_quality(root, measured)
        for key in keys:
            if (receipt := receipts.get(files[key])) in measured:
                qualities[key] = measured[receipt]
    return qualities


def _read_receipts(paths: Iterable[Path]) -> dict[Path, Receipt]:
    """Return the receipts of those files that can be read."""
    receipts = {}
    for path in paths:
        with suppress(OSError):
            receipts[path] = Receipt.for_file(path)
    return receipts


def _quality_by_content(
    root: Path, receipts: Mapping[Path, Receipt], measure_files: MeasureFiles
) -> dict[str, Quality]:
    """Return some files' quality by content key, measuring only the contents that are new."""
    paths = {receipt.content: path for path, receipt in receipts.items()}
    qualities = _select(root, "content", column="content", values=list(paths))
    new = [content for content in paths if content not in qualities]
    measured = zip(new, measure_files([paths[content] for content in new]), strict=True)
    return qualities | {content: quality for content, quality in measured if quality}


def _select(root: Path, key: str, column: str, values: list[str]) -> dict[str, Quality]:
    """Return, by the SQL expression `key`, at least the rows whose `column` is among `values`."""
    if not values:
        return {}
    wanted = sql_in(column, keys_or_all(values))
    query = f"SELECT {key}, {_MEASURES} FROM quality WHERE version = ? AND {wanted.sql}"
    with clip_database(root) as database:
        rows = database.execute(query, [MEASURES_VERSION, *wanted.parameters])
        return {row[0]: Quality(*row[1:]) for row in rows}
