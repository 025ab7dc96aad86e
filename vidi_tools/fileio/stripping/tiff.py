"""Strip a TIFF or a BigTIFF, whose parts point to each other by their offsets.

The parts that make the picture are copied to the same offsets in a file of zeros. So no offset
changes, and data that an editor left behind with nothing pointing to it goes too.
"""

import struct
from typing import NamedTuple

from vidi_tools.fileio.mp4 import LayoutError

# The tags of the offsets of image data, each with that of the lengths: strips, tiles and old JPEG.
_DATA_TAGS = {273: 279, 324: 325, 513: 514}
_OLD_JPEG_TABLE_TAGS = {519, 520, 521}
_PICTURE_TAGS = {
    *_DATA_TAGS,
    *_DATA_TAGS.values(),
    *(254, 255, 256, 257, 258, 266, 274, 277, 278, 284, 297, 322, 323, 338, 339),  # layout
    *(259, 292, 293, 317, 347, 512, 515),  # compression
    *(282, 283, 296),  # resolution
    *(262, 280, 281, 290, 291, 301, 318, 319, 320, 332, 334, 336, 340, 341, 342),  # colour
    *(529, 530, 531, 532, 34675),  # YCbCr, and the colour profile
}
# The `struct` format of one value, by the number of its type.
_VALUE_FORMATS = {
    **{1: "B", 2: "c", 3: "H", 4: "I", 5: "2I", 6: "b", 7: "c", 8: "h", 9: "i", 10: "2i"},
    **{11: "f", 12: "d", 13: "I", 16: "Q", 17: "q", 18: "Q"},
}


class _Entry(NamedTuple):
    """One tag in a page's directory."""

    tag: int
    value_type: int
    length: int  # the number of values
    field: bytes  # the values if they fit, or else their offset


def strip_tiff(data: bytes) -> bytes:
    return _Stripper(data).strip()


class _Stripper:
    """The copying of one file's pages."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._stripped = bytearray(len(data))
        self._order = "<" if data.startswith(b"II") else ">"
        is_big = b"+" in data[2:4]
        self._offset = struct.Struct(self._order + ("Q" if is_big else "I"))
        self._count = struct.Struct(self._order + ("Q" if is_big else "H"))
        self._entry = struct.Struct(self._order + ("HHQ8s" if is_big else "HHI4s"))

    def strip(self) -> bytes:
        # The header is as long as two offsets, and the second is that of the first page.
        self._copy(0, 2 * self._offset.size)
        (page,) = self._offset.unpack_from(self._data, self._offset.size)
        seen = set()
        while 0 < page < len(self._data) and page not in seen:
            seen.add(page)
            page = self._copy_page(page)
        if not seen:
            raise LayoutError("no page")
        return bytes(self._stripped)

    def _copy_page(self, first: int) -> int:
        """Copy the picture whose directory is at `first`, and return the next one's offset."""
        (count,) = self._count.unpack_from(self._data, first)
        table = first + self._count.size
        stop = table + count * self._entry.size
        entries = list(map(_Entry._make, self._entry.iter_unpack(self._data[table:stop])))
        (next_page,) = self._offset.unpack_from(self._data, stop)
        if any(entry.tag in _OLD_JPEG_TABLE_TAGS for entry in entries):
            raise LayoutError("tables of unknown length")

        kept = {entry.tag: entry for entry in entries if entry.tag in _PICTURE_TAGS}
        values = {tag: self._copy_values(entry) for tag, entry in kept.items()}
        for tag in _DATA_TAGS.keys() & kept.keys():
            offsets = self._integers(kept[tag], values[tag])
            lengths = self._integers(kept[_DATA_TAGS[tag]], values[_DATA_TAGS[tag]])
            for offset, length in zip(offsets, lengths, strict=True):
                self._copy(offset, length)

        rows = b"".join(self._entry.pack(*entry) for entry in kept.values())
        directory = self._count.pack(len(kept)) + rows + self._offset.pack(next_page)
        self._stripped[first : first + len(directory)] = directory
        return int(next_page)

    def _copy_values(self, entry: _Entry) -> bytes:
        """Return the bytes of a tag's values, and copy them if they lie outside the directory."""
        size = entry.length * struct.calcsize(self._order + _VALUE_FORMATS[entry.value_type])
        if size <= len(entry.field):
            return entry.field[:size]
        (offset,) = self._offset.unpack(entry.field)
        self._copy(offset, size)
        return self._data[offset : offset + size]

    def _integers(self, entry: _Entry, values: bytes) -> tuple[int, ...]:
        if entry.value_type not in (3, 4, 16):
            raise LayoutError("an offset is no integer")
        return struct.unpack(
            f"{self._order}{entry.length}{_VALUE_FORMATS[entry.value_type]}", values
        )

    def _copy(self, offset: int, length: int) -> None:
        self._stripped[offset : offset + length] = self._data[offset : offset + length]
