"""Put an export's files in a folder, replacing only what an earlier export put there."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from vidi_tools.errors import UsageError
from vidi_tools.export.bundle import FileContent
from vidi_tools.export.manifest import MANIFEST_FILE, Manifest, full_checksum, sampled_checksum
from vidi_tools.fileio.atomic import atomic_file
from vidi_tools.jobs import Progress

# Every file is written under this one name and then renamed, so kills leave one stray file at most.
_STAGING_FILE = f"{MANIFEST_FILE}.part"


def write_folder(folder: Path, files: Mapping[str, FileContent], progress: Progress) -> None:
    """Write `files`, by their paths within `folder`, and delete the rest of an earlier export.

    Nothing is written if a file in the way is the user's own, or has been edited.
    """
    manifest = Manifest(folder)
    checksums = _checksums_in_advance(files)
    for name in files:
        if os.path.lexists(folder / name) and not manifest.owns(name):
            raise UsageError(
                f"{folder / name} is not as an export left it. Move it, or give another folder."
            )
    stale = [name for name in manifest if name not in files and manifest.owns(name)]

    # Until the end, the manifest covers the old files and the new, so that a killed run can go on.
    for name, checksum in checksums.items():
        manifest.add(name, checksum)
    manifest.save()
    _delete_files(folder / name for name in stale)

    progress.start("exporting", len(files), "file")
    for name, content in files.items():
        target = folder / name
        if not _is_linked_already(content, target):
            with atomic_file(target, folder / _STAGING_FILE, durable=False) as staged:
                _stage(content, staged)
                if name not in checksums:
                    # Its checksum is known only now, and must be on record before it is in place.
                    checksums[name] = sampled_checksum(staged)
                    manifest.add(name, checksums[name])
                    manifest.save()
        progress.advance()
    manifest.reset(checksums)
    manifest.save()


def _checksums_in_advance(files: Mapping[str, FileContent]) -> dict[str, str]:
    """Return the checksum of each file, except those that a function has yet to write."""
    checksums = {}
    for name, content in files.items():
        if isinstance(content, bytes):
            checksums[name] = full_checksum(content)
        elif isinstance(content, Path):
            checksums[name] = sampled_checksum(content)
    return checksums


def _delete_files(paths: Iterable[Path]) -> None:
    """Delete files, and the folders that this leaves empty."""
    for path in paths:
        path.unlink()
        with suppress(OSError):  # The folder is not empty.
            os.removedirs(path.parent)


def _is_linked_already(content: FileContent, target: Path) -> bool:
    return isinstance(content, Path) and target.exists() and content.samefile(target)


def _stage(content: FileContent, staged: Path) -> None:
    """Create the file `staged` with this content. A media file is hard-linked, or else copied."""
    staged.unlink(missing_ok=True)  # It may be a link to a clip, which must not be written through.
    if isinstance(content, bytes):
        staged.write_bytes(content)
    elif isinstance(content, Path):
        try:
            staged.hardlink_to(content)
        except OSError:  # The folder is on another disk, or on one with no hard links.
            content.copy(staged)
    else:
        with staged.open("wb") as file:
            content(file)
