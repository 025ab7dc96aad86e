"""Give one fetch at a time a folder for its unfinished files."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vidi_tools.corpus.local.clip_files import CLIPS_FOLDER
from vidi_tools.fileio.locks import waiting_lock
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
    message = "Another fetch is running in this corpus. Waiting for it to end."
    # Two runs together would make requests twice as fast.
    with waiting_lock(root / _LOCK_FILE, on_wait=lambda: progress.say(message)):
        try:
            shutil.rmtree(scratch, ignore_errors=True)  # A killed run leaves its files behind.
            scratch.mkdir(exist_ok=True)
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
