"""Write a clip's audio: AAC is copied where that keeps it in sync, and all else is encoded anew.

`start` and `end` are in seconds on the audio stream's own clock.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import chain, groupby
from typing import NamedTuple

import av
from av import AudioFrame, AudioResampler, AudioStream
from av.container import OutputContainer
from av.filter import Graph

from vidi_tools.media.errors import damaged_error
from vidi_tools.media.reader import Packet, StreamReader

_AAC_FRAME_SAMPLES = 1024
_AAC_SAMPLE_RATES = (8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000)
_DEFAULT_SAMPLE_RATE = 48000
_BIT_RATE_PER_CHANNEL = 64_000
_JITTER_SECONDS = Fraction(2, 1000)  # Matroska and FLV round their times to the millisecond.
_PRE_ROLL_SECONDS = Fraction(1, 5)  # Decoders give wrong samples for a moment after a seek.


class _TimedPacket(NamedTuple):
    """A packet, and its pts in seconds."""

    time: Fraction
    packet: Packet


def add_audio_stream(
    output: OutputContainer, audio: StreamReader, start: Fraction, end: Fraction
) -> Iterator[Packet]:
    """Add an AAC stream for [start, end) of `audio` to `output`, and return its packets.

    If there is no audio in the span, no stream is added. The packets' times count samples from
    `start`, and MP4's edit list hides the samples before it.
    """
    times = [timed.time for timed in _span_packets(audio, start, end)]
    if not times or times[-1] + _PRE_ROLL_SECONDS < start:
        return iter(())
    decoder = audio.decoder
    if _can_copy(audio, times, start):
        stream = output.add_stream_from_template(audio.stream, opaque=True)
        stream.time_base = Fraction(1, decoder.sample_rate)
        return _copy_packets(stream, audio, start, end)
    sample_rate = decoder.sample_rate
    if sample_rate not in _AAC_SAMPLE_RATES:
        sample_rate = _DEFAULT_SAMPLE_RATE
    layout = "mono" if decoder.layout.nb_channels == 1 else "stereo"
    stream = output.add_stream("aac", sample_rate, {"aac_coder": "fast"}, layout=layout)
    stream.cctx.bit_rate = _BIT_RATE_PER_CHANNEL * stream.cctx.layout.nb_channels
    return _transcode(stream, audio, start, end)


def _span_packets(audio: StreamReader, start: Fraction, end: Fraction) -> Iterator[_TimedPacket]:
    """Seek, and yield the packets of [start, end), led by a pre-roll for the decoder."""
    seek_time = start - _PRE_ROLL_SECONDS
    earliest_kept = seek_time - _PRE_ROLL_SECONDS
    for attempt in audio.seek_attempts(seek_time):
        timed_packets = (
            _TimedPacket(packet.pts * audio.time_base, packet)
            for packet in attempt.packets
            if packet.pts is not None
        )
        first = next(timed_packets, None)
        if first is None or (first.time > seek_time and not attempt.is_from_start):
            continue
        for timed in chain([first], timed_packets):
            if timed.time >= end:
                return
            if timed.time >= earliest_kept:
                yield timed
        audio.raise_if_truncated(end)
        return


def _can_copy(audio: StreamReader, times: Sequence[Fraction], start: Fraction) -> bool:
    """Return whether the packets at `times` stay in sync if they are copied end to end.

    They must be mono or stereo AAC-LC that has begun by `start`, with no gap or drift.
    """
    decoder = audio.decoder
    is_aac_lc = decoder.name == "aac" and decoder.profile == "LC"
    if not is_aac_lc or not decoder.extradata or decoder.layout.nb_channels > 2:
        return False
    if times[0] > start + _JITTER_SECONDS:
        return False
    packet_seconds: float = _AAC_FRAME_SAMPLES / decoder.sample_rate
    first_time = float(times[0])
    drift = max(
        abs(float(time) - first_time - number * packet_seconds) for number, time in enumerate(times)
    )
    return drift <= _JITTER_SECONDS


def _copy_packets(
    stream: AudioStream, audio: StreamReader, start: Fraction, end: Fraction
) -> Iterator[Packet]:
    """Yield copies of the span's AAC packets for `stream`, timed in samples from `start`."""
    sample_rate = audio.decoder.sample_rate
    time_base = Fraction(1, sample_rate)
    pts = None
    for time, original in _span_packets(audio, start, end):
        if pts is None:
            pts = min(0, round((time - start) * sample_rate))
        # AAC frames overlap, so the one before the first that is heard comes along.
        if pts > -2 * _AAC_FRAME_SAMPLES:
            if original.is_corrupt:
                raise damaged_error(audio.path)
            packet = av.Packet(bytes(original))  # Without the side data on which samples to skip.
            packet.stream = stream
            packet.time_base = time_base
            packet.is_keyframe = True
            packet.pts = packet.dts = pts
            packet.duration = _AAC_FRAME_SAMPLES
            yield packet
        pts += _AAC_FRAME_SAMPLES


