"""The cheap cut: copy the middle of a span of H.264, and encode only its head and tail."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, chain, islice, pairwise
from typing import NamedTuple

from av import CodecContext, VideoCodecContext, VideoFrame, VideoStream
from av.container import OutputContainer

from vidi_tools.media import h264
from vidi_tools.media.encode import encode, open_encoder
from vidi_tools.media.picture import needs_conversion
from vidi_tools.media.reader import Packet, damaged_error
from vidi_tools.media.video import Video


class _Sample(NamedTuple):
    time: int
    is_idr: bool
    is_wanted: bool


@dataclass(frozen=True)
class Splice:
    """A plan for one clip. Places count packets in decoding order, from an IDR frame."""

    video: Video
    start: int
    end: int
    configuration: h264.Configuration
    set_id: int
    samples: list[_Sample]
    copied: range

    @classmethod
    def plan(cls, video: Video, start: int, end: int) -> Splice | None:
        """Read the span without decoding it. None if it cannot be copied, even in part."""
        decoder, frame = video.decoder, video.first_frame
        if decoder.name != "h264" or not video.has_display_times:
            return None
        if frame.interlaced_frame or needs_conversion(video, frame):
            return None
        try:
            configuration = h264.Configuration.parse(decoder.extradata or b"")
            set_id = configuration.unused_id()
            samples = [
                _describe(packet, configuration, start, end)
                for packet in _span_packets(video, start, end)
            ]
        except ValueError:
            return None
        copied = _copyable(samples)
        return cls(video, start, end, configuration, set_id, samples, copied) if copied else None

    @property
    def first_time(self) -> int:
        return min(sample.time for sample in self.samples if sample.is_wanted)

    def add_to(self, output: OutputContainer) -> tuple[VideoStream, Iterator[Packet]]:
        """A new stream of `output`, and the packets to write to it."""
        encoder = CodecContext.create("libx264", "w")
        # Readers rebuild their filters, and lose frames, if the pixel's shape changes midway.
        if pixel_shape := self.video.decoder.sample_aspect_ratio:
            encoder.sample_aspect_ratio = pixel_shape
        open_encoder(encoder, self.video, self.set_id)
        own = h264.Configuration.parse(encoder.extradata or b"")
        stream = output.add_stream_from_template(self.video.stream, opaque=True)
        stream.codec_context.extradata = bytes(self.configuration.joined(own))
        return stream, self._timed(self._packets(encoder))

    def _packets(self, encoder: VideoCodecContext) -> Iterator[Packet]:
        first, stop = self.copied.start, self.copied.stop
        packets = _span_packets(self.video, self.start, self.end)
        yield from encode(encoder, self._decode(islice(packets, first), range(first)))
        yield from islice(packets, len(self.copied))
        tail = range(stop, len(self.samples))
        if needed := [place for place in tail if self.samples[place].is_wanted]:
            # The tail depends on frames that were just copied, so go back to their IDR frame.
            idr = max(place for place in range(first, stop + 1) if self.samples[place].is_idr)
            packets = islice(_span_packets(self.video, self.start, self.end), idr, needed[-1] + 1)
            yield from encode(encoder, self._decode(packets, tail))

    def _wanted(self, places: range) -> list[int]:
        return sorted(self.samples[at].time for at in places if self.samples[at].is_wanted)

    def _decode(self, packets: Iterator[Packet], places: range) -> Iterator[VideoFrame]:
        """The wanted frames at `places`, every one of them."""
        times = self._wanted(places)
        found = 0
        for frame in self.video.decode(packets, times[0]) if times else ():
            if frame.is_corrupt:
                raise damaged_error(self.video.path)
            if found < len(times) and frame.pts == times[found]:
                found += 1
                yield frame
        for _ in packets:  # A head with no wanted frame is passed over.
            pass
        if found < len(times):
            raise damaged_error(self.video.path)

    def _timed(self, packets: Iterator[Packet]) -> Iterator[Packet]:
        """Give all three parts one decoding delay, so that decoding times rise across joins."""
        times = self._wanted(range(len(self.samples)))
        head = len(self._wanted(range(self.copied.start)))
        delay = max(
            times[head + offset] - self.samples[place].time
            for offset, place in enumerate(self.copied)
        )
        later = (sample.time for sample in self.samples if sample.time >= self.end)
        following = min(later, default=times[-1] + self.video.usual_gap)
        durations = {
            time: self.video.shown_for(time, after, self.end)
            for time, after in pairwise([*times, following])
        }
        for packet, time in zip(packets, times, strict=True):
            assert packet.pts is not None
            packet.dts, packet.duration = time - delay, durations[packet.pts]
            yield packet


def _span_packets(video: Video, start: int, end: int) -> Iterator[Packet]:
    """The packets from the last keyframe that is displayed no later than `start`."""
    for packets, is_whole in video.approaches(start * video.tick):
        packets = video.packets_before(packets, end)
        first = next(packets, None)
        if first is not None and (is_whole or (first.pts is not None and first.pts <= start)):
            return chain([first], packets)
    return iter(())


def _describe(packet: Packet, known: h264.Configuration, start: int, end: int) -> _Sample:
    """ValueError for a packet that rules out copying."""
    is_idr = False
    for kind, unit in h264.units(memoryview(packet)):
        is_idr |= kind == h264.IDR
        if kind in (h264.SPS, h264.PPS) and unit not in known.sequence_sets + known.picture_sets:
            raise ValueError("the parameter sets change")
    if packet.pts is None or packet.is_keyframe != is_idr or packet.has_sidedata("new_extradata"):
        raise ValueError("an open group of pictures, or an irregular stream")
    return _Sample(packet.pts, is_idr, start <= packet.pts < end and not packet.is_discard)


def _copyable(samples: list[_Sample]) -> range:
    """The longest run of wanted packets from an IDR frame that leaves no hole in the display."""
    times = [sample.time for sample in samples]
    earliest_from = [*accumulate(reversed(times), min)][::-1]
    # A clean break: all that is decoded before it is also displayed before it.
    is_break = [
        True,
        *map(int.__lt__, accumulate(times, max), earliest_from[1:], strict=False),
        True,
    ]
    idrs = [place for place, sample in enumerate(samples) if sample.is_idr]
    first = next((place for place in idrs if samples[place].is_wanted), None)
    if first is None or len(set(times)) < len(times):
        return range(0)
    if not all(is_break[place] and is_break[place + 1] for place in idrs):
        return range(0)
    stop = next((at for at in range(first, len(times)) if not samples[at].is_wanted), len(times))
    while not is_break[stop]:
        stop -= 1
    return range(first, stop)
