"""Read back a folder that `vidi export` wrote."""

from pathlib import Path

from vidi_tools.curate.formats.entry import ReadItem, ReadOptions


def read_export(folder: Path, options: ReadOptions) -> list[ReadItem] | None:
    """Return the items of an export, or None if the folder is not one."""
    return None
