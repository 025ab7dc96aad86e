"""A stream's index finds the fewest bytes that cut exactly, or is refused."""

import contextlib
import struct
from fractions import Fraction

import av
import pytest
from hypothesis import given, settings, strategies as st

from tests.footage import ffmpeg, frame_numbers, make_dash, make_video, sound_position
from vidi_tools.media.cut import NoFramesError, Track, cut_clip
from vidi_tools.media.dash import read_index
from vidi_tools.media.errors import MediaError

SMALL = (160, 96)
NTSC = Fraction(30000, 1001)
FRAGMENTS = "-movflags frag_keyframe+global_sidx"
LAYOUTS = {
    "dash muxer": "-f dash -single_file 1 -global_sidx 1 -seg_duration 0.5",
    "empty moov": f"{FRAGMENTS}+empty_moov+dash",
    "relative offsets": f"{FRAGMENTS}+empty_moov+default_base_moof",
    "edit list": f"{FRAGMENTS}+delay_moov+dash",
    "negative offsets": f"{FRAGMENTS}+empty_moov+dash+negative_cts_offsets",
    "negative offsets and edit list": f"{FRAGMENTS}+delay_moov+dash+negative_cts_offsets",
    "cmaf": f"{FRAGMENTS}+cmaf",
}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("dash") / "source.mp4"
    return make_video(path, 4, size=SMALL, fps=NTSC, gop=22)


@pytest.fixture(scope="module")
def streams(source):
    return [path.read_bytes() for path in make_dash(source, source.parent)]


def package_stream(source, kind, options, folder):
    """The bytes of one stream of `source`, laid out as `options` say."""
    path, arguments = folder / "stream.mp4", options.split()
    if "-f dash" in options:
        arguments += ["-single_file_name", path.name, folder / "stream.mpd"]
    else:
        arguments += ["-min_frag_duration", 700_000 if kind == "a" else 0]
        arguments += ["-frag_duration", 700_000] * (kind == "a") + [path]
    ffmpeg("-i", source, "-map", f"0:{kind}", "-c", "copy", *arguments)
    return path.read_bytes()


def index_of(data):
    return read_index(lambda first, stop: data[first:stop])


def save_fragments(data, start, end, path):
    index = index_of(data)
    run = index.fragments_covering(start, end)
    assert index.verify_run(run, lambda first, stop: data[first:stop])
    path.write_bytes(index.header + data[run.first : run.stop])
    return Track(path, run.starts_at)


def cut_by_index(video, audio, start, end, folder):
    sound = audio and save_fragments(audio, start, end, folder / "audio")
    cut_clip(
        save_fragments(video, start, end, folder / "video"), sound, start, end, folder / "clip"
    )
    return folder / "clip"


def frames_between(start, end, rate=NTSC, numbers=range(120)):
    return [n for n in numbers if round(start * 1000) <= 1000 * n / rate < round(end * 1000)]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_cuts_exactly_and_in_sync(source, tmp_path, layout):
    video, audio = (package_stream(source, kind, LAYOUTS[layout], tmp_path) for kind in "va")
    assert index_of(video).duration == pytest.approx(4.004)
    # These two record nowhere that the first 1024 samples are the encoder's own.
    priming = 1024 / 44100 if layout in ("empty moov", "relative offsets") else 0
    for start, end in (0.1, 1.3), (1.6, 3.1), (3.5, 5):
        clip, expected = (
            cut_by_index(video, audio, start, end, tmp_path),
            frames_between(start, end),
        )
        assert frame_numbers(clip) == expected
        position = expected[0] / NTSC - priming
        assert sound_position(clip, source) == pytest.approx(position, abs=0.001)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(start=st.integers(0, 4100), length=st.integers(1, 2000))
