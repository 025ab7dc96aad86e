"""The little of H.264's syntax that joining two encoders' output needs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

IDR, SPS, PPS = 5, 7, 8


def units(sample: memoryview) -> Iterator[tuple[int, memoryview]]:
    """The type and bytes of each NAL unit of an MP4 sample. ValueError if they do not add up."""
    while sample:
        stop = 4 + int.from_bytes(sample[:4])
        if not 4 < stop <= len(sample) or sample[4] & 0x80:
            raise ValueError("not a sequence of NAL units")
        yield sample[4] & 0x1F, sample[4:stop]
        sample = sample[stop:]


@dataclass(frozen=True)
class Configuration:
    """An avcC record: the parameter sets that slices refer to by id."""

    profile: bytes  # The profile and its constraint flags.
    level: int
    sequence_sets: tuple[bytes, ...]
    picture_sets: tuple[bytes, ...]
    extension: bytes

    @classmethod
    def parse(cls, record: bytes) -> Configuration:
        """ValueError unless this is an avcC record of a stream with four-byte unit lengths."""
        if len(record) < 7 or record[0] != 1 or record[4] & 3 != 3:
            raise ValueError("not a usual avcC record")
        sequence_sets, rest = _read_sets(record[5] & 0x1F, record[6:])
        picture_sets, rest = _read_sets(int.from_bytes(rest[:1]), rest[1:])
        return cls(record[1:3], record[3], sequence_sets, picture_sets, rest)

    def __bytes__(self) -> bytes:
        record = bytes([1, *self.profile, self.level, 0xFF])
        for marker, sets in (0xE0, self.sequence_sets), (0, self.picture_sets):
            record += bytes([marker | len(sets)])
            record += b"".join(len(unit).to_bytes(2) + unit for unit in sets)
        return record + self.extension

    def unused_id(self) -> int:
        """An id for both of another encoder's sets. ValueError if none is left."""
        used = {_golomb(unit[4:]) for unit in self.sequence_sets}
        used |= {_golomb(unit[1:]) for unit in self.picture_sets}
        return min(set(range(31)) - used)

    def joined(self, other: Configuration) -> Configuration:
        """A record with the sets of both, which announces the more demanding profile."""
        return replace(
            max(self, other, key=lambda configuration: configuration.profile[0]),
            level=max(self.level, other.level),
            sequence_sets=self.sequence_sets + other.sequence_sets,
            picture_sets=self.picture_sets + other.picture_sets,
        )


def _read_sets(count: int, data: bytes) -> tuple[tuple[bytes, ...], bytes]:
    sets = []
    for _ in range(count):
        stop = 2 + int.from_bytes(data[:2])
        sets.append(data[2:stop])
        data = data[stop:]
    if not sets or not all(sets):
        raise ValueError("parameter sets are missing")
    return tuple(sets), data


def _golomb(data: bytes) -> int:
    """The Exp-Golomb number that the bytes begin with."""
    bits = "".join(f"{byte:08b}" for byte in data[:3])
    return int(bits[: 2 * bits.index("1") + 1], 2) - 1
