"""Folders of videos or images, named by class."""

from collections.abc import Iterable
from pathlib import Path

from vidi_tools.curate.formats.entry import Entries, Entry
from vidi_tools.records.cells import find_part
from vidi_tools.records.taxonomy import Taxonomy
from vidi_tools.records.videos import IMAGE_SUFFIXES, VIDEO_SUFFIXES


def read_class_folders(root: Path, files: Iterable[Path], taxonomy: Taxonomy) -> Entries:
    """Each file whole. Its folders, the one given included, name its class and its part."""
    root_name = root.resolve().name
    for file in files:
        if file.suffix.lower() in IMAGE_SUFFIXES + VIDEO_SUFFIXES:
            inner = file.relative_to(root).parts[:-1]
            names = [root_name, *inner]
            classes = [name for name in names if taxonomy.find(name)]
            labels = classes or [name for name in inner if not find_part(name)][:1]
            parts = [name for name in names if find_part(name) and name not in classes]
            yield Entry(
                str(file), 1, f"./{file.name}", labels=tuple(labels), split="".join(parts[-1:])
            )
