"""Find where the samples of an MP4 track, such as its frames, lie in the file."""

import mmap
import struct
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from vidi_tools.fileio.mp4 import Box, LayoutError, find_boxes, read_boxes

SAMPLE_TABLE_PATH = "mdia/minf/stbl"  # from a track's box


class SampleTable:
    """The samples that a track's header lists. Each is given as the offsets of its bytes."""

    def __init__(self, data: mmap.mmap, track: Box) -> None:
        [table] = find_boxes(data, SAMPLE_TABLE_PATH, track)
        boxes = read_boxes(data, table.body, table.stop)
        # Each of these begins with four bytes of version and flags.
        self._bodies = {box.kind: data[box.body + 4 : box.stop] for box in boxes}
        self._file_size = len(data)

        common_size, self._count = struct.unpack_from(">II", self._bodies[b"stsz"])
        if common_size * self._count > self._file_size:
            raise LayoutError("the samples are larger than the file")
        sizes = [common_size] * self._count if common_size else self._entries(b"stsz")[1:]
        self._bytes_before = list(accumulate(sizes, initial=0))

        is_large = b"co64" in self._bodies
        self._chunks = self._entries(b"co64", "Q") if is_large else self._entries(b"stco")
        self._first_in_chunk = list(accumulate(self._samples_per_chunk(), initial=0))

    def samples(self) -> Iterator[range]:
        return map(self._sample, range(self._count))

    def key_samples(self) -> Iterator[range]:
        """Yield the samples at which decoding can start."""
        if b"stss" not in self._bodies:
            return self.samples()
        return (self._sample(number - 1) for number in self._entries(b"stss"))

    def _sample(self, index: int) -> range:
        chunk = bisect_right(self._first_in_chunk, index) - 1
        origin = self._chunks[chunk] - self._bytes_before[self._first_in_chunk[chunk]]
        sample = range(origin + self._bytes_before[index], origin + self._bytes_before[index + 1])
        if sample.stop > self._file_size:
            raise LayoutError("a sample lies beyond the file")
        return sample

    def _samples_per_chunk(self) -> Iterator[int]:
        runs = self._entries(b"stsc")
        count_from_chunk = dict(zip(runs[::3], runs[1::3], strict=True))
        count = 0
        for number in range(1, len(self._chunks) + 1):
            count = count_from_chunk.get(number, count)
            yield count

    def _entries(self, kind: bytes, code: str = "I") -> tuple[int, ...]:
        """Return the numbers in a box after its first, which is their count in all but `stsz`."""
        entries = self._bodies[kind][4:]
        return struct.unpack(f">{len(entries) // struct.calcsize(code)}{code}", entries)