def _transcode(
    stream: AudioStream, audio: StreamReader, start: Fraction, end: Fraction
) -> Iterator[Packet]:
    """Yield the span's audio decoded, resampled, and encoded for `stream`."""
    frames = _decode_span(audio, start, end)
    first = next(frames, None)
    if first is None:
        return
    graph = _resampling_graph(first, stream)
    for frame in resample(chain([first], frames), *_sample_format(first)):
        graph.push(frame)
        yield from _encode_available(graph, stream)
    graph.push(None)  # Flush the filters, and then the encoder.
    yield from _encode_available(graph, stream)
    yield from stream.encode(None)


def resample(
    frames: Iterable[AudioFrame], sample_format: str, layout: str, rate: int
) -> Iterator[AudioFrame]:
    """Yield the frames in one format, though theirs may change, as where two recordings join."""
    for _, run in groupby(frames, _sample_format):
        resampler = AudioResampler(sample_format, layout, rate)
        for frame in run:
            yield from resampler.resample(frame)


def _sample_format(frame: AudioFrame) -> tuple[str, str, int]:
    return frame.format.name, frame.layout.name, frame.sample_rate


def _decode_span(audio: StreamReader, start: Fraction, end: Fraction) -> Iterator[AudioFrame]:
    """Yield the span's decoded frames, timed in samples from `start`."""
    for packet_time, packet in _span_packets(audio, start, end):
        try:
            frames = audio.decoder.decode(packet)
        except av.InvalidDataError:
            if packet_time > start:
                raise damaged_error(audio.path) from None
            continue  # A seek may land inside a frame.
        time = packet_time
        for frame in frames:
            if frame.pts is not None:
                time = frame.pts * audio.time_base
            frame.pts = round((time - start) * frame.sample_rate)
            frame.time_base = Fraction(1, frame.sample_rate)
            time += frame.samples * frame.time_base
            yield frame


def _resampling_graph(frame: AudioFrame, stream: AudioStream) -> Graph:
    """Return a filter graph that converts frames like `frame` to the format of `stream`.

    It trims what comes before time 0 and fills gaps with silence, so that samples keep their times.
    """
    encoder = stream.cctx
    graph = Graph()
    graph.threads = 1
    source = graph.add_abuffer(
        sample_rate=frame.sample_rate,
        format=frame.format.name,
        layout=frame.layout.name,
        time_base=frame.time_base,
    )
    graph.link_nodes(
        source,
        graph.add("aresample", f"{encoder.sample_rate}:async=1:min_hard_comp=0.02:first_pts=0"),
        graph.add("aformat", f"sample_fmts=fltp:channel_layouts={encoder.layout.name}"),
        graph.add("abuffersink"),
    ).configure()
    return graph


def _encode_available(graph: Graph, stream: AudioStream) -> Iterator[Packet]:
    """Yield the packets of all the frames that `graph` has ready."""
    with suppress(av.BlockingIOError, av.EOFError):  # It needs more input, or it has ended.
        while True:
            frame = graph.pull()
            assert isinstance(frame, AudioFrame)
            yield from stream.encode(frame)
