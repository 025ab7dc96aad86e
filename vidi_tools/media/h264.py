"""Parse the little of H.264 that is needed to join the output of two encoders in one MP4 track.

An MP4 sample holds one frame as a sequence of NAL units, each after its length. The slices of a
frame refer, by id, to a picture parameter set (PPS), and that to a sequence parameter set (SPS).
MP4 keeps those sets in the track's avcC record. Two encoders can therefore share a track if the
record holds the sets of both, under different ids. An IDR frame is a keyframe past which no later
frame refers. See ITU-T H.264 and ISO/IEC 14496-15.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

# Values of nal_unit_type.
NAL_IDR_SLICE = 5
NAL_SEI = 6
NAL_SPS = 7
NAL_PPS = 8

SEI_DISPLAY_ORIENTATION = b"\x2f"  # The payloadType, which follows the header of an SEI unit.

_NAL_LENGTH_BYTES = 4
_FORBIDDEN_ZERO_BIT = 0x80
_NAL_UNIT_TYPE_MASK = 0x1F

_AVCC_VERSION = 1
_AVCC_MIN_BYTES = 7
_LENGTH_SIZE_MASK = 0x03
_LENGTH_SIZE_RESERVED_BITS = 0xFC
_SPS_COUNT_MASK = 0x1F
_SPS_COUNT_RESERVED_BITS = 0xE0
_SET_LENGTH_BYTES = 2

# Where a parameter set's id begins: after the NAL header and, in an SPS, the profile and level.
_SPS_ID_OFFSET = 4
_PPS_ID_OFFSET = 1
_USABLE_SET_IDS = range(31)


class NalUnit(NamedTuple):
    """A NAL unit's nal_unit_type, and its bytes with the header but without the length."""

    unit_type: int
    data: memoryview


def nal_units(sample: memoryview) -> Iterator[NalUnit]:
    """Yield the NAL units of an MP4 sample. Raise ValueError if they do not fill it exactly."""
    while sample:
        stop = _NAL_LENGTH_BYTES + int.from_bytes(sample[:_NAL_LENGTH_BYTES])
        unit = sample[_NAL_LENGTH_BYTES:stop]
        if not unit or stop > len(sample) or unit[0] & _FORBIDDEN_ZERO_BIT:
            raise ValueError("not a sequence of NAL units")
        yield NalUnit(unit[0] & _NAL_UNIT_TYPE_MASK, unit)
        sample = sample[stop:]


@dataclass(frozen=True)
class AvcConfiguration:
    """An avcC record (AVCDecoderConfigurationRecord), which FFmpeg calls a stream's extradata."""

    profile: int
    constraint_flags: int
    level: int
    sequence_parameter_sets: tuple[bytes, ...]
    picture_parameter_sets: tuple[bytes, ...]
    extension: bytes  # Further fields of the High profiles, which are kept as they are.

    @classmethod
    def parse(cls, record: bytes) -> Self:
        """Parse an avcC record. Raise ValueError unless its stream has four-byte NAL lengths."""
        if len(record) < _AVCC_MIN_BYTES:
            raise ValueError("not a usual avcC record")
        version, profile, constraint_flags, level, length_size_byte, sps_count_byte = record[:6]
        length_size = (length_size_byte & _LENGTH_SIZE_MASK) + 1
        if version != _AVCC_VERSION or length_size != _NAL_LENGTH_BYTES:
            raise ValueError("not a usual avcC record")
        sequence_sets, rest = _read_parameter_sets(record[6:], sps_count_byte & _SPS_COUNT_MASK)
        pps_count = int.from_bytes(rest[:1])
        picture_sets, extension = _read_parameter_sets(rest[1:], pps_count)
        return cls(
            profile=profile,
            constraint_flags=constraint_flags,
            level=level,
            sequence_parameter_sets=sequence_sets,
            picture_parameter_sets=picture_sets,
            extension=extension,
        )

    def __bytes__(self) -> bytes:
        record = bytearray([_AVCC_VERSION, self.profile, self.constraint_flags, self.level])
        record.append(_LENGTH_SIZE_RESERVED_BITS | (_NAL_LENGTH_BYTES - 1))
        record.append(_SPS_COUNT_RESERVED_BITS | len(self.sequence_parameter_sets))
        record += _pack_parameter_sets(self.sequence_parameter_sets)
        record.append(len(self.picture_parameter_sets))
        record += _pack_parameter_sets(self.picture_parameter_sets)
        return bytes(record + self.extension)

    @property
    def parameter_sets(self) -> tuple[bytes, ...]:
        return self.sequence_parameter_sets + self.picture_parameter_sets

    def unused_parameter_set_id(self) -> int:
        """Return the lowest id that no SPS or PPS has. Raise ValueError if none is left."""
        sps_ids = {_read_exp_golomb(sps[_SPS_ID_OFFSET:]) for sps in self.sequence_parameter_sets}
        pps_ids = {_read_exp_golomb(pps[_PPS_ID_OFFSET:]) for pps in self.picture_parameter_sets}
        return min(set(_USABLE_SET_IDS) - sps_ids - pps_ids)

    def merged_with(self, other: Self) -> Self:
        """Return a record with the parameter sets of both, and the higher profile and level."""
        more_demanding = other if other.profile > self.profile else self
        return replace(
            more_demanding,
            level=max(self.level, other.level),
            sequence_parameter_sets=self.sequence_parameter_sets + other.sequence_parameter_sets,
            picture_parameter_sets=self.picture_parameter_sets + other.picture_parameter_sets,
        )


def _read_parameter_sets(data: bytes, count: int) -> tuple[tuple[bytes, ...], bytes]:
    """Return the `count` length-prefixed sets that `data` begins with, and the bytes after them."""
    parameter_sets = []
    for _ in range(count):
        stop = _SET_LENGTH_BYTES + int.from_bytes(data[:_SET_LENGTH_BYTES])
        parameter_sets.append(data[_SET_LENGTH_BYTES:stop])
        data = data[stop:]
    if not parameter_sets or not all(parameter_sets):
        raise ValueError("parameter sets are missing")
    return tuple(parameter_sets), data


def _pack_parameter_sets(parameter_sets: Iterable[bytes]) -> bytes:
    return b"".join(len(unit).to_bytes(_SET_LENGTH_BYTES) + unit for unit in parameter_sets)


def _read_exp_golomb(data: bytes) -> int:
    """Return the unsigned Exp-Golomb number, ue(v), that `data` begins with."""
    bits = "".join(f"{byte:08b}" for byte in data[:3])  # Three bytes hold any parameter set's id.
    leading_zeros = bits.index("1")
    return int(bits[: 2 * leading_zeros + 1], 2) - 1
