"""Turn the paths that an annotation tool wrote, on another machine, into files on this one.

A file that is not at hand is known by its name alone, so two with one name must be told apart.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from vidi_tools.curate.formats.entry import Entry, ReadItem, Remark
from vidi_tools.errors import InvalidError


def file_name(path: str) -> str:
    """Return the last part of a path that has either kind of slash."""
    return PureWindowsPath(path).name


def exported_task_error(name: str) -> InvalidError:
    """Return the error for a task of `vidi export`, whose video is a clip and not a source."""
    message = "these are tasks from `vidi export`. Apply them with `vidi import --update`."
    return InvalidError("unreadable", message, name)


def name_absent_files(items: Iterable[ReadItem]) -> Iterator[ReadItem]:
    """Yield the items, with each path that leads to no file replaced by a name of its own.

    That is the file's name, under which it may lie beside the annotations. If other paths end in
    that name too, the folders that tell them apart go before it, as in `monday_clip.mp4`.
    """
    items = list(items)
    entries = (item for item in items if isinstance(item, Entry) and item.may_be_absent)
    named = {(entry.file, entry.video) for entry in entries if "://" not in entry.video}
    absent = {(file, path) for file, path in named if not _leads_to_file(file, path)}
    paths_by_name = defaultdict(set)
    for _, path in absent:
        paths_by_name[file_name(path)].add(path)
    new_names: dict[str, str] = {}
    for name, paths in sorted(paths_by_name.items()):
        distinct = _distinct_names(paths)
        new_names |= distinct
        if len(names := sorted(set(distinct.values()))) > 1:
            yield Remark(
                f"{len(names):,} files are named {name}, so they are kept apart as "
                f"{', '.join(names)[:200]}. Name them so for `vidi fetch --from`."
            )
    for item in items:
        if isinstance(item, Entry) and (item.file, item.video) in absent:
            yield replace(item, video=new_names[item.video])
        else:
            yield item


def _leads_to_file(annotation_file: str, path: str) -> bool:
    folders = (Path(annotation_file).parent, Path())
    return any((folder / path.replace("\\", "/")).is_file() for folder in folders)


def _distinct_names(paths: Collection[str]) -> dict[str, str]:
    """Return a name for each path, made of as few of its last parts as tell the paths apart."""
    parts = {path: tuple(filter(None, path.replace("\\", "/").split("/"))) for path in paths}
    file_count = len(set(parts.values()))
    depth = 1
    while len({each[-depth:] for each in parts.values()}) < file_count:
        depth += 1
    return {path: "_".join(each[-depth:]) for path, each in parts.items()}
