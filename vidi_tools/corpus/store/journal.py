"""Replace several files as one step: all of them or none, also across a kill.

Old and new contents are staged first. Renaming the list of them into place is the commit;
whoever finds that list finishes the step. The caller holds the corpus's lock.
"""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path

from vidi_tools.corpus.store.layout import LOCAL_SETTINGS
from vidi_tools.errors import VidiError
from vidi_tools.fileio.atomic import write_durably

type Change = tuple[bytes | None, bytes | None]  # the content as read, and to write; None: no file
_FOLDER = ".vidi/write"
_LIST = "files.json"


def content(path: Path) -> bytes | None:
    """What a file holds, or None if there is none."""
    return path.read_bytes() if path.exists() else None


def replace_files(root: Path, changes: Mapping[str, Change]) -> None:
    """Write every change, unless one of the files is no longer as it was read."""
    changes = {name: (old, new) for name, (old, new) in changes.items() if old != new}
    if not changes:
        return
    if not all(map(_is_ours, changes)):
        raise VidiError("vidi.db names a file outside annotations/. Delete it; it is rebuilt.")
    folder = root / _FOLDER
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    if len(changes) == 1:  # One rename is one step already.
        [(name, (old, new))] = changes.items()
        edited = None if _put(root / name, old, new, folder / "next") else name
    else:
        for number, versions in enumerate(changes.values()):
            for suffix, data in zip(("old", "new"), versions, strict=True):
                if data is not None:
                    write_durably(folder / f"{number}.{suffix}", data)
        write_durably(folder / "list", json.dumps(list(changes)).encode())
        (folder / "list").replace(folder / _LIST)
        edited = finish(root)
    if edited:
        raise VidiError(f"{edited} changed while vidi was writing, so nothing was. Run it again.")


def is_unfinished(root: Path) -> bool:
    """Whether a write was committed and has not ended."""
    return (root / _FOLDER / _LIST).exists()


def finish(root: Path) -> str | None:
    """End a committed write. If a file it had yet to replace was edited, undo it and name that."""
    if not is_unfinished(root):
        return None
    folder = root / _FOLDER
    names: list[str] = json.loads((folder / _LIST).read_bytes())
    steps = [
        (root / name, content(folder / f"{n}.old"), content(folder / f"{n}.new"), folder / str(n))
        for n, name in enumerate(names)
        if _is_ours(name)
    ]
    edited = [
        path
        for path, old, new, done in steps
        if not done.exists() and content(path) not in (old, new)
    ]
    for path, old, new, done in steps:
        before, after = (new, old) if edited else (old, new)
        if (edited or not done.exists()) and _put(path, before, after, folder / "next"):
            done.touch()
    (folder / _LIST).unlink()
    shutil.rmtree(folder)
    return edited[0].relative_to(root).as_posix() if edited else None


def _is_ours(name: str) -> bool:
    """The list and the index may have come with someone else's folder."""
    parts = Path(name).parts
    return name == LOCAL_SETTINGS or (parts[:1] == ("annotations",) and ".." not in parts)


def _put(path: Path, old: bytes | None, new: bytes | None, staging: Path) -> bool:
    """Replace a file if it still holds `old`, which is looked at last."""
    if new is not None:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_durably(staging, new)
    if content(path) != old:
        return False
    if new is None:
        path.unlink()
        return True
    if old is not None:
        shutil.copymode(path, staging)
    staging.replace(path)
    return True
