"""Remember the folders that were exported to on this machine, and the sources in each.

An export outlives a source's withdrawal, so its owner must be told where to find it. Each folder
has a record under .vidi/exports/.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from vidi_tools.corpus.store.text_files import read_json
from vidi_tools.fileio.atomic import write_atomically
from vidi_tools.records.export_names import STAGING_FOLDER
from vidi_tools.records.source_keys import source_key

_RECORDS_FOLDER = ".vidi/exports"
_HASH_DIGITS = 16


class _Record(NamedTuple):
    """An export's folder, and what is in it."""

    folder: str
    sources: list[str]  # hashed, so that no name of a withdrawn source stays behind


@contextmanager
def remembering_export(
    root: Path, folder: Path, videos: Iterable[str], *, leaves_files: bool = False
) -> Iterator[None]:
    """Record that the block replaces the export in `folder` with one of these sources.

    Until the block succeeds, the folder counts as holding the earlier export's sources too. It
    still does afterwards if the block `leaves_files` of that export.
    """
    path = root / _RECORDS_FOLDER / f"{_hash(str(folder))}.json"
    earlier = _load(path).sources if path.exists() else []
    sources = set(map(source_key, set(videos)))
    _save(path, _Record(str(folder), sorted(sources.union(earlier))))
    yield
    if not leaves_files and not sources.issuperset(earlier):
        _save(path, _Record(str(folder), sorted(sources)))


def exports_holding(root: Path, videos: Iterable[str]) -> list[Path]:
    """Return the sorted folders of the exports that list any of these sources, or hold its media.

    A folder that has since been deleted, emptied or moved is left out.
    """
    wanted = set(map(source_key, videos))
    records = map(_load, (root / _RECORDS_FOLDER).glob("*.json"))
    folders = (Path(record.folder) for record in records if wanted.intersection(record.sources))
    return sorted(filter(_has_files, folders))


def _has_files(folder: Path) -> bool:
    """Return whether a folder has any visible file, or the hidden ones of a killed export."""
    return any(folder.glob("[!.]*")) or (folder / STAGING_FOLDER).exists()


def _hash(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:_HASH_DIGITS]


def _load(path: Path) -> _Record:
    return _Record(**read_json(path))


def _save(path: Path, record: _Record) -> None:
    write_atomically(path, json.dumps(record._asdict()).encode())
