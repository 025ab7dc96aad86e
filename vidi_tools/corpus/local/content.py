"""Identify each clip's file by its content, so that nothing derived from a file can outlive it.

A *content key* is the start of a file's SHA-256. vidi.db remembers it beside the file's size,
time of modification and inode, so a file is read again only when one of those has changed.
"""

import hashlib
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import batched
from pathlib import Path

from vidi_tools.corpus.store.corpus import Corpus

_KEY_LENGTH = 24  # hexadecimal digits
_FILES_PER_BATCH = 10_000  # Each batch is saved, so that a killed run need not hash it again.


def content_key(path: Path) -> str:
    """Read a file and return its content key."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:_KEY_LENGTH]


def content_keys(corpus: Corpus, files: Mapping[str, Path]) -> dict[str, str]:
    """Return the content key of each of some files in clips/, under the same keys as `files`.

    Files that are new or have changed are hashed, and their keys are saved in vidi.db.
    """
    keys = {}
    for batch in batched(files.items(), _FILES_PER_BATCH, strict=False):
        entries = _current_entries(corpus, [path for _, path in batch])
        keys.update({name: entries[path.name][:_KEY_LENGTH] for name, path in batch})
    return keys


def _current_entries(corpus: Corpus, paths: list[Path]) -> dict[str, str]:
    """Return, by file name, each file's content key followed by its stamp."""
    entries: dict[str, str] = corpus.index.state("contents", [path.name for path in paths])
    changed = {}
    for path in paths:
        status = path.stat()
        stamp = f" {status.st_size} {status.st_mtime_ns} {status.st_ino}"
        if entries.get(path.name, "")[_KEY_LENGTH:] != stamp:
            changed[path] = stamp
    if changed:
        with ThreadPoolExecutor() as pool:
            keys = dict(zip(changed, pool.map(content_key, changed), strict=True))
        new_entries = {path.name: keys[path] + stamp for path, stamp in changed.items()}
        corpus.index.set_state("contents", new_entries)
        entries |= new_entries
    return entries
