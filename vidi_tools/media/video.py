"""A video stream's timeline and its decoded frames. Times here are the stream's own ticks."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import Self

from av import VideoFrame

from vidi_tools.media.reader import MediaError, Packet, Reader, damaged_error
from vidi_tools.media.timing import fraction

_MOST_REORDERED = 16  # No codec holds back more frames than this.


class Video(Reader):
    """A file's video. `first_frame` is the first one displayed, and `origin` is its time."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, "video")

    def __enter__(self) -> Self:
        super().__enter__()
        try:
            self._inspect()
        except BaseException as error:
            self.__exit__(type(error), error, error.__traceback__)
            raise
        return self

    def _inspect(self) -> None:
        rate = self.stream.average_rate or self.stream.guessed_rate
        self.rate = fraction(rate) if rate else Fraction(25)
        self.usual_gap = max(1, round(1 / (self.rate * self.tick)))
        packets = self.from_start()
        opening = list(islice(packets, _MOST_REORDERED))
        if not opening:
            raise damaged_error(self.path)
        first = opening[0]
        self._first_dts = first.dts or 0
        # AVI, and files copied from it, record when to decode a frame but not when to show it.
        self.has_display_times = not self.decoder.has_b_frames or not (
            self.container.format.name == "avi" or all(p.pts == p.dts for p in opening)
        )
        opens_plainly = (
            self.has_display_times
            and first.is_keyframe
            and not first.is_discard
            and first.pts is not None
            and all(packet.pts is not None and packet.pts >= first.pts for packet in opening)
        )
        frame = next(self.decode([first]), None) if opens_plainly else None
        frame = frame or next(self.decode(_from_keyframe(chain(opening, packets))), None)
        if frame is None or frame.pts is None:
            # FFmpeg fails alike on a broken picture and on one past its limit.
            cause = "is damaged, cut short, or past the limit of 16,000 by 16,000 pixels"
            raise MediaError(f"{self.path} {cause}. Get a new or smaller copy of it.")
        self.first_frame, self.origin = frame, frame.pts

    def decode(self, packets: Iterable[Packet], start: int | None = None) -> Iterator[VideoFrame]:
        """Frames in display order, with rising `pts`. Some before `start` may be left out."""
        previous = None
        for frame in self._decode(packets, start):
            time = frame.pts if self.has_display_times else frame.dts
            if previous is None:
                time = time or 0
            elif time is None or time < previous:
                time = previous + self.usual_gap
            elif time == previous:
                time += 1
            frame.pts = previous = time
            yield frame

    def _decode(self, packets: Iterable[Packet], start: int | None) -> Iterator[VideoFrame]:
        decoder = self.decoder
        decoder.flush_buffers()
        # Only in H.264 is it certain that no frame depends on a "non-reference" one.
        may_skip = decoder.name == "h264" and self.has_display_times
        for packet in packets:
            unseen = start is not None and packet.pts is not None and packet.pts < start
            decoder.skip_frame = "NONREF" if may_skip and unseen else "DEFAULT"
            yield from decoder.decode(packet)
        yield from decoder.decode(None)

    def packets_before(self, packets: Iterator[Packet], end: int) -> Iterator[Packet]:
        """From the first keyframe, all that frames before `end` need, and a few packets more."""
        for packet in _from_keyframe(packets):
            past = packet.dts is not None and packet.dts >= end
            if packet.is_corrupt:
                if not past and (packet.pts is None or packet.pts < end):
                    raise damaged_error(self.path)
                break
            yield packet
            if past:
                return
        self.check_complete(end * self.tick)

    def frames(self, start: int, end: int) -> Iterator[VideoFrame]:
        """The frames of [start, end), each with the `duration` that it has in a clip."""
        shown = None
        for frame in self.frames_around(start, end):
            assert frame.pts is not None
            if shown is not None:
                assert shown.pts is not None
                shown.duration = self.shown_for(shown.pts, frame.pts, end)
                yield shown
            if frame.pts >= end:
                return
            if frame.is_corrupt:
                raise damaged_error(self.path)
            shown = frame if frame.pts >= start else None
        if shown is not None:
            shown.duration = self.usual_gap
            yield shown

    def frames_around(self, start: int, end: int) -> Iterator[VideoFrame]:
        """The frames of [start, end), with some before and after."""
        for packets, is_whole in self.approaches(start * self.tick):
            frames = self.decode(self.packets_before(packets, end), start)
            first = next(frames, None)
            if first is None or first.pts is None:
                continue
            # In AVI, a frame that only the file's end flushes out has no time of its own.
            is_timed = self.has_display_times or first.dts is not None
            if is_whole or (is_timed and first.pts <= start):
                return chain([first], frames)
        return iter(())

    def shown_for(self, time: int, following: int, end: int) -> int:
        """A frame lasts until the next, but a long still does not stretch a clip past `end`."""
        gap = following - time
        return gap if gap < 2 * self.usual_gap else min(gap, end - time)

    def duration(self) -> Fraction:
        """Seconds to the end of the last frame. The header only says where to start looking."""
        claimed = self.origin * self.tick + Fraction(self.container.duration or 0, 1_000_000)
        origin = self.origin if self.has_display_times else self._first_dts
        for packets, _ in self.approaches(claimed):
            with suppress(ValueError):  # No packet: the seek went too far.
                return (max(self._end_times(_from_keyframe(packets))) - origin) * self.tick
        raise damaged_error(self.path)

    def _end_times(self, packets: Iterable[Packet]) -> Iterator[int]:
        for packet in packets:
            time = packet.pts if self.has_display_times else packet.dts
            if time is not None and not packet.is_discard and not packet.is_corrupt:
                yield time + (packet.duration or self.usual_gap)


def _from_keyframe(packets: Iterable[Packet]) -> Iterator[Packet]:
    return dropwhile(lambda packet: not packet.is_keyframe, packets)
