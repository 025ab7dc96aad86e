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

    staged = folder / _STAGING_FILE
    progress.start("exporting", len(files), "file")
    for name, content in files.items():
        staged.unlink(missing_ok=True)  # It may be a link to a clip: never write through that.
        if isinstance(content, Path):
            _link_or_copy(content, folder / name, staged)
        elif isinstance(content, bytes):
            with atomic_file(folder / name, staged):
                staged.write_bytes(content)
        else:
            with atomic_file(folder / name, staged):
                with staged.open("wb") as file:
                    content(file)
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


def _link_or_copy(source: Path, target: Path, staged: Path) -> None:
    """Make `target` a hard link to a media file, or else a copy, by way of the free path `staged`.

    This avoids `atomic_file`, which would wait for the disk after each of thousands of clips.
    """
    if target.exists() and source.samefile(target):
        return
    try:
        staged.hardlink_to(source)
    except OSError:  # The folder is on another disk, or on one with no hard links.
        source.copy(staged)
    target.parent.mkdir(parents=True, exist_ok=True)
    staged.replace(target)
