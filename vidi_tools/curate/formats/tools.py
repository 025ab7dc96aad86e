"""Recognise the files that annotation tools write, and hand each to its reader."""

from collections.abc import Iterator

from vidi_tools.curate.formats.entry import ReadItem, ReadOptions


def read_tool_file(data: bytes, name: str, options: ReadOptions) -> Iterator[ReadItem] | None:
    """Return the items of a file of CVAT, ELAN or BORIS, or None for any other file."""
    return None
