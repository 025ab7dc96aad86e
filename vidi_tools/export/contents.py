"""The kinds of content that an exported file can have, and how each is written."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from vidi_tools.fileio.stripping import stripped_content


@dataclass(frozen=True)
class MediaFile:
    """A file of the corpus that goes into an export."""

    path: Path
    keeps_metadata: bool = False  # A satellite scene is of no use without its place.

    def stripped(self) -> bytes | None:
        """Return the file without its location and device data, or None if it can go as it is."""
        return None if self.keeps_metadata else stripped_content(self.path)


type FileWriter = Callable[[BinaryIO], None]
# The bytes of an exported file, a media file, or a function that writes a large file.
type FileContent = bytes | MediaFile | FileWriter


def write_content(content: FileContent, path: Path, *, link: bool) -> None:
    """Create a new file at `path`. With `link`, media that need no stripping are hard-linked."""
    if isinstance(content, bytes):
        path.write_bytes(content)
    elif not isinstance(content, MediaFile):
        with path.open("wb") as file:
            content(file)
    elif stripped := content.stripped():
        path.write_bytes(stripped)
    else:
        _copy_or_link(content.path, path, link=link)


def is_up_to_date(content: FileContent, path: Path, *, link: bool) -> bool:
    """Return whether an earlier export's unedited file is the copy or link that is wanted now."""
    if not isinstance(content, MediaFile) or path.is_symlink():
        return False
    original = content.path.stat()
    exported = path.stat()
    if link:
        is_same = os.path.samestat(original, exported)
    else:
        has_same_time = original.st_mtime_ns == exported.st_mtime_ns
        is_same = has_same_time and original.st_size == exported.st_size and exported.st_nlink == 1
    return is_same and content.stripped() is None


def _copy_or_link(source: Path, target: Path, *, link: bool) -> None:
    if link:
        with suppress(OSError):  # The folder is on another disk, or on one with no hard links.
            target.hardlink_to(source.resolve())
            return
    status = source.stat()
    source.copy(target)  # On a disk that can copy on write, this takes no space.
    with suppress(OSError):  # The time only saves the next export from copying it again.
        os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))
