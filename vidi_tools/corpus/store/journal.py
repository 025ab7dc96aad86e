"""Replace several files as one step: all of them or none, even if the process is killed.

A rename replaces one file atomically, but no system call replaces several. So a write goes through
a journal, the folder .vidi/write/, in three phases:

1. Stage. The old and the new content of file number N are saved as `N.old` and `N.new`. A side on
   which the file does not exist is not saved. A kill in this phase leaves the corpus untouched.
2. Commit. The list of the files' names is renamed to `files.json`. From that moment the write
   counts as made: any process that finds the list runs phase 3 before it reads the corpus.
3. Apply. Each file is replaced, and an empty marker `N` records that. Then the list is deleted.
   This phase can be run again after a kill at any point.

The lock keeps other vidi processes out, but not a person's editor or git. So a file is replaced
only if it still has its old content. If a file that is yet to be replaced has been edited, the edit
is kept, and the files that were already replaced get their old content back.

The caller of `replace_files` and `finish` must hold the corpus's lock.
"""

import json
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from vidi_tools.corpus.store.layout import LOCAL_SETTINGS
from vidi_tools.corpus.store.text_files import read_if_exists
from vidi_tools.errors import VidiError
from vidi_tools.fileio.atomic import write_atomically, write_durably

_JOURNAL_FOLDER = ".vidi/write"
# These files are in that folder.
_COMMITTED_LIST = "files.json"
_NEXT_FILE = "next"  # the content that is about to be renamed into the corpus


class FileChange(NamedTuple):
    """A file's content as it was read, and as it is to be written. None means no file."""

    old: bytes | None
    new: bytes | None


@dataclass(frozen=True)
class _Entry:
    """One file of a committed write."""

    path: Path
    change: FileChange
    applied_marker: Path

    def was_edited(self) -> bool:
        """Return whether someone changed the file before the write could replace it."""
        if self.applied_marker.exists():
            return False
        # The file has its new content and no marker if a kill came between the two.
        return read_if_exists(self.path) not in (self.change.old, self.change.new)


def replace_files(root: Path, changes: Mapping[str, FileChange]) -> None:
    """Write all of `changes`, by file name. If a file was edited since it was read, write none."""
    changes = {name: change for name, change in changes.items() if change.old != change.new}
    if not changes:
        return
    if not all(_is_writable(name) for name in changes):
        raise VidiError("vidi.db names a file outside annotations/. Delete it; it is rebuilt.")
    folder = root / _JOURNAL_FOLDER
    discard_uncommitted(root)
    folder.mkdir(parents=True)
    if len(changes) == 1:  # One rename is atomic already, and needs no journal.
        [(name, change)] = changes.items()
        was_replaced = _replace_if_unchanged(root / name, change, folder)
        edited = None if was_replaced else name
    else:
        _stage_and_commit(folder, changes)
        edited = finish(root)
    if edited:
        raise VidiError(f"{edited} changed while vidi was writing, so nothing was. Run it again.")


def discard_uncommitted(root: Path) -> None:
    """Delete what a kill has left of a write that was never committed. Call it in an edit."""
    shutil.rmtree(root / _JOURNAL_FOLDER, ignore_errors=True)


def is_unfinished(root: Path) -> bool:
    """Return whether a write has been committed, but not yet applied in full."""
    return (root / _JOURNAL_FOLDER / _COMMITTED_LIST).exists()


def finish(root: Path) -> str | None:
    """Apply the committed write, if there is one, and delete its journal.

    If someone has edited a file that the write had yet to replace, roll the write back instead,
    and return that file's name.
    """
    if not is_unfinished(root):
        return None
    folder = root / _JOURNAL_FOLDER
    entries = _read_entries(root)
    edited = next((entry for entry in entries if entry.was_edited()), None)
    if edited:
        _roll_back(entries, folder)
    else:
        _apply(entries, folder)
    # The list goes first, or a kill could leave it without the contents that it refers to.
    (folder / _COMMITTED_LIST).unlink()
    shutil.rmtree(folder)
    return edited.path.relative_to(root).as_posix() if edited else None


def _stage_and_commit(folder: Path, changes: Mapping[str, FileChange]) -> None:
    for number, change in enumerate(changes.values()):
        if change.old is not None:
            write_durably(folder / f"{number}.old", change.old)
        if change.new is not None:
            write_durably(folder / f"{number}.new", change.new)
    write_atomically(folder / _COMMITTED_LIST, json.dumps(list(changes)).encode())


def _read_entries(root: Path) -> list[_Entry]:
    """Return the files of the committed write, without any that vidi may not write to."""
    folder = root / _JOURNAL_FOLDER
    names: list[str] = json.loads((folder / _COMMITTED_LIST).read_bytes())
    entries = []
    for number, name in enumerate(names):
        if _is_writable(name):
            old = read_if_exists(folder / f"{number}.old")
            new = read_if_exists(folder / f"{number}.new")
            marker = folder / str(number)
            entries.append(_Entry(root / name, FileChange(old, new), marker))
    return entries


def _apply(entries: list[_Entry], folder: Path) -> None:
    """Give its new content to each file that is not yet marked as replaced."""
    for entry in entries:
        if entry.applied_marker.exists():
            continue
        if _replace_if_unchanged(entry.path, entry.change, folder):
            entry.applied_marker.touch()


def _roll_back(entries: list[_Entry], folder: Path) -> None:
    """Give its old content back to each file that has the new one."""
    for entry in entries:
        undo = FileChange(old=entry.change.new, new=entry.change.old)
        if _replace_if_unchanged(entry.path, undo, folder):
            entry.applied_marker.touch()


def _is_writable(name: str) -> bool:
    """Return whether a file is vidi.local.toml or lies under annotations/.

    Names come from the journal and from vidi.db, which may have arrived in someone else's folder.
    """
    parts = Path(name).parts
    is_annotation = parts[:1] == ("annotations",) and ".." not in parts
    return is_annotation or name == LOCAL_SETTINGS


def _replace_if_unchanged(path: Path, change: FileChange, folder: Path) -> bool:
    """Create, replace or delete a file if it still has its old content. Return whether it had."""
    staged = folder / _NEXT_FILE
    # The slow write comes before the comparison, to leave an editor the least time to slip in.
    if change.new is not None:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_durably(staged, change.new)
    if read_if_exists(path) != change.old:
        return False
    if change.new is None:
        path.unlink()
        return True
    if change.old is not None:
        shutil.copymode(path, staged)
    staged.replace(path)
    return True
