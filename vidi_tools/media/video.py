"""Decode a video stream into frames with reliable timestamps.

Times here are in ticks of the stream's own clock, unless they are said to be seconds.
"""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import chain, dropwhile, islice, pairwise
from pathlib import Path
from typing import Self

import av
from av import VideoFrame

from vidi_tools.media.errors import MediaError, damaged_error
from vidi_tools.media.geometry import Geometry, attach_geometry, read_orientation
from vidi_tools.media.reader import Packet, StreamReader
from vidi_tools.media.timing import rational_to_fraction
from vidi_tools.media.truncation import is_truncated

_MAX_REORDERED_FRAMES = 16  # No codec holds back more frames than this.
_DEFAULT_FRAME_RATE = Fraction(25)
_MIN_STILL_SECONDS = Fraction(1, 4)
_STEADY_RATE_TOLERANCE = 0.25  # How far the gaps between steady frames stray from their average.
_TIME_RESOLUTION = Fraction(1, 1000)  # Spans are floored to the millisecond.
_END_TOLERANCE_SECONDS = Fraction(1, 4)  # A header's duration may be that of slightly longer sound.


class Video(StreamReader):
    """A context manager that decodes a file's main video stream. An image has one frame."""

    first_frame: VideoFrame  # The first frame that is displayed.
    first_pts: int  # The pts of that frame, which is source time 0.
    frame_rate: Fraction  # The average, in frames a second.
    frame_interval: int  # The average time from one frame to the next.
    opens_evenly: bool  # Whether the first frames are equally far apart, to within a tick.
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
        self._still_ticks = round(_MIN_STILL_SECONDS / self.time_base)
        gaps = _gaps_between(opening)
        self.opens_evenly = not gaps or max(gaps) - min(gaps) <= 1
        if self._is_steady(gaps):  # The frames of a time-lapse are slow, but no stills.
            self._still_ticks = max(self._still_ticks, 2 * self.frame_interval)
        self._first_coded_aspect: float | None = None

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

    def _is_steady(self, gaps: Sequence[int]) -> bool:
        """Return whether some gaps between packets are all near the stream's average."""
        errors = [abs(gap / self.frame_interval - 1) for gap in gaps]
        return bool(errors) and max(errors) <= _STEADY_RATE_TOLERANCE

    def is_still(self, ticks: int) -> bool:
        """Return whether a frame that is displayed for this long is a long still."""
        return ticks >= self._still_ticks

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

        Each has its `Geometry` attached. If `start` is given, some frames before the one that is
        then on show may be left out, to save time.
        """
        previous_pts = None
        geometry = None
        for frame in self._run_decoder(packets, start):
            # A display matrix within the stream holds until the next keyframe.
            if geometry is None or frame.key_frame or frame.rotation:
                geometry = Geometry(self._pixel_aspect_ratio(), read_orientation(frame))
            attach_geometry(frame, geometry)
            pts = frame.pts if self.has_display_times else frame.dts
            if previous_pts is None:
                pts = pts or 0
            elif pts is None or pts < previous_pts:
                pts = previous_pts + self.frame_interval
            elif pts == previous_pts:
                pts += 1
            frame.pts = previous_pts = pts
            yield frame

    def _pixel_aspect_ratio(self) -> float:
        """Return the pixels' present shape: the header's, unless the stream has changed its own."""
        coded = float(self.decoder.sample_aspect_ratio or 1)
        self._first_coded_aspect = self._first_coded_aspect or coded
        if coded != self._first_coded_aspect:
            return coded
        # The header of a stream that changes may describe any part of it.
        return coded if self._joins else float(self.stream.sample_aspect_ratio or 1)

    def _run_decoder(self, packets: Iterable[Packet], start: int | None) -> Iterator[VideoFrame]:
        """Reset the decoder, feed it the packets, and flush it."""
        decoder = self.decoder
        decoder.flush_buffers()
        # Only in H.264 is it certain that no frame depends on a "non-reference" one.
        may_skip = decoder.name == "h264" and self.has_display_times
        on_show = None  # The latest pts so far that is no later than `start`.
        for packet in packets:
            is_early = False
            if may_skip and start is not None and packet.pts is not None and packet.pts <= start:
                is_early = on_show is not None and packet.pts < on_show
                on_show = on_show if is_early else packet.pts
            decoder.skip_frame = "NONREF" if is_early else "DEFAULT"
            yield from decoder.decode(packet)
        yield from decoder.decode(None)

    def packets_before(self, packets: Iterator[Packet], end: int) -> Iterator[Packet]:
        """Yield `packets` from their first keyframe until all frames before `end` can be decoded.

        A few later frames come along. Raise MediaError if a needed packet is corrupt or missing.
        """
        packet = None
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
        if packet is not None and self._breaks_off_at(packet.pts or packet.dts or 0):
            raise damaged_error(self.path)

    def frames(self, start: int, end: int) -> Iterator[VideoFrame]:
        """Yield exactly the frames of [start, end), each with its `duration` in a clip set.

        If the span starts in a long still, the frame on show comes first, moved to `start`.
        """
        for frame, next_pts in self._with_end_times(self.frames_around(start, end)):
            assert frame.pts is not None
            if frame.pts >= end:
                return
            if frame.is_corrupt:
                raise damaged_error(self.path)
            # A span that was meant to start with the next frame may start just before it.
            is_on_show = (
                frame.pts < start and (next_pts - start) * self.time_base >= _TIME_RESOLUTION
            )
            if is_on_show and start < end and self.is_still(next_pts - frame.pts):
                frame.pts = start
                frame.duration = min(next_pts, end) - start
            elif frame.pts >= start:
                frame.duration = self.frame_duration(frame.pts, next_pts, end)
            else:
                continue
            # Joins excuse the demuxer's complaints, so the decoder's must count.
            if self._joins and frame.decode_error_flags:
                raise damaged_error(self.path)
            yield frame
            if next_pts >= end:
                return

    def _with_end_times(self, frames: Iterator[VideoFrame]) -> Iterator[tuple[VideoFrame, int]]:
        """Yield each frame with the time at which the next replaces it, or the stream ends."""
        frame = next(frames, None)
        while frame is not None:
            following = next(frames, None)
            end = self.end_time(frame) if following is None else following.pts
            assert end is not None
            yield frame, end
            frame = following

    def end_time(self, last_frame: VideoFrame) -> int:
        """Return the time until which a frame is displayed if no other follows it."""
        assert last_frame.pts is not None
        recorded = last_frame.duration
        # Stills inflate the average interval, and the last frame may itself be one.
        is_uneven = self.is_still(recorded) or 2 * self.frame_interval > self._still_ticks
        return last_frame.pts + (recorded if recorded and is_uneven else self.frame_interval)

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
        is_long = gap >= 2 * self.frame_interval or self.is_still(gap)
        return min(gap, end - pts) if is_long else gap

    def duration(self) -> Fraction:
        """Return the seconds from the first frame to the end of the last.

        The header's duration may be absent or wrong, so it counts only for a truncated file, whose
        lost frames are still part of the video.
        """
        end = self._last_end_time()
        if self._breaks_off_at(end):
            return self._claimed_duration()
        origin = self.first_pts if self.has_display_times else self._first_dts
        return (end - origin) * self.time_base

    def _claimed_duration(self) -> Fraction:
        """Return the seconds that the header gives for the stream, or else for the file."""
        # FFmpeg lowers the duration of a truncated AVI file, but not its count of ticks.
        ticks: int = self.stream.frames if self.container.format.name == "avi" else 0
        ticks = ticks or self.stream.duration or 0
        return ticks * self.time_base or Fraction(self.container.duration or 0, av.time_base)

    def _breaks_off_at(self, last_time: int) -> bool:
        """Return whether a stream whose packets end at `last_time` has lost later ones."""
        missing = self._claimed_duration() - (last_time - self.first_pts) * self.time_base
        is_early = missing > _END_TOLERANCE_SECONDS
        return is_early and is_truncated(self.path, self.container.format.name)

    def _last_end_time(self) -> int:
        """Return the time at which the last intact frame ends."""
        claimed_end = self.first_pts * self.time_base + self._claimed_duration()
        if self._joins:
            claimed_end = self._joins.keyframe_times[-1] * self.time_base
        for attempt in self.seek_attempts(claimed_end):
            try:
                time, duration = max(self._display_times(_from_first_keyframe(attempt.packets)))
            except ValueError:  # No readable packet: the seek went too far.
                continue
            return time + duration
        raise damaged_error(self.path)

    def _display_times(self, packets: Iterable[Packet]) -> Iterator[tuple[int, int]]:
        """Yield the time and the duration of the frame of each intact, displayed packet."""
        for packet in packets:
            time = packet.pts if self.has_display_times else packet.dts
            if time is not None and not packet.is_discard and not packet.is_corrupt:
                yield time, packet.duration or self.frame_interval


def _gaps_between(packets: Sequence[Packet]) -> list[int]:
    times = [packet.dts for packet in packets if packet.dts is not None]
    return [later - earlier for earlier, later in pairwise(times)]


def _begins_with_first_frame(packets: Sequence[Packet]) -> bool:
    """Return whether the first packet is a keyframe that is displayed before all the others."""
    first = packets[0]
    if not first.is_keyframe or first.is_discard or first.pts is None:
        return False
    return all(packet.pts is not None and packet.pts >= first.pts for packet in packets)


def _from_first_keyframe(packets: Iterable[Packet]) -> Iterator[Packet]:
    return dropwhile(lambda packet: not packet.is_keyframe, packets)
