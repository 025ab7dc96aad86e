"""The manifest of an export folder, which says what it holds and tells vidi's files from others.

It maps each file's path to checksums. A file is vidi's only while it matches one of them, so an
edit makes it the user's. During an export a file has two: that of its old content and of its new.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path

from vidi_tools.corpus.store.text_files import read_json
from vidi_tools.errors import VidiError
from vidi_tools.fileio.atomic import atomic_file
from vidi_tools.records.export_names import MANIFEST_FILE, STAGING_FOLDER

_CHECKSUM_DIGITS = 16
# These are too large to hash whole, so they are known by their size and a sample from each end.
_SAMPLED_SUFFIXES = (".mp4", ".tar")
_SAMPLED_PREFIX = "media "
_SAMPLE_BYTES = 4096


class Manifest:
    """The files that exports wrote in one folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._path = folder / MANIFEST_FILE
        self._checksums = _read_checksums(self._path) if self._path.exists() else {}
        self._is_inside = cache(lambda parent: parent.resolve().is_relative_to(folder))

    def __iter__(self) -> Iterator[str]:
        """Yield the path of each listed file that would lie inside the folder, relative to it."""
        return (name for name in self._checksums if self._is_inside((self._folder / name).parent))

    def intact_files(self) -> dict[str, str]:
        """Return the checksum of each listed file that is still as an export left it."""
        intact = {}
        for name in self:
            path = self._folder / name
            for checksum in self._checksums[name] if path.is_file() else []:
                if _checksum(path, is_sampled=checksum.startswith(_SAMPLED_PREFIX)) == checksum:
                    intact[name] = checksum
        return intact

    def begin(self, checksums: Mapping[str, str]) -> None:
        """Accept new contents beside the old, so that a killed export can be run again."""
        for name, checksum in checksums.items():
            self._checksums[name] = sorted({checksum, *self._checksums.get(name, [])})
        self._save({"is_complete": False})

    def finish(
        self, checksums: Mapping[str, str], edited: Iterable[str], facts: Mapping[str, object]
    ) -> None:
        """Accept only these contents, keep the `edited` files on record, and add some facts."""
        self._checksums = {name: self._checksums[name] for name in edited}
        self._checksums |= {name: [checksum] for name, checksum in checksums.items()}
        self._save({"is_complete": True, **facts})

    def _save(self, facts: Mapping[str, object]) -> None:
        with atomic_file(self._path, self._folder / STAGING_FOLDER / MANIFEST_FILE) as staged:
            document = {**facts, "files": dict(sorted(self._checksums.items()))}
            staged.write_bytes(json.dumps(document).encode())


def file_checksum(path: Path) -> str:
    """Return the checksum under which a manifest lists a file."""
    return _checksum(path, is_sampled=path.suffix in _SAMPLED_SUFFIXES)


def _checksum(path: Path, *, is_sampled: bool) -> str:
    with path.open("rb") as file:
        if not is_sampled:
            return hashlib.file_digest(file, "sha256").hexdigest()[:_CHECKSUM_DIGITS]
        size = path.stat().st_size
        head = file.read(_SAMPLE_BYTES)
        file.seek(max(size - _SAMPLE_BYTES, 0))
        sample = b"%d %b %b" % (size, head, file.read())
    return _SAMPLED_PREFIX + hashlib.sha256(sample).hexdigest()[:_CHECKSUM_DIGITS]


def _read_checksums(path: Path) -> dict[str, list[str]]:
    document = read_json(path)
    # The first release's manifest held the files alone.
    files = document.get("files", document) if isinstance(document, dict) else None
    if not isinstance(files, dict) or not all(isinstance(each, list) for each in files.values()):
        raise VidiError(f"{path} is damaged. Give another folder.")
    return {name: list(map(str, checksums)) for name, checksums in files.items()}
