"""Give one fetch at a time a folder for its unfinished files."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vidi_tools.corpus.local.clip_files import CLIPS_FOLDER
from vidi_tools.jobs import Progress

_LOCK_FILE = ".vidi/fetch.lock"
_SCRATCH_FOLDER = ".partial"


@contextmanager
def locked_scratch_folder(root: Path, progress: Progress) -> Iterator[Path]:
    """Wait for any other fetch in the corpus at `root` to end, and yield an empty folder.

    The folder is inside clips/, and so on the same disk: a finished file is moved by a rename.
    """
    scratch = root / CLIPS_FOLDER / _SCRATCH_FOLDER
    scratch.parent.mkdir(exist_ok=True)
    with _fetch_lock(root / _LOCK_FILE, progress):
        try:
            shutil.rmtree(scratch, ignore_errors=True)  # A killed run leaves its files behind.
            scratch.mkdir(exist_ok=True)
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def _fetch_lock(path: Path, progress: Progress) -> Iterator[None]:
    """Hold the lock that keeps two runs apart. Together they would make requests twice as fast."""
    import filelock

    path.parent.mkdir(exist_ok=True)
    lock = filelock.FileLock(path)
    try:
        lock.acquire(timeout=0)
    except filelock.Timeout:
        progress.say("Another fetch is running in this corpus. Waiting for it to end.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
