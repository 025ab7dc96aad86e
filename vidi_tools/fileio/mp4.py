"""Walk the boxes that an MP4 file is made of."""

import mmap
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_HEADER_BYTES = 8


class LayoutError(Exception):
    """The file is malformed, or not laid out so that its fragments can be fetched alone."""


class Box(NamedTuple):
    """A box's type, and the byte offsets of its header, its body and its end."""

    kind: bytes
    first: int
    body: int
    stop: int


def read_boxes(data: bytes | mmap.mmap, first: int = 0, stop: int | None = None) -> Iterator[Box]:
    """Yield the boxes that begin in `data[first:stop]`. The last may end beyond the data."""
    while first + _HEADER_BYTES <= min(len(data), stop or len(data)):
        size = int.from_bytes(data[first : first + 4])
        body = first + _HEADER_BYTES
        if size == 1:  # The true size follows, in 64 bits.
            size = int.from_bytes(data[body : body + 8])
            body += 8
        if size < _HEADER_BYTES:
            raise LayoutError("a box has no size")
        yield Box(data[first + 4 : first + 8], first, body, first + size)
        first += size


def find_boxes(data: bytes | mmap.mmap, path: str, parent: Box | None = None) -> list[Box]:
    """Return all the boxes at a path such as `moov/trak`, in `parent` or else in the whole file."""
    boxes = [parent or Box(kind=b"", first=0, body=0, stop=len(data))]
    for kind in path.encode().split(b"/"):
        children: list[Box] = []
        for box in boxes:
            children += read_boxes(data, box.body, box.stop)
        boxes = [child for child in children if child.kind == kind]
    return boxes


def is_whole_mp4(path: Path) -> bool:
    """Return whether a file's boxes fill it exactly, which those of a truncated file never do."""
    size = path.stat().st_size
    if size < _HEADER_BYTES:
        return False
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        try:
            boxes = list(read_boxes(data))
        except LayoutError:
            return False
    return boxes[-1].stop == size and {b"moov", b"mdat"} <= {box.kind for box in boxes}
