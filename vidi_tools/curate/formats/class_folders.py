"""Read videos and images that lie in folders named by class, as in `train/flooded/a.mp4`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from vidi_tools.curate.formats.entry import Entry, ReadItem, Remark
from vidi_tools.records.cells import find_part
from vidi_tools.records.taxonomy import Taxonomy
from vidi_tools.records.videos import MEDIA_SUFFIXES, printable_name

_MAX_KINDS_SHOWN = 20
_MAX_NAMES_SHOWN = 3  # of each kind


def read_class_folders(root: Path, files: Sequence[Path], taxonomy: Taxonomy) -> Iterator[ReadItem]:
    """Yield an entry for the whole of each video or image among `files`, which lie under `root`.

    The names of a file's folders, that of `root` included, give its classes and its split part.
    If there are any such files, remarks count and name the others.
    """
    root_name = root.resolve().name
    media = [file for file in files if _is_media(file)]
    if media:
        yield from _remark_on_skipped(
            file.relative_to(root) for file in files if not _is_media(file)
        )
    folders = {file: file.relative_to(root).parts[:-1] for file in media}
    class_folders = {file: _without_parts(folders[file]) for file in media}
    shared_depth = _shared_depth(class_folders.values())
    for file, names in class_folders.items():
        known_classes = [name for name in names or [root_name] if taxonomy.find(name)]
        yield Entry(
            file=str(file),
            line=1,
            video=f"./{file.name}",
            labels=tuple(known_classes) or _guess_class(names, shared_depth),
            split=_innermost_part([root_name, *folders[file]]),
        )


def _is_media(file: Path) -> bool:
    # Decoding is no test: a camera's raw file opens as its thumbnail, and so does half a download.
    return file.suffix.lower() in MEDIA_SUFFIXES


def _remark_on_skipped(files: Iterable[Path]) -> Iterator[Remark]:
    """Yield a remark for each suffix of some files, with their number and the first few names."""
    names_by_suffix = defaultdict(list)
    for file in files:
        names_by_suffix[file.suffix.lower()].append(printable_name(file.as_posix()))
    kinds = sorted(names_by_suffix.values(), key=len, reverse=True)
    rare_kinds = [name for names in kinds[_MAX_KINDS_SHOWN:] for name in names]
    for names in filter(None, [*kinds[:_MAX_KINDS_SHOWN], rare_kinds]):
        count = "1 file" if len(names) == 1 else f"{len(names):,} files"
        shown = ", ".join(names[:_MAX_NAMES_SHOWN]) + (", ..." if names[_MAX_NAMES_SHOWN:] else "")
        yield Remark(f"skipped {count} not named as a video or an image that vidi reads: {shown}")


def _without_parts(folder_names: Sequence[str]) -> list[str]:
    """Return the folder names that do not name a split part, such as `train`."""
    return [name for name in folder_names if not find_part(name)]


def _innermost_part(folder_names: Sequence[str]) -> str:
    """Return the last of the folder names that names a split part, or "" if none does."""
    return next((name for name in reversed(folder_names) if find_part(name)), "")


def _shared_depth(folder_paths: Iterable[Sequence[str]]) -> int:
    """Return the number of leading folder names that all the non-empty paths have in common."""
    non_empty = [path for path in folder_paths if path]
    depth = 0
    for names_at_level in zip(*non_empty, strict=False):
        if len(set(names_at_level)) > 1:
            break
        depth += 1
    return depth


def _guess_class(folder_names: Sequence[str], shared_depth: int) -> tuple[str, ...]:
    """Return the one label, if any, of a file none of whose folders names a known class.

    A level that all files share, such as videos/, says nothing about a file. So the label is the
    first folder below the shared levels, or failing that the innermost folder.
    """
    if len(folder_names) > shared_depth:
        return (folder_names[shared_depth],)
    return tuple(folder_names[-1:])
