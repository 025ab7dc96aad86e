"""The manifest of an export folder, which tells the files that vidi wrote there from the user's.

It maps each file's path to checksums. A file is vidi's only while it matches one of them, so an
edit makes it the user's. During an export a file has two: that of its old content and of its new.
"""

import hashlib
import json
from collections.abc import Iterator, Mapping
from pathlib import Path

from vidi_tools.corpus.store.text_files import read_json
from vidi_tools.fileio.atomic import write_atomically

MANIFEST_FILE = ".vidi-export"

_CHECKSUM_DIGITS = 16
# Media are too large to hash whole, so they are known by their size and a sample from each end.
_SAMPLED_PREFIX = "media "
_SAMPLE_BYTES = 4096


class Manifest:
    """The files that exports wrote in one folder. Changes reach the disk only through `save`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._path = folder / MANIFEST_FILE
        self._checksums: dict[str, list[str]] = read_json(self._path) if self._path.exists() else {}

    def __iter__(self) -> Iterator[str]:
        """Yield the path of each listed file, relative to the folder."""
        return iter(self._checksums)

    def owns(self, name: str) -> bool:
        """Return whether a file is inside the folder and is as an export left it."""
        path = self._folder / name
        is_inside = path.parent.resolve().is_relative_to(self._folder.resolve())
        if not is_inside or not path.is_file():
            return False
        return any(_matches(path, checksum) for checksum in self._checksums.get(name, []))

    def add(self, name: str, checksum: str) -> None:
        """Accept one more content for a file, beside those that are accepted already."""
        self._checksums.setdefault(name, []).append(checksum)

    def reset(self, checksums: Mapping[str, str]) -> None:
        """Accept only these files, each with only this checksum."""
        self._checksums = {name: [checksum] for name, checksum in checksums.items()}

    def save(self) -> None:
        write_atomically(self._path, json.dumps(self._checksums, sort_keys=True).encode())


def full_checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:_CHECKSUM_DIGITS]


def sampled_checksum(path: Path) -> str:
    """Return a checksum of a large file's size and of its first and last 4 KiB."""
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(_SAMPLE_BYTES)
        file.seek(max(size - _SAMPLE_BYTES, 0))
        tail = file.read()
    return _SAMPLED_PREFIX + full_checksum(b"%d %b %b" % (size, head, tail))


def _matches(path: Path, checksum: str) -> bool:
    if checksum.startswith(_SAMPLED_PREFIX):
        return sampled_checksum(path) == checksum
    return full_checksum(path.read_bytes()) == checksum
