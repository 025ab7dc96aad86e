"""Folders of videos or images, named by class."""

from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path

from vidi_tools.curate.formats.entry import Entries, Entry
from vidi_tools.records.cells import find_part
from vidi_tools.records.taxonomy import Taxonomy
from vidi_tools.records.videos import IMAGE_SUFFIXES, VIDEO_SUFFIXES


def read_class_folders(root: Path, files: Iterable[Path], taxonomy: Taxonomy) -> Entries:
    """Each file whole. Its folders, the one given included, name its class and its part."""
    top = root.resolve().name
    media = [file for file in files if file.suffix.lower() in IMAGE_SUFFIXES + VIDEO_SUFFIXES]
    folders = {file: file.relative_to(root).parts[:-1] for file in media}
    names = {file: [name for name in folders[file] if not find_part(name)] for file in media}
    # A level that all files share, such as videos/, tells them nothing.
    levels = zip(*filter(None, names.values()), strict=False)
    shared = len(list(takewhile(lambda level: len(set(level)) == 1, levels)))
    for file, inner in names.items():
        known = [name for name in inner or [top] if taxonomy.find(name)]
        labels = known or inner[shared:][:1] or inner[-1:]
        parts = [name for name in (top, *folders[file]) if find_part(name)]
        yield Entry(str(file), 1, f"./{file.name}", labels=tuple(labels), split="".join(parts[-1:]))
