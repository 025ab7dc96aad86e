"""Cut H.264 cheaply: copy the packets in the middle of a span, and encode only its two ends.

A clip made this way (a "smart cut") has three parts:

- The head, from the span's start to its first IDR frame, is decoded and encoded again.
- The middle, from that IDR frame for as long as no frame outside the span is needed, is copied.
- The tail, which is the rest of the span, is decoded and encoded again.

Times are in ticks. An index counts packets in decoding order, from the last keyframe that is
displayed no later than the span's start.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, islice, pairwise
from typing import NamedTuple, Self

from av import CodecContext, VideoCodecContext, VideoFrame, VideoStream
from av.container import OutputContainer

from vidi_tools.media import h264
from vidi_tools.media.encode import encode_frames, open_encoder
from vidi_tools.media.errors import damaged_error
from vidi_tools.media.h264 import AvcConfiguration
from vidi_tools.media.picture import ClipFormat, needs_conversion
from vidi_tools.media.reader import Packet
from vidi_tools.media.video import Video


class _Sample(NamedTuple):
    """What planning needs to know of one packet."""

    pts: int
    duration: int
    is_idr: bool
    is_in_clip: bool


@dataclass(frozen=True)
class Splice:
    """A plan for cutting the frames of [start, end) from an H.264 stream."""

    video: Video
    start: int
    end: int
    source_configuration: AvcConfiguration
    parameter_set_id: int  # For our encoder's SPS and PPS. The source does not use it.
    samples: list[_Sample]  # By index.
    copied: range  # The indexes of the middle.

    @classmethod
    def plan(cls, video: Video, start: int, end: int) -> Self | None:
        """Plan a cut by reading the span without decoding it. Return None if none can be copied."""
        if video.decoder.name != "h264" or not video.has_display_times:
            return None
        frame = video.first_frame
        if frame.interlaced_frame or needs_conversion(frame, ClipFormat.of(frame)):
            return None
        try:
            configuration = AvcConfiguration.parse(video.decoder.extradata or b"")
            parameter_set_id = configuration.unused_parameter_set_id()
            samples = [
                _describe_packet(packet, configuration, start, end)
                for packet in _span_packets(video, start, end)
            ]
        except ValueError:
            return None
        copied = _copyable_range(samples)
        if not copied or _meets_still(video, samples, start, end):
            return None
        return cls(
            video=video,
            start=start,
            end=end,
            source_configuration=configuration,
            parameter_set_id=parameter_set_id,
            samples=samples,
            copied=copied,
        )

    @property
    def first_pts(self) -> int:
        """The time at which the source displays the clip's first frame."""
        return min(sample.pts for sample in self.samples if sample.is_in_clip)

    def add_to(self, output: OutputContainer) -> tuple[VideoStream, Iterator[Packet]]:
        """Add a video stream to `output`. Return it, and the packets to write to it."""
        encoder = CodecContext.create("libx264", "w")
        # Readers rebuild their filters, and lose frames, if the pixel's shape changes midway.
        if pixel_aspect_ratio := self.video.decoder.sample_aspect_ratio:
            encoder.sample_aspect_ratio = pixel_aspect_ratio
        clip_format = ClipFormat.of(self.video.first_frame)
        open_encoder(encoder, self.video, clip_format, self.parameter_set_id)
        encoder_configuration = AvcConfiguration.parse(encoder.extradata or b"")
        configuration = self.source_configuration.merged_with(encoder_configuration)
        stream = output.add_stream_from_template(self.video.stream, opaque=True)
        stream.codec_context.extradata = bytes(configuration)
        return stream, self._set_timing(self._clip_packets(encoder))

    def _clip_packets(self, encoder: VideoCodecContext) -> Iterator[Packet]:
        """Yield the packets of the head, the middle and the tail."""
        packets = _span_packets(self.video, self.start, self.end)
        head = range(self.copied.start)
        head_packets = islice(packets, len(head))
        yield from encode_frames(encoder, self._decode_part(head_packets, head))
        yield from islice(packets, len(self.copied))
        yield from self._encode_tail(encoder)

    def _encode_tail(self, encoder: VideoCodecContext) -> Iterator[Packet]:
        tail = range(self.copied.stop, len(self.samples))
        in_clip = [index for index in tail if self.samples[index].is_in_clip]
        if not in_clip:
            return
        # The tail depends on frames that were just copied, so go back to their IDR frame.
        up_to_tail = range(self.copied.start, tail.start + 1)
        last_idr = max(index for index in up_to_tail if self.samples[index].is_idr)
        packets = _span_packets(self.video, self.start, self.end)
        needed_packets = islice(packets, last_idr, in_clip[-1] + 1)
        yield from encode_frames(encoder, self._decode_part(needed_packets, tail))

    def _display_times(self, indexes: range) -> list[int]:
        """Return the sorted pts of those samples at `indexes` that belong in the clip."""
        samples = (self.samples[index] for index in indexes)
        return sorted(sample.pts for sample in samples if sample.is_in_clip)

    def _decode_part(self, packets: Iterator[Packet], indexes: range) -> Iterator[VideoFrame]:
        """Consume `packets`, and yield the clip's frames among the samples at `indexes`.

        Raise MediaError if one of those frames is corrupt or missing.
        """
        expected_times = self._display_times(indexes)
        if not expected_times:
            for _ in packets:  # Skip to the next part.
                pass
            return
        found = 0
        for frame in self.video.decode(packets, start=expected_times[0]):
            if frame.is_corrupt:
                raise damaged_error(self.video.path)
            if found < len(expected_times) and frame.pts == expected_times[found]:
                found += 1
                yield frame
        if found < len(expected_times):
            raise damaged_error(self.video.path)

    def _set_timing(self, packets: Iterator[Packet]) -> Iterator[Packet]:
        """Yield the clip's packets with their dts and duration set.

        The nth packet is decoded a fixed delay before the nth frame is displayed. All three parts
        share that delay, so dts rises across the joins.
        """
        display_times = self._display_times(range(len(self.samples)))
        delay = self._reordering_delay(display_times)
        durations = self._durations_by_pts(display_times)
        for packet, display_time in zip(packets, display_times, strict=True):
            assert packet.pts is not None
            packet.dts = display_time - delay
            packet.duration = durations[packet.pts]
            yield packet

    def _reordering_delay(self, display_times: Sequence[int]) -> int:
        """Return the least delay at which each copied frame is decoded by its display time."""
        head_frames = len(self._display_times(range(self.copied.start)))
        return max(
            display_times[position] - self.samples[index].pts
            for position, index in enumerate(self.copied, start=head_frames)
        )

    def _durations_by_pts(self, display_times: Sequence[int]) -> dict[int, int]:
        times_past_end = (sample.pts for sample in self.samples if sample.pts >= self.end)
        after_last = min(times_past_end, default=display_times[-1] + self.video.frame_interval)
        return {
            pts: self.video.frame_duration(pts, next_pts, self.end)
            for pts, next_pts in pairwise([*display_times, after_last])
        }


