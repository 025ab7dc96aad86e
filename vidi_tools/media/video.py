"""Decode a video stream into frames with reliable timestamps.

Times here are in ticks of the stream's own clock, unless they are said to be seconds.
"""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import Self

import av
from av import VideoFrame

from vidi_tools.media.reader import MediaError, Packet, StreamReader, damaged_error
from vidi_tools.media.timing import rational_to_fraction

_MAX_REORDERED_FRAMES = 16  # No codec holds back more frames than this.
_DEFAULT_FRAME_RATE = Fraction(25)


class Video(StreamReader):
    """A context manager that decodes a file's main video stream. An image has one frame."""

    first_frame: VideoFrame  # The first frame that is displayed.
    first_pts: int  # The pts of that frame, which is source time 0.
    frame_rate: Fraction  # The average, in frames a second.
    frame_interval: int  # The average time from one frame to the next.
    has_display_times: bool  # Whether the packets' pts can be trusted. If not, dts stands in.

    def __init__(self, path: Path) -> None:
        super().__init__(path, "video")

    def __enter__(self) -> Self:
        super().__enter__()
        try:
            self._read_timeline()
        except BaseException as error:
            # This closes the file, and turns FFmpeg's errors into MediaError.
            self.__exit__(type(error), error, error.__traceback__)
            raise
        return self

    def _read_timeline(self) -> None:
        """Set the attributes above from the stream's header and first packets."""
        rate = self.stream.average_rate or self.stream.guessed_rate
        self.frame_rate = rational_to_fraction(rate) if rate else _DEFAULT_FRAME_RATE
        self.frame_interval = max(1, round(1 / (self.frame_rate * self.time_base)))

        packets = self.from_start()
        opening = list(islice(packets, _MAX_REORDERED_FRAMES))
        if not opening:
            raise damaged_error(self.path)
        self._first_dts = opening[0].dts or 0
        self.has_display_times = self._records_display_times(opening)

        frame = self._decode_first_frame(opening, packets)
        if frame is None or frame.pts is None:
            # FFmpeg fails alike on a broken picture and on one past its limit.
            cause = "is damaged, cut short, or past the limit of 16,000 by 16,000 pixels"
            raise MediaError(f"{self.path} {cause}. Get a new or smaller copy of it.")
        self.first_frame = frame
        self.first_pts = frame.pts

    def _records_display_times(self, opening: Sequence[Packet]) -> bool:
        """Return whether the stream's pts give the display order, judging by its first packets."""
        if not self.decoder.has_b_frames:
            return True
        # AVI, and files copied from it, record when to decode a frame but not when to show it.
        if self.container.format.name == "avi":
            return False
        return any(packet.pts != packet.dts for packet in opening)

    def _decode_first_frame(
        self, opening: Sequence[Packet], rest: Iterator[Packet]
    ) -> VideoFrame | None:
        """Return the first displayed frame, by decoding just one packet where that is enough."""
        if self.has_display_times and _begins_with_first_frame(opening):
            frame = next(self.decode(opening[:1]), None)
            if frame is not None:
                return frame
        packets = _from_first_keyframe(chain(opening, rest))
        return next(self.decode(packets), None)

    def decode(self, packets: Iterable[Packet], start: int | None = None) -> Iterator[VideoFrame]:
        """Yield the packets' frames in display order, with `pts` repaired to rise strictly.

        If `start` is given, some frames before it may be left out, to save time.
        """
        previous_pts = None
        for frame in self._run_decoder(packets, start):
            pts = frame.pts if self.has_display_times else frame.dts
            if previous_pts is None:
                pts = pts or 0
            elif pts is None or pts < previous_pts:
                pts = previous_pts + self.frame_interval
            elif pts == previous_pts:
                pts += 1
            frame.pts = previous_pts = pts
            yield frame

    def _run_decoder(self, packets: Iterable[Packet], start: int | None) -> Iterator[VideoFrame]:
        """Reset the decoder, feed it the packets, and flush it."""
        decoder = self.decoder
        decoder.flush_buffers()
        # Only in H.264 is it certain that no frame depends on a "non-reference" one.
        may_skip = decoder.name == "h264" and self.has_display_times
        for packet in packets:
            is_early = start is not None and packet.pts is not None and packet.pts < start
            decoder.skip_frame = "NONREF" if may_skip and is_early else "DEFAULT"
            yield from decoder.decode(packet)
        yield from decoder.decode(None)

    def packets_before(self, packets: Iterator[Packet], end: int) -> Iterator[Packet]:
        """Yield `packets` from their first keyframe until all frames before `end` can be decoded.

        A few later frames come along. Raise MediaError if a needed packet is corrupt or missing.
        """
        for packet in _from_first_keyframe(packets):
            is_past_end = packet.dts is not None and packet.dts >= end
            if packet.is_corrupt:
                is_needed = not is_past_end and (packet.pts is None or packet.pts < end)
                if is_needed:
                    raise damaged_error(self.path)
                break
            yield packet
            if is_past_end:
                return
        self.raise_if_truncated(end * self.time_base)

    def frames(self, start: int, end: int) -> Iterator[VideoFrame]:
        """Yield exactly the frames of [start, end), each with its `duration` in a clip set."""
        pending = None  # A frame is held back until the next one tells how long it lasts.
        for frame in self.frames_around(start, end):
            assert frame.pts is not None
            if pending is not None:
                assert pending.pts is not None
                pending.duration = self.frame_duration(pending.pts, frame.pts, end)
                yield pending
            if frame.pts >= end:
                return
            if frame.is_corrupt:
                raise damaged_error(self.path)
            pending = frame if frame.pts >= start else None
        if pending is not None:
            pending.duration = self.frame_interval
            yield pending

    def frames_around(self, start: int, end: int) -> Iterator[VideoFrame]:
        """Seek, and return the frames of [start, end) together with some before and after."""
        for attempt in self.seek_attempts(start * self.time_base):
            frames = self.decode(self.packets_before(attempt.packets, end), start)
            first = next(frames, None)
            if first is None or first.pts is None:
                continue
            # In AVI, a frame that only the file's end flushes out has no time of its own.
            is_timed = self.has_display_times or first.dts is not None
            if attempt.is_from_start or (is_timed and first.pts <= start):
                return chain([first], frames)
        return iter(())

    def frame_duration(self, pts: int, next_pts: int, end: int) -> int:
        """Return for how many ticks a frame is displayed in a clip that ends at `end`.

        A frame lasts until the next one, but a long still does not stretch the clip past its end.
        """
        gap = next_pts - pts
        is_still = gap >= 2 * self.frame_interval
        return min(gap, end - pts) if is_still else gap

    def duration(self) -> Fraction:
        """Return the seconds from the first frame to the end of the last.

        The header's duration may be absent or wrong, so it only says where to start looking.
        """
        claimed_duration = Fraction(self.container.duration or 0, av.time_base)
        claimed_end = self.first_pts * self.time_base + claimed_duration
        origin = self.first_pts if self.has_display_times else self._first_dts
        for attempt in self.seek_attempts(claimed_end):
            try:
                end = max(self._end_times(_from_first_keyframe(attempt.packets)))
            except ValueError:  # No readable packet: the seek went too far.
                continue
            return (end - origin) * self.time_base
        raise damaged_error(self.path)

    def _end_times(self, packets: Iterable[Packet]) -> Iterator[int]:
        """Yield the time at which the frame of each intact, displayed packet ends."""
        for packet in packets:
            time = packet.pts if self.has_display_times else packet.dts
            if time is not None and not packet.is_discard and not packet.is_corrupt:
                yield time + (packet.duration or self.frame_interval)


def _begins_with_first_frame(packets: Sequence[Packet]) -> bool:
    """Return whether the first packet is a keyframe that is displayed before all the others."""
    first = packets[0]
    if not first.is_keyframe or first.is_discard or first.pts is None:
        return False
    return all(packet.pts is not None and packet.pts >= first.pts for packet in packets)


def _from_first_keyframe(packets: Iterable[Packet]) -> Iterator[Packet]:
    return dropwhile(lambda packet: not packet.is_keyframe, packets)
