"""Cut exactly the frames of a span into an H.264/AAC MP4."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain
from math import ceil
from pathlib import Path

import av
from av import VideoStream
from av.container import OutputContainer

from vidi_tools.media.encode import ENCODER_SETTINGS, encode, open_encoder
from vidi_tools.media.picture import normalise_frames
from vidi_tools.media.reader import MediaError, Packet, Reader, find_stream
from vidi_tools.media.sound import add_sound
from vidi_tools.media.splice import Splice
from vidi_tools.media.timing import as_fraction
from vidi_tools.media.video import Video

__all__ = ["ENCODER_SETTINGS", "NoFramesError", "Track", "cut_clip"]


class NoFramesError(MediaError):
    """No frame of the source lies in the span."""


@dataclass(frozen=True)
class Track:
    """A file that holds a source's video or sound, or a stretch of it."""

    path: Path
    starts_at: Fraction = Fraction(0)  # The source time of the file's first frame or sample.


def cut_clip(video: Track, audio: Track | None, start: float, end: float, target: Path) -> None:
    """Write the frames with `start <= t < end`, and their sound, to `target`.

    Without `audio`, the sound is the video file's own. A failure leaves no `target`.
    """
    with Video(video.path) as source, ExitStack() as stack:
        # Where time 0 of the source falls on the video file's clock, in seconds.
        zero = source.origin * source.tick - video.starts_at
        first, stop = (ceil((zero + as_fraction(time)) / source.tick) for time in (start, end))
        output = stack.enter_context(_mp4(target))
        stream, packets, begins = _add_video(output, source, max(first, source.origin), stop)
        if begins is None:
            raise NoFramesError(f"{video.path} has no frame from {start} s to {end} s.")
        sound_packets: Iterator[Packet] = iter(())
        if audio or find_stream(source.container, "audio"):
            sound = stack.enter_context(Reader((audio or video).path, "audio"))
            lead = Fraction(0)
            if audio:
                lead = (sound.stream.start_time or 0) * sound.tick - audio.starts_at - zero
            span = (time * source.tick + lead for time in (begins, stop + source.usual_gap))
            sound_packets = add_sound(output, sound, *span)
        for packet in _interleave(_rebase(packets, stream, begins, source.tick), sound_packets):
            with _writing(target):
                output.mux(packet)


def _add_video(
    output: OutputContainer, video: Video, start: int, end: int
) -> tuple[VideoStream, Iterator[Packet], int | None]:
    """The clip's video stream, its packets, and the time of its first frame if it has one."""
    if splice := Splice.plan(video, start, end):
        return *splice.add_to(output), splice.first_time
    stream = output.add_stream("libx264", video.rate, time_base=video.tick)
    open_encoder(stream.codec_context, video)
    packets = encode(stream.codec_context, normalise_frames(video, video.frames(start, end)))
    first = next(packets, None)
    return (
        (stream, packets, None) if first is None else (stream, chain([first], packets), first.pts)
    )


def _rebase(
    packets: Iterator[Packet], stream: VideoStream, begins: int, tick: Fraction
) -> Iterator[Packet]:
    for packet in packets:
        assert packet.pts is not None and packet.dts is not None
        packet.stream, packet.time_base = stream, tick
        packet.pts, packet.dts = packet.pts - begins, packet.dts - begins
        yield packet


def _interleave(pictures: Iterator[Packet], sounds: Iterator[Packet]) -> Iterator[Packet]:
    """Both streams in step, with the sound ending where the last frame does."""
    shown_until = 0.0
    sound = next(sounds, None)
    for picture in pictures:
        shown_until = max(shown_until, _ends_at(picture))
        yield picture
        while sound is not None and _ends_at(sound) <= shown_until:
            yield sound
            sound = next(sounds, None)
    if sound is not None and sound.duration:
        sound.duration -= round((_ends_at(sound) - shown_until) / float(sound.time_base))
        if sound.duration > 0:
            yield sound


def _ends_at(packet: Packet) -> float:
    return ((packet.pts or 0) + (packet.duration or 0)) * float(packet.time_base)


@contextmanager
def _mp4(target: Path) -> Iterator[OutputContainer]:
    output = av.open(f"file:{target.absolute()}", "w", "mp4", {"movflags": "+faststart"})
    try:
        try:
            yield output
        finally:
            with _writing(target):
                output.close()
    except BaseException:
        target.unlink(missing_ok=True)
        raise


@contextmanager
def _writing(target: Path) -> Iterator[None]:
    """Tell a fault of the disk from a fault of the source, which FFmpeg reports alike."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(target)) from None
