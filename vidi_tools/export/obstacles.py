"""Refuse a folder in which an export would replace a user's file, or leave a clip in two parts."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from vidi_tools.errors import UsageError
from vidi_tools.records.cells import find_part
from vidi_tools.records.export_names import MEDIA_KEY

# What a path keeps of a clip's or a shard's name when the file is converted or given a suffix.
_EXPORTED_NAME = re.compile(
    rf"(?<![0-9a-f]){MEDIA_KEY}(?![0-9a-f])|[\w-]{{11}}_\d{{6}}_\d{{6}}|-\d{{6}}\.tar"
)
_MAX_NAMES_IN_MESSAGE = 5


def refuse_obstacles(
    folder: Path, *, new: Collection[str], intact: Collection[str], edited: Iterable[str]
) -> None:
    """Raise `UsageError` unless the `new` files can take the place of an earlier export's.

    Its `edited` files are never deleted. One that gives clips a part may not stay either, because
    they can now belong to another.
    """
    in_the_way = {name for name in new if name not in intact and os.path.lexists(folder / name)}
    in_the_way.update(filter(_gives_parts, edited))
    subfolders = {parent for name in {*map(os.path.dirname, new)} for parent in _lineage(name)}
    in_the_way |= {name for name in subfolders if _is_no_plain_folder(folder / name)}
    if in_the_way:
        raise _refusal(folder, in_the_way, "is not as an export left it")
    if misplaced := set(_misplaced_files(folder, new, intact)):
        raise _refusal(folder, misplaced, "is named after clips that do not belong in that part")


def _gives_parts(name: str) -> bool:
    """Return whether a file is in a part's folder, is named after a part, or is a list of clips."""
    top_stem = name.partition("/")[0].partition(".")[0]
    return bool(find_part(top_stem)) or name.endswith(".csv")


def _lineage(subfolder: str) -> list[str]:
    """Return a relative folder and those above it: `a/b` and `a`."""
    return [subfolder, *_lineage(subfolder.rpartition("/")[0])] if subfolder else []


def _is_no_plain_folder(path: Path) -> bool:
    """Return whether a path is taken by a file, or by a link that would lead out of the export."""
    return path.is_symlink() or path.is_file()


def _misplaced_files(folder: Path, new: Iterable[str], intact: Collection[str]) -> Iterator[str]:
    """Yield the user's files that lie in a part's folder, and are named after another's clip."""
    names_by_part = defaultdict(set)
    for name in new:
        part, _, rest = name.partition("/")
        names_by_part[find_part(part)].update(_EXPORTED_NAME.findall(rest))
    for subfolder in folder.glob("*/"):
        if not (part_of_folder := find_part(subfolder.name)):
            continue
        for parent, _, files in subfolder.walk():
            prefix = parent.relative_to(folder).as_posix()
            for name in (f"{prefix}/{file}" for file in files if not file.startswith(".")):
                is_at_home = names_by_part[part_of_folder].issuperset(_EXPORTED_NAME.findall(name))
                if name not in intact and not is_at_home:
                    yield name


def _refusal(folder: Path, names: Collection[str], reason: str) -> UsageError:
    first, *others = sorted(names)
    if not others:
        return UsageError(f"{folder / first} {reason}. Move it, or give another folder.")
    examples = ", ".join(others[:_MAX_NAMES_IN_MESSAGE])
    return UsageError(
        f"{folder / first} {reason}. The same holds for {len(others):,} more, such as {examples}. "
        "Move them, or give another folder."
    )
