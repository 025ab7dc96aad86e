"""Put an export's files in a folder, replacing only what an earlier export put there."""

import hashlib
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from vidi_tools.corpus.store.text_files import read_json
from vidi_tools.errors import UsageError
from vidi_tools.export.bundle import Content
from vidi_tools.fileio.atomic import write_atomically
from vidi_tools.jobs import Progress

_OWNED = ".vidi-export"  # each file's name with its mark, so that an edit is seen
_MEDIA, _SAMPLE = "media ", 4096  # Media are known by their size and this many bytes at each end.


def write_folder(folder: Path, files: Mapping[str, Content], progress: Progress) -> None:
    """Nothing is written if a file in the way is someone else's, or has been edited."""
    owned: dict[str, list[str]] = read_json(folder / _OWNED) if (folder / _OWNED).exists() else {}
    marks = {name: [] if callable(each) else [_mark(each)] for name, each in files.items()}

    def is_ours(name: str) -> bool:
        path, known = folder / name, owned.get(name, [])
        is_inside = path.parent.resolve().is_relative_to(folder.resolve())
        found = (_mark(path if mark.startswith(_MEDIA) else path.read_bytes()) for mark in known)
        return is_inside and path.is_file() and any(mark in known for mark in found)

    for name in files:
        if os.path.lexists(folder / name) and not is_ours(name):
            raise UsageError(
                f"{folder / name} is not as an export left it. Move it, or give another folder."
            )
    stale = [name for name in owned if name not in files and is_ours(name)]
    # Until the end, the list covers the old files and the new, so that a killed run can go on.
    owned |= {name: owned.get(name, []) + mark for name, mark in marks.items()}
    _save(folder, owned)
    for name in stale:
        (folder / name).unlink()
        with suppress(OSError):
            os.removedirs((folder / name).parent)
    progress.start("exporting", len(files), "file")
    for name, each in files.items():
        if not (
            isinstance(each, Path) and (folder / name).exists() and each.samefile(folder / name)
        ):
            _stage(each, staged := folder / f"{_OWNED}.part")
            if callable(each):
                marks[name] = [_mark(staged)]
                owned[name] += marks[name]
                _save(folder, owned)
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            staged.replace(folder / name)
        progress.advance()
    _save(folder, marks)


def _mark(each: bytes | Path) -> str:
    if isinstance(each, bytes):
        return hashlib.sha256(each).hexdigest()[:16]
    with each.open("rb") as file:
        head, size = file.read(_SAMPLE), each.stat().st_size
        file.seek(max(size - _SAMPLE, 0))
        return _MEDIA + _mark(b"%d %b %b" % (size, head, file.read()))


def _save(folder: Path, owned: Mapping[str, list[str]]) -> None:
    write_atomically(folder / _OWNED, json.dumps(owned, sort_keys=True).encode())


def _stage(each: Content, staged: Path) -> None:
    staged.unlink(missing_ok=True)  # It may be a link to a clip, which must not be written through.
    if isinstance(each, bytes):
        staged.write_bytes(each)
    elif isinstance(each, Path):
        try:
            staged.hardlink_to(each)
        except OSError:  # another disk, or one with no links
            each.copy(staged)
    else:
        with staged.open("wb") as file:
            each(file)
