"""A clip's sound: AAC copied where that keeps it in sync, and encoded anew elsewhere."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain

import av
from av import AudioFrame, AudioStream
from av.container import OutputContainer
from av.filter import Graph

from vidi_tools.media.reader import Packet, Reader, damaged_error

_AAC_SAMPLES = 1024
_AAC_RATES = (8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000)
_JITTER = Fraction(2, 1000)  # Matroska and FLV round their times to the millisecond.
_WARM_UP = Fraction(1, 5)  # Decoders give wrong samples for a moment after a seek.


def add_sound(
    output: OutputContainer, sound: Reader, start: Fraction, end: Fraction
) -> Iterator[Packet]:
    """Add a stream for [start, end) of the sound's own clock, unless it has nothing there.

    The packets count samples from `start`. MP4's edit list hides those that come before it.
    """
    times = [time for time, _ in _timed_packets(sound, start, end)]
    if not times or times[-1] + _WARM_UP < start:
        return iter(())
    decoder = sound.decoder
    if _can_copy(sound, times, start):
        stream = output.add_stream_from_template(sound.stream, opaque=True)
        stream.time_base = Fraction(1, decoder.sample_rate)
        return _copy(stream, sound, start, end)
    rate = decoder.sample_rate if decoder.sample_rate in _AAC_RATES else 48000
    layout = "mono" if decoder.layout.nb_channels == 1 else "stereo"
    stream = output.add_stream("aac", rate, {"aac_coder": "fast"}, layout=layout)
    stream.cctx.bit_rate = 64_000 * stream.cctx.layout.nb_channels
    return _encode(stream, sound, start, end)


def _timed_packets(
    sound: Reader, start: Fraction, end: Fraction
) -> Iterator[tuple[Fraction, Packet]]:
    early = start - _WARM_UP
    for packets, is_whole in sound.approaches(early):
        timed = ((packet.pts * sound.tick, packet) for packet in packets if packet.pts is not None)
        first = next(timed, None)
        if first is None or (first[0] > early and not is_whole):
            continue
        for time, packet in chain([first], timed):
            if time >= end:
                return
            if time >= early - _WARM_UP:
                yield time, packet
        sound.check_complete(end)
        return


def _can_copy(sound: Reader, times: list[Fraction], start: Fraction) -> bool:
    """Plain AAC that has begun by `start`, with no gap or drift that a decoder would close."""
    decoder = sound.decoder
    if (decoder.name, decoder.profile) != ("aac", "LC") or not decoder.extradata:
        return False
    step, first = _AAC_SAMPLES / decoder.sample_rate, float(times[0])
    drift = max(abs(float(time) - first - place * step) for place, time in enumerate(times))
    return decoder.layout.nb_channels <= 2 and times[0] <= start + _JITTER and drift <= _JITTER


def _copy(stream: AudioStream, sound: Reader, start: Fraction, end: Fraction) -> Iterator[Packet]:
    rate = sound.decoder.sample_rate
    tick, position = Fraction(1, rate), None
    for time, source in _timed_packets(sound, start, end):
        if position is None:
            position = min(0, round((time - start) * rate))
        # AAC frames overlap, so the one before the first that is heard comes along.
        if position > -2 * _AAC_SAMPLES:
            if source.is_corrupt:
                raise damaged_error(sound.path)
            packet = av.Packet(bytes(source))  # Without the source's notes on what to skip.
            packet.stream, packet.time_base, packet.is_keyframe = stream, tick, True
            packet.pts = packet.dts = position
            packet.duration = _AAC_SAMPLES
            yield packet
        position += _AAC_SAMPLES


def _encode(stream: AudioStream, sound: Reader, start: Fraction, end: Fraction) -> Iterator[Packet]:
    graph = None
    for frame in _frames(sound, start, end):
        graph = graph or _graph(frame, stream)
        graph.push(frame)
        yield from _drain(graph, stream)
    if graph is not None:
        graph.push(None)
        yield from _drain(graph, stream)
        yield from stream.encode(None)


def _frames(sound: Reader, start: Fraction, end: Fraction) -> Iterator[AudioFrame]:
    """Decoded sound, timed in samples from `start`."""
    for time, packet in _timed_packets(sound, start, end):
        try:
            frames = sound.decoder.decode(packet)
        except av.InvalidDataError:
            if time > start:
                raise damaged_error(sound.path) from None
            continue  # A seek may land inside a frame.
        for frame in frames:
            time = time if frame.pts is None else frame.pts * sound.tick
            frame.pts = round((time - start) * frame.sample_rate)
            frame.time_base = Fraction(1, frame.sample_rate)
            time += frame.samples * frame.time_base
            yield frame


def _graph(frame: AudioFrame, stream: AudioStream) -> Graph:
    """Trims what comes before time 0 and fills gaps with silence, so that samples keep time."""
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
        graph.add("aresample", f"{stream.cctx.sample_rate}:async=1:min_hard_comp=0.02:first_pts=0"),
        graph.add("aformat", f"sample_fmts=fltp:channel_layouts={stream.cctx.layout.name}"),
        graph.add("abuffersink"),
    ).configure()
    return graph


def _drain(graph: Graph, stream: AudioStream) -> Iterator[Packet]:
    with suppress(av.BlockingIOError, av.EOFError):
        while isinstance(frame := graph.pull(), AudioFrame):
            yield from stream.encode(frame)
