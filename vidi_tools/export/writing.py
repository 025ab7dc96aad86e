"""Put an export's files in a folder, replacing only what an earlier export put there."""

import hashlib
import json
import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from vidi_tools.corpus.journal import content, write_whole
from vidi_tools.errors import UsageError
from vidi_tools.export.bundle import Content
from vidi_tools.jobs import Progress

_OWNED = ".vidi-export"  # each file's name, with the hash of a text, so that an edit is seen
_MEDIA = "media"


def write_folder(folder: Path, files: Mapping[str, Content], progress: Progress) -> None:
    """Nothing is written if a file in the way is someone else's, or has been edited."""
    owned: dict[str, list[str]] = json.loads(content(folder / _OWNED) or b"{}")
    marks = {
        name: [_mark(each) if isinstance(each, bytes) else _MEDIA] for name, each in files.items()
    }

    def is_ours(name: str) -> bool:
        path, known = folder / name, owned.get(name, [])
        is_inside = path.parent.resolve().is_relative_to(folder.resolve())
        return (
            is_inside
            and path.is_file()
            and bool(known)
            and (_MEDIA in known or _mark(path.read_bytes()) in known)
        )

    for name in files:
        if os.path.lexists(folder / name) and not is_ours(name):
            raise UsageError(
                f"{folder / name} is not as an export left it. Move it, or give another folder."
            )
    stale = [name for name in owned if name not in files and is_ours(name)]
    # Until the end, the list covers the old files and the new, so that a killed run can go on.
    _save(folder, owned | {name: owned.get(name, []) + mark for name, mark in marks.items()})
    for name in stale:
        (folder / name).unlink()
        with suppress(OSError):
            os.removedirs((folder / name).parent)
    progress.start("exporting", len(files), "file")
    for name, each in files.items():
        _put(folder / name, each, folder / f"{_OWNED}.part")
        progress.advance()
    _save(folder, marks)


def _mark(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _save(folder: Path, owned: Mapping[str, list[str]]) -> None:
    write_whole(folder / _OWNED, json.dumps(owned, sort_keys=True).encode())


def _put(path: Path, each: Content, staged: Path) -> None:
    if isinstance(each, Path) and path.exists() and path.samefile(each):
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    staged.unlink(missing_ok=True)  # It may be a link to a clip, which must not be written through.
    if isinstance(each, bytes):
        staged.write_bytes(each)
    elif isinstance(each, Path):
        try:
            staged.hardlink_to(each)
        except OSError:  # another disk, or one with no links
            shutil.copyfile(each, staged)
    else:
        with staged.open("wb") as file:
            each(file)
    staged.replace(path)
