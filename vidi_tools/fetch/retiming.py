"""Get the files of the clips that a reviewer retimes, while the review goes on."""

import os
import shutil
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.clip_files import CLIPS_FOLDER, clip_file_name
from vidi_tools.corpus.local.derived import UNDO_FOLDER
from vidi_tools.corpus.local.old_cuts import remove_old_cuts
from vidi_tools.fetch.trimming import cut_trimmed_clip
from vidi_tools.fileio.atomic import atomic_file
from vidi_tools.records.clips import Clip

_ABANDONED_AFTER_SECONDS = 24 * 3600


class RetimedFiles:
    """Cuts or downloads retimed clips in the background, and keeps their old files for an undo.

    `download` puts a stored clip's file on disk, or raises an error that says why it cannot.
    """

    def __init__(self, root: Path, download: Callable[[Corpus, Clip], None]) -> None:
        self._root = root
        self._download = download
        self._undo_folder = root / CLIPS_FOLDER / UNDO_FOLDER
        self._kept_files: set[Path] = set()
        # One thread, so that a trim has been cut by the time that its undo is dealt with.
        self._cutter = ThreadPoolExecutor(max_workers=1)

    def make(self, before: Clip, after: Clip) -> Future[None]:
        """Start getting the file of `after`. The future has the error if that fails."""
        outcome = Future[None]()
        self._cutter.submit(self._cut_or_download, before, after, outcome)
        return outcome

    def close(self) -> None:
        """Finish the cuts, and delete the files kept for an undo. Downloads are abandoned."""
        self._cutter.shutdown()
        for path in self._undo_folder.glob("*"):
            with suppress(FileNotFoundError):  # Another review may be closing too.
                is_abandoned = time.time() - path.stat().st_ctime > _ABANDONED_AFTER_SECONDS
                if path in self._kept_files or is_abandoned:
                    path.unlink()
        with suppress(OSError):
            self._undo_folder.rmdir()

    def _cut_or_download(self, before: Clip, after: Clip, outcome: Future[None]) -> None:
        try:
            self._keep_for_undo(before)
            self._restore_if_kept(after)
            if cut_trimmed_clip(self._root, before, after):
                remove_old_cuts(Corpus(self._root))
                outcome.set_result(None)
            else:
                # A download may hang, and must not keep the command from ending.
                download = partial(self._await_download, after, outcome)
                threading.Thread(target=download, daemon=True).start()
        except Exception as error:
            outcome.set_exception(error)

    def _await_download(self, clip: Clip, outcome: Future[None]) -> None:
        try:
            self._download(Corpus(self._root), clip)
        except Exception as error:
            outcome.set_exception(error)
        else:
            outcome.set_result(None)

    def _keep_for_undo(self, clip: Clip) -> None:
        file = self._root / CLIPS_FOLDER / clip_file_name(clip)
        kept = self._undo_folder / file.name
        if file.is_file():
            _link_or_copy(file, kept)
            self._kept_files.add(kept)

    def _restore_if_kept(self, clip: Clip) -> None:
        file = self._root / CLIPS_FOLDER / clip_file_name(clip)
        kept = self._undo_folder / file.name
        if kept.is_file() and not file.exists():
            _link_or_copy(kept, file)


def _link_or_copy(source: Path, target: Path) -> None:
    with atomic_file(target, durable=False) as staged:
        try:
            os.link(source, staged)
        except OSError:  # Some file systems have no hard links.
            shutil.copy2(source, staged)