def _span_packets(video: Video, start: int, end: int) -> Iterator[Packet]:
    """Seek, and return a span's packets from the last keyframe displayed no later than `start`."""
    for attempt in video.seek_attempts(start * video.time_base):
        packets = video.packets_before(attempt.packets, end)
        first = next(packets, None)
        if first is None:
            continue
        is_early_enough = first.pts is not None and first.pts <= start
        if is_early_enough or attempt.is_from_start:
            return chain([first], packets)
    return iter(())


def _describe_packet(
    packet: Packet, configuration: AvcConfiguration, start: int, end: int
) -> _Sample:
    """Return a packet's description. Raise ValueError if the packet rules out copying."""
    is_idr = False
    for unit in h264.nal_units(memoryview(packet)):
        if unit.unit_type == h264.NAL_IDR_SLICE:
            is_idr = True
        is_parameter_set = unit.unit_type in (h264.NAL_SPS, h264.NAL_PPS)
        if is_parameter_set and unit.data not in configuration.parameter_sets:
            raise ValueError("the parameter sets change")
        if unit.unit_type == h264.NAL_SEI and unit.data[1:2] == h264.SEI_DISPLAY_ORIENTATION:
            raise ValueError("the picture turns")
    if packet.pts is None or packet.is_keyframe != is_idr or packet.has_sidedata("new_extradata"):
        raise ValueError("an open group of pictures, or an irregular stream")
    is_in_clip = start <= packet.pts < end and not packet.is_discard
    return _Sample(packet.pts, packet.duration or 0, is_idr, is_in_clip)


def _meets_still(video: Video, samples: Sequence[_Sample], start: int, end: int) -> bool:
    """Return whether a long still overlaps the span.

    Frames that are reordered around a still would be decoded seconds before they are displayed,
    and MP4 readers then disagree on how long the clip lasts.
    """
    times = sorted(sample.pts for sample in samples)
    last = max(samples, key=lambda sample: sample.pts)
    return any(
        pts < end and next_pts > start and video.is_still(next_pts - pts)
        for pts, next_pts in pairwise([*times, last.pts + last.duration])
    )


def _copyable_range(samples: Sequence[_Sample]) -> range:
    """Return the indexes of the packets to copy, which may be none.

    They run from the clip's first IDR frame, for as long as they all belong in the clip and their
    frames leave no hole in the display order.
    """
    times = [sample.pts for sample in samples]
    idr_indexes = [index for index, sample in enumerate(samples) if sample.is_idr]
    first = next((index for index in idr_indexes if samples[index].is_in_clip), None)
    has_repeated_times = len(set(times)) < len(times)
    if first is None or has_repeated_times:
        return range(0)
    is_clean_break = _find_clean_breaks(times)
    if not all(is_clean_break[index] and is_clean_break[index + 1] for index in idr_indexes):
        return range(0)  # Some frame is reordered across an IDR frame.
    stop = first
    while stop < len(samples) and samples[stop].is_in_clip:
        stop += 1
    while not is_clean_break[stop]:
        stop -= 1
    return range(first, stop)


def _find_clean_breaks(times: Sequence[int]) -> list[bool]:
    """Return, for each index and for the end, whether the packets can be split just before it.

    They can if all frames that are decoded before that point are displayed before all the others.
    `times` are the frames' pts in decoding order.
    """
    latest_up_to = list(accumulate(times, max))
    earliest_from = list(accumulate(reversed(times), min))
    earliest_from.reverse()
    inner = [latest_up_to[index - 1] < earliest_from[index] for index in range(1, len(times))]
    return [True, *inner, True]
