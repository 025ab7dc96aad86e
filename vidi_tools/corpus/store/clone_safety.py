"""Refuse a corpus whose git repository could make vidi read or write outside the corpus folder.

A corpus may be a clone of a stranger's repository, in which two kinds of file are unsafe. Local
state, such as vidi.local.toml, names paths that vidi trusts as this machine's own. A symbolic link
redirects what vidi reads and writes. Links that the user made are not in git, and are followed.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from vidi_tools.corpus.store import layout
from vidi_tools.corpus.store.git import git
from vidi_tools.errors import UsageError

# These are prefixes, so that they also cover SQLite's vidi.db-journal.
_LOCAL_STATE_PREFIXES = (layout.DATABASE, layout.LOCAL_SETTINGS, ".vidi")
# The files and folders at the top of a corpus that vidi reads or writes.
_PATHS_THAT_VIDI_USES = {
    "annotations",
    "clips",
    "sequences",
    "runs",
    layout.SETTINGS,
    ".gitignore",
    ".gitattributes",
    ".github",
    ".pre-commit-config.yaml",
}
_GIT_SYMLINK_MODE = b"120000"


class _TrackedFile(NamedTuple):
    """A file that git tracks, by its path from the corpus folder."""

    name: str
    is_symlink: bool


def refuse_unsafe_clone(root: Path) -> None:
    """Raise `UsageError` if git tracks local state, or a symbolic link at a path that vidi uses."""
    for file in _tracked_files(root):
        if _is_unsafe(file) and os.path.lexists(root / file.name):
            kind = "a link" if file.is_symlink else "one machine's own state"
            raise UsageError(
                f"{file.name!r} is in git, and is {kind}, which could lead vidi outside this "
                "corpus. Remove it with `git rm`."
            )


def _is_unsafe(file: _TrackedFile) -> bool:
    top_level_name = file.name.partition("/")[0].casefold()  # A disk may ignore letter case.
    if top_level_name.startswith(_LOCAL_STATE_PREFIXES):
        return True
    return file.is_symlink and top_level_name in _PATHS_THAT_VIDI_USES


def _tracked_files(root: Path) -> Iterator[_TrackedFile]:
    """Yield each file under `root` that git tracks. Outside a repository there are none."""
    # Each entry is `MODE HASH STAGE<tab>NAME`, and ends in a NUL.
    listing = git(root, "ls-files", "--stage", "-z", "--recurse-submodules") or b""
    for entry in listing.split(b"\0")[:-1]:
        details, _, name = entry.partition(b"\t")
        yield _TrackedFile(os.fsdecode(name), is_symlink=details.startswith(_GIT_SYMLINK_MODE))
