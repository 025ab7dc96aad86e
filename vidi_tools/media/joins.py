"""Give one steady clock to an MPEG stream whose timestamps restart or jump.

Such a file is made of parts, as `cat a.ts b.ts` is, and nothing but its packets tells where they
join. Each part is shifted to begin where the one before it ends, as FFmpeg's own program does.
Times here are in ticks of MPEG's 90 kHz clock, which all the streams of a file share.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import av

JOINABLE_FORMATS = ("mpegts", "mpeg")  # The names of FFmpeg's demuxers.

_TICKS_PER_SECOND = 90_000
_MIN_JUMP = 10 * _TICKS_PER_SECOND  # As in FFmpeg, a shorter gap is time that really passed.
_MAX_SILENT_STILL = 3600 * _TICKS_PER_SECOND
# Packet counters restart at a join, so the demuxer flags one of the packets before it as corrupt.
_FLAGGED_BEFORE_JOIN = 2


class _Stamp(NamedTuple):
    """What the search for joins needs to know of one packet."""

    position: int  # In bytes. Packets that share a PES packet share its position.
    pts: int
    dts: int
    duration: int
    is_keyframe: bool
    is_corrupt: bool


@dataclass(frozen=True)
class Joins:
    """Where the parts of a file begin, and how far to shift each."""

    shifts: list[int]
    starts: dict[str, list[int]]  # By kind of stream, the byte position of each later part.
    falsely_corrupt: set[int]  # The byte positions of video packets that only a join has flagged.
    keyframe_times: list[int]  # On the steady clock.
    keyframe_positions: list[int]

    def keyframe_before(self, time: int) -> int:
        """Return the byte position of the last keyframe shown by `time`, or else of the first."""
        return self.keyframe_positions[max(0, bisect_right(self.keyframe_times, time) - 1)]

    def retime(self, packets: Iterable[av.Packet[Any]], kind: str) -> Iterator[av.Packet[Any]]:
        """Yield the packets of the video or of the audio, on the steady clock."""
        position = None
        for packet in packets:
            position = packet.pos or position
            if position is None:  # The rest of a PES packet that began before a seek.
                continue
            shift = self.shifts[bisect_right(self.starts[kind], position)]
            if packet.pts is not None:
                packet.pts += shift
            if packet.dts is not None:
                packet.dts += shift
            if position in self.falsely_corrupt:
                packet.is_corrupt = False
            yield packet


def find_joins(packets: Iterable[av.Packet[Any]]) -> Joins | None:
    """Read all packets of a file's video and audio. Return None if the file is of one piece."""
    video, audio = _read_stamps(packets)
    firsts = [index for index in range(1, len(video)) if _begins_part(video, index, audio)]
    if not firsts:
        return None
    parts = [video[first:stop] for first, stop in pairwise([0, *firsts, len(video)])]
    shifts = [0]
    for before, after in pairwise(parts):
        shifts.append(shifts[-1] + _shift_between(before, after, audio))
    keyframes = sorted(
        (stamp.pts + shift, stamp.position)
        for part, shift in zip(parts, shifts, strict=True)
        for stamp in part
        if stamp.is_keyframe
    )
    if not keyframes:
        return None
    return Joins(
        shifts=shifts,
        starts={
            "video": [part[0].position for part in parts[1:]],
            "audio": _audio_starts(parts, audio),
        },
        falsely_corrupt={stamp.position for first in firsts for stamp in _near_join(video, first)},
        keyframe_times=[time for time, _ in keyframes],
        keyframe_positions=[position for _, position in keyframes],
    )


def _read_stamps(packets: Iterable[av.Packet[Any]]) -> tuple[list[_Stamp], list[_Stamp]]:
    """Return the stamps of the video's packets and of the audio's, in the file's order."""
    stamps: dict[str, list[_Stamp]] = {"video": [], "audio": []}
    for packet in packets:
        if not packet.size or packet.dts is None or packet.stream is None:
            continue
        earlier = stamps[packet.stream.type]
        stamp = _Stamp(
            position=packet.pos or (earlier[-1].position if earlier else 0),
            pts=packet.dts if packet.pts is None else packet.pts,
            dts=packet.dts,
            duration=packet.duration or 0,
            is_keyframe=packet.is_keyframe,
            is_corrupt=packet.is_corrupt,
        )
        earlier.append(stamp)
    return stamps["video"], stamps["audio"]


def _near_join(video: Sequence[_Stamp], first: int) -> Sequence[_Stamp]:
    """Return the packets that the demuxer may flag if a part begins at the index `first`."""
    return video[max(0, first - _FLAGGED_BEFORE_JOIN) : first + 1]


def _begins_part(video: Sequence[_Stamp], index: int, audio: Sequence[_Stamp]) -> bool:
    """Return whether the clock or the packet counters break just before a video packet."""
    stamp = video[index]
    if stamp.is_keyframe and any(near.is_corrupt for near in _near_join(video, index)):
        return True
    return _clock_breaks(video[index - 1], stamp, audio)


def _clock_breaks(before: _Stamp, after: _Stamp, audio: Sequence[_Stamp]) -> bool:
    """Return whether the clock restarts or jumps between two video packets."""
    gap = after.dts - before.dts
    if gap < 0:
        # A small step back within a group of pictures is only a badly stamped frame.
        return after.is_keyframe or gap < -_TICKS_PER_SECOND
    if gap <= _MIN_JUMP:
        return False
    # A still leaves a gap too. But its sound goes on, and the next frame builds on the last.
    middle = before.dts + gap // 2
    next_sound = bisect_right(audio, before.position, key=lambda stamp: stamp.position)
    for index in range(max(1, next_sound), len(audio)):
        if _is_break_in_sound(audio[index - 1], audio[index]):
            break
        if audio[index - 1].dts <= middle <= audio[index].dts:
            return False
    return after.is_keyframe or gap > _MAX_SILENT_STILL


def _is_break_in_sound(before: _Stamp, after: _Stamp) -> bool:
    return not 0 <= after.dts - before.dts <= _MIN_JUMP


def _shift_between(
    before: Sequence[_Stamp], after: Sequence[_Stamp], audio: Sequence[_Stamp]
) -> int:
    """Return the shift that makes a part follow the one before it, if it does not already."""
    last = max(before, key=lambda stamp: stamp.pts)
    first_pts = min(stamp.pts for stamp in after)
    if first_pts > last.pts and not _clock_breaks(before[-1], after[0], audio):
        return 0
    last_duration = last.duration or _TICKS_PER_SECOND // 25
    return last.pts + last_duration - first_pts


def _audio_starts(parts: Sequence[Sequence[_Stamp]], audio: Sequence[_Stamp]) -> list[int]:
    """Return the byte position at which the sound of each later part begins.

    Sound is stored a little before or after its picture, so its own break counts if it has one.
    """
    breaks = [
        after.position for before, after in pairwise(audio) if _is_break_in_sound(before, after)
    ]
    starts = []
    for before, after in pairwise(parts):
        join = after[0].position
        earliest = bisect_right(breaks, before[len(before) // 2].position)
        latest = bisect_right(breaks, after[-1].position)
        distances = {position: abs(position - join) for position in breaks[earliest:latest]}
        starts.append(min(distances, key=distances.__getitem__, default=join))
    return starts