def test_any_span_needs_only_its_own_fragments(source, streams, start, length):
    start, end = start / 1000, (start + length) / 1000
    expected = frames_between(start, end)
    with contextlib.nullcontext() if expected else pytest.raises(NoFramesError):
        assert frame_numbers(cut_by_index(*streams, start, end, source.parent)) == expected
    fragments = {n // 22 for n in frame_numbers(source.parent / "video")}
    first, last = (min(5, int(time * NTSC / 22)) for time in (start, end - 1e-6))
    assert fragments == set(range(first, last + 1))


@pytest.mark.parametrize(
    "codec",
    [
        "libx264 -preset superfast",
        "libvpx-vp9 -deadline realtime -cpu-used 8",
        "libaom-av1 -usage realtime -cpu-used 8",
    ],
)
def test_other_codecs_and_60_frames_a_second(tmp_path, codec):
    plain = make_video(tmp_path / "plain.mp4", 1.5, size=SMALL, fps=60)
    source = tmp_path / "source.mp4"
    options = f"-c:v {codec} -threads 1 -g 24 -keyint_min 24 -c:a libopus -strict -2"
    ffmpeg("-i", plain, *options.split(), source)
    video, audio = (package_stream(source, kind, LAYOUTS["edit list"], tmp_path) for kind in "va")
    for start, end in (0.1, 0.6), (0.9, 1.4):
        clip = cut_by_index(video, audio, start, end, tmp_path)
        assert frame_numbers(clip) == frames_between(start, end, 60)
        assert sound_position(clip, plain) == pytest.approx(start, abs=0.01)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_variable_rate_is_exact_or_refused(source, tmp_path, layout):
    variable = tmp_path / "variable.mp4"
    options = "-an -vf select='lt(mod(n,7),3)' -vsync vfr -preset superfast -b_strategy 0 -g 8"
    ffmpeg("-i", source, *options.split(), variable)
    video = package_stream(variable, "v", LAYOUTS[layout], tmp_path)
    if layout == "dash muxer":  # It moves keyframes in time, and its index does not follow.
        index = index_of(video)
        assert not (
            index and index.verify_run(index.fragments_covering(0.9, 1), lambda a, b: video[a:b])
        )
        return
    kept = [n for n in range(120) if n % 7 < 3]
    for start in range(0, 35, 3):
        clip = cut_by_index(video, None, start / 10, start / 10 + 0.9, tmp_path)
        assert frame_numbers(clip) == frames_between(start / 10, start / 10 + 0.9, numbers=kept)


@pytest.mark.parametrize(
    "options",
    [
        "-movflags faststart",
        "-f matroska",
        "-movflags frag_keyframe+empty_moov+default_base_moof",  # No index.
        "-movflags frag_keyframe+dash",  # One index a fragment.
        f"{FRAGMENTS}+empty_moov",  # Offsets that count from the start of the file.
        f"{FRAGMENTS}+default_base_moof",  # The first fragment is outside the index.
        "-movflags global_sidx+dash -frag_duration 450000",  # Fragments start between keyframes.
        f"{FRAGMENTS}+dash -map 0:a",
        f"{FRAGMENTS}+dash -c:v libx264 -preset superfast -b_strategy 0 -g 24 -flags -cgop",
    ],
)
def test_a_layout_that_cannot_be_exact_is_refused(source, tmp_path, options):
    assert index_of(package_stream(source, "v", options, tmp_path)) is None


def test_a_hierarchical_or_truncated_index_is_refused(streams):
    data = bytearray(streams[0])
    assert index_of(bytes(data[:-1])) is None
    data[data.index(b"sidx") + 36] |= 0x80
    assert index_of(bytes(data)) is None


def test_a_version_0_index_far_into_the_file(streams, tmp_path):
    data = streams[0]
    at = data.index(b"sidx") - 4
    size, track, scale, time, offset = struct.unpack_from(">I8xIIQQ", data, at)
    padding = struct.pack(">I4s", 5000, b"free").ljust(5000, b"\0")
    opening = struct.pack(">I4s4xIIII", size - 8, b"sidx", track, scale, time, offset)
    video = data[:at] + padding + opening + data[at + 36 :]
    assert frame_numbers(cut_by_index(video, None, 1.6, 3.1, tmp_path)) == frames_between(1.6, 3.1)


def test_the_index_costs_a_few_small_reads(streams):
    for data in streams:
        reads = []

        def read(first, stop, data=data, reads=reads):
            assert first < len(data)
            reads.append(len(data[first:stop]))
            return data[first:stop]

        assert read_index(read)
        assert len(reads) <= 4 and sum(reads) < 1400


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(place=st.integers(0, 1100), value=st.integers(0, 255), truncate=st.booleans())
def test_a_damaged_head_never_raises(streams, place, value, truncate):
    data = streams[0][:place] + (b"" if truncate else bytes([value]) + streams[0][place + 1 :])
    if index := index_of(data):
        run = index.fragments_covering(1, 2)
        assert 0 < run.first < run.stop <= len(data)


@pytest.mark.parametrize("stream", [0, 1])
def test_a_run_that_was_cut_short_gives_no_clip(streams, tmp_path, stream):
    tracks = [
        save_fragments(data, 1, 3.9, tmp_path / f"track{n}") for n, data in enumerate(streams)
    ]
    with av.open(str(tracks[stream].path)) as container:
        place = [packet.pos for packet in container.demux()][-25]
    tracks[stream].path.write_bytes(tracks[stream].path.read_bytes()[:place])
    with pytest.raises(MediaError, match="damaged or cut short"):
        cut_clip(*tracks, 1, 3.9, tmp_path / "clip")
