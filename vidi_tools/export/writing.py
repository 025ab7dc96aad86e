"""Put an export's files in a folder, replacing only what an earlier export put there.

All files are first written to a hidden folder, so a failure leaves the earlier export whole. The
old files are then deleted before any new one is moved in, so a kill never leaves a mix of the two.
"""

import os
import re
import shutil
from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from vidi_tools.export.contents import FileContent, is_up_to_date, write_content
from vidi_tools.export.manifest import Manifest, file_checksum
from vidi_tools.export.obstacles import refuse_obstacles
from vidi_tools.fileio.locks import waiting_lock
from vidi_tools.jobs import Progress
from vidi_tools.records.export_names import MANIFEST_FILE, STAGING_FOLDER

GITIGNORE_FILE = ".gitignore"

_LOCK_FILE = f"{MANIFEST_FILE}.lock"
_OLD_STAGING_NAME = re.compile(r"\.[0-9a-f]{32}\.part")  # of the first release's manifest
_THREADS = 4


@contextmanager
def locked_folder(folder: Path, progress: Progress) -> Iterator[None]:
    """Wait for any other export into `folder` to end, and keep the next one waiting."""
    lock_file = folder / _LOCK_FILE
    message = f"Another export is writing to {folder}. This one will replace it when it ends."
    with waiting_lock(lock_file, on_wait=lambda: progress.say(message)):
        try:
            yield
        finally:
            with suppress(OSError):  # Whoever is waiting notices, and locks a new file.
                lock_file.unlink()


class FolderWriter:
    """The writing of `files`, by their paths within a locked folder, over an earlier export.

    Making one changes nothing, and raises `UsageError` if a file of the user's is in the way.
    `edited` names the earlier export's files that the user has changed, which will stay.
    """

    def __init__(self, folder: Path, files: Mapping[str, FileContent], *, link: bool) -> None:
        self._folder = folder
        self._staging = folder / STAGING_FOLDER
        self._files = files
        self._link = link
        self._manifest = Manifest(folder)
        self._earlier = self._manifest.intact_files()
        changed = (name for name in self._manifest if name not in self._earlier)
        self.edited = [name for name in changed if os.path.lexists(folder / name)]
        refuse_obstacles(folder, new=files, intact=self._earlier, edited=self.edited)

    def write(self, facts: Mapping[str, object], progress: Progress) -> None:
        """Write the files, delete the rest of the earlier export, and record `facts` about it."""
        with self._empty_staging_folder():
            staged = {}
            checksums = {}
            progress.start("exporting", len(self._files), "file")
            with ThreadPoolExecutor(_THREADS) as pool:
                paths = pool.map(self._stage, enumerate(self._files), buffersize=4 * _THREADS)
                for name, path in zip(self._files, paths, strict=True):
                    if path:
                        staged[name] = path
                    checksums[name] = file_checksum(path) if path else self._earlier[name]
                    progress.advance()

            self._manifest.begin(checksums)
            unchanged = self._files.keys() - staged.keys()
            self._delete(self._earlier.keys() - unchanged)
            self._move_in(staged)
            self._manifest.finish(checksums, self.edited, facts)

    @contextmanager
    def _empty_staging_folder(self) -> Iterator[None]:
        for path in self._folder.glob(".*.part"):  # A killed export leaves these behind.
            if path == self._staging and path.is_dir(follow_symlinks=False):
                shutil.rmtree(path)
            elif path == self._staging or _OLD_STAGING_NAME.fullmatch(path.name):
                path.unlink()
        self._staging.mkdir()
        try:
            (self._staging / GITIGNORE_FILE).write_text("*\n")
            yield
        finally:
            shutil.rmtree(self._staging, ignore_errors=True)

    def _stage(self, numbered_name: tuple[int, str]) -> Path | None:
        """Write a file to the staging folder, unless the earlier export's can stay."""
        number, name = numbered_name
        content = self._files[name]
        target = self._folder / name
        if name in self._earlier and is_up_to_date(content, target, link=self._link):
            return None
        path = self._staging / f"{number}{target.suffix}"
        write_content(content, path, link=self._link)
        return path

    def _delete(self, names: Collection[str]) -> None:
        """Delete files, and the folders that this leaves empty.

        A .gitignore goes last, or stays until it is replaced, so that git never sees any media.
        """
        for name in sorted(names, key=_is_gitignore):
            if not (_is_gitignore(name) and name in self._files):
                (self._folder / name).unlink()
        for parent in {(self._folder / name).parent for name in self._manifest}:
            with suppress(OSError):  # The folder is not empty.
                os.removedirs(parent)

    def _move_in(self, staged: Mapping[str, Path]) -> None:
        for parent in set(map(os.path.dirname, staged)):
            (self._folder / parent).mkdir(parents=True, exist_ok=True)
        for name in sorted(staged, key=_is_gitignore, reverse=True):
            staged[name].replace(self._folder / name)


def _is_gitignore(name: str) -> bool:
    return name.endswith(f"/{GITIGNORE_FILE}")
