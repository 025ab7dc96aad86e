"""Cut exactly the frames of a span, with their audio, into an H.264/AAC MP4 file.

`splice` copies most of the video where it can, and `encode` encodes all of it where it cannot.
`audio` does the same for the sound. This module picks the span's ticks and muxes the two streams.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, groupby
from math import ceil
from pathlib import Path
from typing import NamedTuple

import av
from av import VideoFrame, VideoStream
from av.container import OutputContainer

from vidi_tools.media.audio import add_audio_stream
from vidi_tools.media.delay import record_delay
from vidi_tools.media.encode import ENCODER_SETTINGS, encode_frames, open_encoder
from vidi_tools.media.errors import MediaError
from vidi_tools.media.picture import ClipFormat, layout_of, normalise_frames
from vidi_tools.media.reader import Packet, StreamReader, find_stream
from vidi_tools.media.splice import Splice
from vidi_tools.media.timing import TimeSpan, exact_seconds
from vidi_tools.media.video import Video

__all__ = ["ENCODER_SETTINGS", "NoFramesError", "Track", "cut_clip"]


class NoFramesError(MediaError):
    """No frame of the source lies in the span."""


@dataclass(frozen=True)
class Track:
    """A file that holds a source's video or audio, or a stretch of it."""

    path: Path
    starts_at: Fraction = Fraction(0)  # The source time of the file's first frame or sample.


class _ClipVideo(NamedTuple):
    """A clip's video stream and the packets to write to it, still on the source's clock."""

    stream: VideoStream
    packets: Iterator[Packet]
    first_pts: int


class _LargerPictureError(Exception):
    """The picture grows within a span, so its clip must be made again in `clip_format`."""

    def __init__(self, clip_format: ClipFormat) -> None:
        self.clip_format = clip_format


def cut_clip(video: Track, audio: Track | None, start: float, end: float, target: Path) -> None:
    """Write the frames with `start <= t < end`, in seconds of source time, to the file `target`.

    A span that starts in a long still starts with the frame on show. The clip has the size of the
    span's largest picture. Without `audio`, the sound is the video file's own.

    Raise NoFramesError if the span holds no frame, and MediaError if the source is damaged there.
    A failure leaves no `target`.
    """
    span = TimeSpan(start, end)
    try:
        _write_clip(video, audio, span, target, clip_format=None)
    except _LargerPictureError as growth:  # That is rare, and to look ahead would decode twice.
        _write_clip(video, audio, span, target, growth.clip_format)


def _write_clip(
    video: Track, audio: Track | None, span: TimeSpan, target: Path, clip_format: ClipFormat | None
) -> None:
    """Write a clip in `clip_format`, or else in that of its first frame."""
    start, end = span
    with Video(video.path) as source, ExitStack() as stack:
        # Where source time 0 falls on the video stream's clock, in seconds.
        video_zero = source.first_pts * source.time_base - video.starts_at
        start_pts = ceil((video_zero + exact_seconds(start)) / source.time_base)
        end_pts = ceil((video_zero + exact_seconds(end)) / source.time_base)
        start_pts = max(start_pts, source.first_pts)

        output = stack.enter_context(_create_mp4(target))
        clip_video = _add_video_stream(output, source, start_pts, end_pts, clip_format)
        if clip_video is None:
            raise NoFramesError(f"{video.path} has no frame from {start} s to {end} s.")
        first_frame_time = clip_video.first_pts * source.time_base - video_zero
        record_delay(output, source, first_frame_time - exact_seconds(start))

        audio_packets: Iterator[Packet] = iter(())
        if audio or find_stream(source.container, "audio"):
            reader = stack.enter_context(StreamReader((audio or video).path, "audio"))
            # How far the audio's clock is ahead of the video's. One file has one clock.
            clock_offset = _audio_zero(reader, audio) - video_zero if audio else Fraction(0)
            audio_start = clip_video.first_pts * source.time_base + clock_offset
            # The last frame may be displayed until one frame past the end of the span.
            audio_end = (end_pts + source.frame_interval) * source.time_base + clock_offset
            audio_packets = add_audio_stream(output, reader, audio_start, audio_end)

        video_packets = _shift_to_zero(clip_video, source.time_base)
        for packet in _interleave(video_packets, audio_packets):
            with _as_disk_error(target):
                output.mux(packet)


