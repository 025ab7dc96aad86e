"""Write a file whole or not at all, even if the process is killed or the power fails."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vidi_tools.errors import UsageError


def flush_to_disk(path: Path) -> None:
    """Wait until a file's content is on the disk.

    Without this, a power cut after a rename can leave the new name on an empty file.
    """
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def write_durably(path: Path, data: bytes) -> None:
    """Write a file, and wait until its content is on the disk. This alone is not atomic."""
    path.write_bytes(data)
    flush_to_disk(path)


@contextmanager
def atomic_file(target: Path, staged: Path | None = None, durable: bool = True) -> Iterator[Path]:
    """Yield a temporary path to write to, which replaces `target` if the block succeeds.

    By default the path is new each time, so several processes may write one target at once. A sole
    writer of large files should give its own `staged` path, so that kills leave one file at most.

    Without `durable` the file survives a kill but perhaps not a power cut, and thousands of small
    files are written over 20 times as fast.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    staged = staged or target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        yield staged
        if durable:
            flush_to_disk(staged)
        staged.replace(target)
    finally:
        staged.unlink(missing_ok=True)


def write_atomically(path: Path, data: bytes) -> None:
    """Write `data` to a file through `atomic_file`."""
    with atomic_file(path) as staged:
        staged.write_bytes(data)


def write_user_file(path: Path, data: bytes, *suffixes: str) -> None:
    """Write to a path that a user typed, if it ends in one of `suffixes`.

    The suffix is checked so that a mistyped name cannot replace a CSV file or a video.
    """
    if path.suffix.lower() not in suffixes:
        raise UsageError(f"{path}: give a name that ends in {suffixes[0]}.")
    write_atomically(path, data)