def _audio_zero(reader: StreamReader, track: Track) -> Fraction:
    """Return where source time 0 falls on the clock of a separate audio track, in seconds."""
    first_pts: int = reader.stream.start_time or 0
    return first_pts * reader.time_base - track.starts_at


def _add_video_stream(
    output: OutputContainer,
    video: Video,
    start_pts: int,
    end_pts: int,
    clip_format: ClipFormat | None,
) -> _ClipVideo | None:
    """Add a stream for the span's frames to `output`. Return None if the span has no frame."""
    if splice := Splice.plan(video, start_pts, end_pts):
        stream, packets = splice.add_to(output)
        return _ClipVideo(stream, packets, splice.first_pts)
    frames = video.frames(start_pts, end_pts)
    first = next(frames, None)
    if first is None or first.pts is None:
        return None
    frames = chain([first], frames)
    if clip_format is None:
        clip_format = ClipFormat.of(first)
        frames = _no_larger_than(clip_format, frames)
    stream = output.add_stream("libx264", video.frame_rate, time_base=video.time_base)
    open_encoder(stream.codec_context, video, clip_format)
    packets = encode_frames(stream.codec_context, normalise_frames(frames, clip_format))
    return _ClipVideo(stream, packets, first.pts)


def _no_larger_than(clip_format: ClipFormat, frames: Iterator[VideoFrame]) -> Iterator[VideoFrame]:
    """Yield the frames. If one is too large, raise _LargerPictureError for the largest of all."""
    runs = (run for _, run in groupby(frames, layout_of))
    for run in runs:
        first = next(run)
        own_format = ClipFormat.of(first)
        if own_format.size.area > clip_format.size.area:
            formats = [own_format, *(ClipFormat.of(next(later)) for later in runs)]
            raise _LargerPictureError(max(formats, key=lambda each: each.size.area))
        yield first
        yield from run


def _shift_to_zero(video: _ClipVideo, time_base: Fraction) -> Iterator[Packet]:
    """Yield the packets, assigned to the clip's stream and timed from its first frame."""
    for packet in video.packets:
        assert packet.pts is not None and packet.dts is not None
        packet.stream = video.stream
        packet.time_base = time_base
        packet.pts -= video.first_pts
        packet.dts -= video.first_pts
        yield packet


def _interleave(
    video_packets: Iterator[Packet], audio_packets: Iterator[Packet]
) -> Iterator[Packet]:
    """Yield the packets of both streams in time order, ending the audio with the last frame."""
    video_end = 0.0
    audio_packet = next(audio_packets, None)
    for video_packet in video_packets:
        video_end = max(video_end, _end_seconds(video_packet))
        yield video_packet
        while audio_packet is not None and _end_seconds(audio_packet) <= video_end:
            yield audio_packet
            audio_packet = next(audio_packets, None)
    if audio_packet is not None and audio_packet.duration:
        excess_seconds = _end_seconds(audio_packet) - video_end
        audio_packet.duration -= round(excess_seconds / float(audio_packet.time_base))
        if audio_packet.duration > 0:
            yield audio_packet


def _end_seconds(packet: Packet) -> float:
    end_pts = (packet.pts or 0) + (packet.duration or 0)
    return end_pts * float(packet.time_base)


@contextmanager
def _create_mp4(target: Path) -> Iterator[OutputContainer]:
    """Open an MP4 file for writing, with its index at the front. Delete it if the block fails."""
    output = av.open(f"file:{target.absolute()}", "w", "mp4", {"movflags": "+faststart"})
    try:
        try:
            yield output
        finally:
            with _as_disk_error(target):
                output.close()
    except BaseException:
        target.unlink(missing_ok=True)
        raise


@contextmanager
def _as_disk_error(target: Path) -> Iterator[None]:
    """Raise a failed write as a plain OSError that names `target`.

    PyAV's own OSError is also an FFmpegError, which `open_media` would blame on the source.
    """
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(target)) from None
