"""Clips hold exactly the span's frames, in sync, whatever the source is like."""

import errno
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path
from unittest.mock import ANY

import av
import pytest
from hypothesis import example, given, settings, strategies as st

from tests.footage import ffmpeg, frame_numbers, make_video, sound_position
from vidi_tools.media.cut import NoFramesError, Track, cut_clip
from vidi_tools.media.errors import MediaError
from vidi_tools.media.probe import MediaInfo, probe

SMALL = (160, 96)
NTSC = Fraction(30000, 1001)
X264 = "-c:v libx264 -preset superfast -bf 3 -b_strategy 0 -g 30"


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("cut") / "source.mp4"
    return make_video(path, 4, size=SMALL, gop=30, options=["-movflags", "faststart"])


@pytest.fixture(scope="module")
def ntsc(tmp_path_factory):
    path = tmp_path_factory.mktemp("cut") / "ntsc.mp4"
    return make_video(path, 4, size=SMALL, fps=NTSC, gop=22)


def cut_into(source, start, end, folder):
    target = folder / "clip.part"
    cut_clip(Track(source), None, start, end, target)
    return target


def transcode(source, path, options):
    ffmpeg("-i", source, "-threads", 1, *options.split(), path)
    return path


def video_packets(path):
    with av.open(str(path)) as container:
        return [packet for packet in container.demux(video=0) if packet.size]


def first_frame(path):
    with av.open(str(path)) as container:
        return next(container.decode(video=0))


@settings(max_examples=120, derandomize=True, deadline=None, database=None)
@given(start=st.integers(0, 4200), length=st.integers(1, 2500))
@example(start=1001, length=1001)  # Both ends fall exactly on a frame.
@example(start=734, length=734)  # One whole group of pictures.
def test_any_span_gives_exactly_its_frames(ntsc, start, length):
    expected = [n for n in range(120) if start <= 1000 * n / NTSC < start + length]
    span = start / 1000, (start + length) / 1000
    if not expected:
        with pytest.raises(NoFramesError):
            cut_into(ntsc, *span, ntsc.parent)
        assert not (ntsc.parent / "clip.part").exists()
        return
    clip = cut_into(ntsc, *span, ntsc.parent)
    assert frame_numbers(clip) == expected
    times = sorted(packet.pts * packet.time_base for packet in video_packets(clip))
    assert times == [n / NTSC for n in range(len(expected))]
    with av.open(str(clip)) as container:
        for stream in container.streams:
            assert stream.start_time == 0
            assert abs(stream.duration * stream.time_base - len(expected) / NTSC) < 0.002


def test_only_the_ends_are_encoded(source, tmp_path):
    clip = cut_into(source, 0.5, 3.22, tmp_path)
    original = {bytes(packet) for packet in video_packets(source)}
    copied = [bytes(packet) in original for packet in video_packets(clip)]
    assert copied == [False] * 15 + [True] * 65 + [False] * 2
    with av.open(str(source)) as whole, av.open(str(clip)) as part:
        assert set(map(bytes, part.demux(audio=0))) <= set(map(bytes, whole.demux(audio=0)))


def test_a_clip_can_be_cut_again(source, tmp_path):
    once = cut_into(source, 0.5, 3.22, tmp_path).rename(tmp_path / "once.mp4")
    twice = cut_into(once, 0.2, 2.6, tmp_path)
    assert frame_numbers(twice) == list(range(21, 93))
    assert sound_position(twice, source) == pytest.approx(0.7, abs=0.001)


VARIANTS = {
    "plain.mkv": "-c copy",
    "plain.flv": "-c copy",
    "plain.ts": "-c copy",
    "fragments.mp4": "-c copy -movflags frag_keyframe+delay_moov",
    "negative-offsets.mp4": "-c copy -movflags negative_cts_offsets",
    "late.mp4": "-c copy -output_ts_offset 7.3",
    "late.mkv": "-c copy -output_ts_offset 7.3",
    "repeated-headers.mp4": f"{X264} -x264-params repeat-headers=1 -c:a copy",
    "baseline.mp4": f"{X264} -profile:v baseline -bf 0 -c:a copy",
    "intra-only.mp4": f"{X264} -g 1 -c:a copy",
    "open-gop.mp4": f"{X264} -x264-params open-gop=1 -c:a copy",
    "intra-refresh.mp4": f"{X264} -intra-refresh 1 -c:a copy",
    "interlaced.mp4": f"{X264} -flags +ildct+ilme -c:a copy",
    "10-bit.mp4": f"{X264} -pix_fmt yuv420p10le -c:a copy",
    "odd-444.mp4": f"{X264} -vf scale=161:97 -pix_fmt yuv444p -c:a copy",
    "full-range.mp4": f"{X264} -pix_fmt yuvj420p -c:a copy",
    "h264.avi": "-c:v copy -bsf:v h264_mp4toannexb -c:a pcm_s16le",
    "mpeg4.avi": "-c:v mpeg4 -q:v 3 -bf 2 -c:a pcm_s16le",
    "mjpeg.mov": "-c:v mjpeg -c:a pcm_s24be -ar 96000",
    "rgb.mov": "-c:v png -c:a alac",
    "mpeg2.mpg": "-c:v mpeg2video -q:v 3 -bf 2 -c:a mp2",
    "hevc.mp4": "-c:v libx265 -preset ultrafast -g 30 -x265-params log-level=none -c:a copy",
    "vp9.webm": "-c:v libvpx-vp9 -deadline realtime -cpu-used 8 -g 30 -c:a libopus",
    "surround.mp4": "-c:v copy -c:a aac -aac_coder fast -ac 6",
    "mp3.mp4": "-c:v copy -c:a libmp3lame -ar 22050",
}


@pytest.mark.parametrize("name", VARIANTS)
def test_every_kind_of_source_gives_the_same_frames(source, tmp_path, name):
    variant = transcode(source, tmp_path / name, VARIANTS[name])
    assert probe(variant).duration == pytest.approx(4, abs=0.04)
    for start, end, numbers in (0, 0.49, range(15)), (1.91, 3.22, range(58, 97)):
        clip = cut_into(variant, start, end, tmp_path)
        assert frame_numbers(clip) == list(numbers)
    # AVI cannot say that its first frame is late, so its sound leads by the decoder's delay.
    # Older ffmpeg writes Opus into WebM 7 ms early.
    slack = {".avi": 0.07, ".webm": 0.01}.get(variant.suffix, 0.003)
    assert sound_position(clip, source) == pytest.approx(58 / 30, abs=slack)
    with av.open(str(clip)) as container:
        video, audio = (stream.codec_context for stream in container.streams)
        assert (video.name, video.pix_fmt, audio.name) == ("h264", "yuv420p", "aac")
        assert (video.width, video.height) == SMALL
    assert frame_numbers(cut_into(variant, 3.89, 9, tmp_path)) == [117, 118, 119]


def test_frames_that_an_edit_list_hides_do_not_count(source, tmp_path):
    trimmed = tmp_path / "trimmed.mp4"
    ffmpeg("-ss", 0.5, "-i", source, "-c", "copy", trimmed)
    assert probe(trimmed).duration == pytest.approx(3.5)
    clip = cut_into(trimmed, 0, 2, tmp_path)
    assert frame_numbers(clip) == list(range(15, 75))
    assert sound_position(clip, source) == pytest.approx(0.5, abs=0.001)


@pytest.mark.parametrize("codec", [X264, "-c:v mpeg4 -q:v 3"])
def test_a_variable_rate_keeps_each_frame_at_its_time(source, tmp_path, codec):
    kept = [n for n in range(120) if n % 7 < 3 and not 60 <= n <= 90]
    options = f"-vf select='lt(mod(n,7),3)*not(between(n,60,90))' -vsync vfr {codec} -g 8 -c:a copy"
    variable = transcode(source, tmp_path / "variable.mp4", options)
    clip = cut_into(variable, 0.4, 2.5, tmp_path)
    expected = [n for n in kept if 12 <= n < 75]
    assert frame_numbers(clip) == expected
    times = sorted(packet.pts * packet.time_base for packet in video_packets(clip))
    assert times == [Fraction(n - expected[0], 30) for n in expected]
    assert sound_position(clip, source) == pytest.approx(expected[0] / 30, abs=0.001)
    with av.open(str(clip)) as container:  # The last frame stays up until the span ends.
        assert container.duration / 1e6 == pytest.approx(2.5 - expected[0] / 30, abs=0.002)
    assert frame_numbers(cut_into(variable, 2.1, 2.9, tmp_path)) == [58]  # The frame on show.
    with pytest.raises(NoFramesError):  # A few dropped frames are no still.
        cut_into(variable, 0.11, 0.2, tmp_path)


def test_sound_that_is_late_broken_or_over_stays_in_place(source, tmp_path):
    options = "-c:v copy -af aselect='between(t,1,1.2)+between(t,1.5,3)' -aac_coder fast"
    gappy = transcode(source, tmp_path / "gappy.mkv", options)
    for start in 0.5, 1.1:
        clip = cut_into(gappy, start, 3, tmp_path)
        assert sound_position(clip, source) == pytest.approx(start, abs=0.03)
    assert not probe(cut_into(gappy, 3.5, 4, tmp_path)).has_audio


@pytest.mark.parametrize(
    ("angle", "flip"), [(90, False), (180, False), (270, False), (0, True), (90, True), (270, True)]
)
def test_rotation_is_baked_in(source, tmp_path, angle, flip):
    # Store the picture turned back, with a note that makes a player show it upright.
    undo = ["hflip"] * flip + ["transpose=clock"] * (angle // 90)
    stored = transcode(source, tmp_path / "stored.mp4", f"-t 1 -an {X264} -vf {','.join(undo)}")
    turned = tmp_path / "turned.mp4"
    with av.open(str(stored)) as plain, av.open(str(turned), "w") as output:
        stream = output.add_stream_from_template(plain.streams.video[0])
        stream.set_display_rotation(angle, hflip=flip)
        for packet in plain.demux():
            packet.stream = stream
            output.mux([packet] if packet.size else [])
    assert probe(turned) == MediaInfo(1, *SMALL, False, False, frame_seconds=ANY)
    clip = cut_into(turned, 0, 0.2, tmp_path)
    assert frame_numbers(clip) == list(range(6))
    assert first_frame(clip).rotation == 0


@pytest.mark.parametrize(
    ("filters", "displayed", "size"),
    [
        ("scale=1440:810,setsar=1", (1440, 810), (1280, 720)),
        ("scale=810:1440,setsar=1", (810, 1440), (720, 1280)),
        ("setsar=2", (320, 96), (320, 96)),
        ("setsar=1280/1281", SMALL, SMALL),
    ],
)
def test_size_is_as_displayed_and_at_most_720(source, tmp_path, filters, displayed, size):
    variant = transcode(source, tmp_path / "sized.mp4", f"-t 0.2 -an {X264} -vf {filters}")
    info, frame = probe(variant), first_frame(cut_into(variant, 0.1, 0.2, tmp_path))
    assert (info.width, info.height) == displayed
    assert (frame.width, frame.height) == size
    assert frame_numbers(tmp_path / "clip.part") == [3, 4, 5]


def test_a_size_that_changes_midway_is_evened_out(source, tmp_path):
    first = transcode(source, tmp_path / "a.ts", f"-t 1 -an {X264}")
    second = transcode(
        source,
        tmp_path / "b.ts",
        f"-ss 1 -t 1 -an {X264} -s 320x192 -output_ts_offset 0.9 "
        "-mpegts_flags initial_discontinuity",
    )
    joined = tmp_path / "joined.ts"
    joined.write_bytes(first.read_bytes() + second.read_bytes())
    with av.open(str(cut_into(joined, 0, 9, tmp_path))) as container:
        sizes = [(frame.width, frame.height) for frame in container.decode()]
    assert sizes == [(320, 192)] * 60


@pytest.mark.parametrize("pixels", ["yuv420p", "yuv444p"])
def test_colour_tags_stay_and_private_metadata_goes(source, tmp_path, pixels):
    options = f"{X264} -pix_fmt {pixels} -colorspace bt709 -color_primaries bt709 -color_trc bt709"
    options += " -metadata location=+41.0+029.0/ -metadata:s:v handler_name=Secret -c:a copy"
    clip = cut_into(transcode(source, tmp_path / "tagged.mp4", options), 0.5, 2.22, tmp_path)
    with av.open(str(clip)) as container:
        frames = container.decode(video=0)
        assert {(f.colorspace, f.color_primaries, f.color_trc) for f in frames} == {(1, 1, 1)}
        assert "location" not in container.metadata
    data = clip.read_bytes()
    assert b"Secret" not in data and b"mvex" not in data
    assert data.index(b"moov") < data.index(b"mdat")


@pytest.mark.parametrize("span", [(0.5, 3.5), (2.4, 2.9), (3.2, 3.8)])
@pytest.mark.parametrize("into_packet", [0, 9])
def test_a_truncated_file_gives_no_clip_past_the_break(source, tmp_path, span, into_packet):
    broken = tmp_path / "broken.mp4"
    broken.write_bytes(source.read_bytes()[: video_packets(source)[75].pos + into_packet])
    with pytest.raises(MediaError, match="damaged or cut short"):
        cut_into(broken, *span, tmp_path)
    assert not (tmp_path / "clip.part").exists()
    assert probe(broken).duration == pytest.approx(4)
    assert frame_numbers(cut_into(broken, 0.5, 2, tmp_path)) == list(range(15, 60))


@pytest.mark.parametrize("place", [21, 43])
def test_a_hole_in_the_data_gives_no_clip(source, tmp_path, place):
    data, packet = bytearray(source.read_bytes()), video_packets(source)[place]
    data[packet.pos : packet.pos + packet.size] = bytes(packet.size)
    broken = tmp_path / "broken.mp4"
    broken.write_bytes(data)
    with pytest.raises(MediaError, match="damaged"):
        cut_into(broken, 0.5, 2.5, tmp_path)
    assert frame_numbers(cut_into(broken, 2.5, 3.5, tmp_path)) == list(range(75, 105))


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_not_blamed_on_the_source(source, tmp_path):
    (tmp_path / "clip.part").symlink_to("/dev/full")
    with pytest.raises(OSError) as failure:
        cut_into(source, 0.5, 2.5, tmp_path)
    assert failure.value.errno == errno.ENOSPC


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's file size limit")
def test_a_write_that_fails_anywhere_leaves_no_clip(source, tmp_path):
    size = cut_into(source, 0.5, 2.5, tmp_path).stat().st_size
    script = f"""
import resource
from pathlib import Path
from vidi_tools.media.cut import Track, cut_clip
for limit in {size // 2, size - 1}:
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, -1))
    try:
        target = Path({str(tmp_path / "clip.part")!r})
        cut_clip(Track(Path({str(source)!r})), None, 0.5, 2.5, target)
    except OSError as error:
        print(error.errno)
"""
    result = subprocess.run([sys.executable, "-Bc", script], capture_output=True, text=True)
    assert result.stdout.split() == [str(errno.EFBIG)] * 2
    assert not (tmp_path / "clip.part").exists()


def test_threads_write_the_same_bytes(source, tmp_path):
    def write(name):
        cut_clip(Track(source), None, 0.5, 3.22, tmp_path / name)
        return (tmp_path / name).read_bytes()

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(write, ["a", "-b", "c:%d.avi", "ç ğ.mp4"]))) == 1


def test_duration_is_measured_where_the_header_has_none_or_lies(source, tmp_path):
    live = tmp_path / "live.mkv"
    live.write_bytes(ffmpeg("-i", source, "-c", "copy", "-live", 1, "-f", "matroska", "-"))
    assert probe(live).duration == pytest.approx(4, abs=0.002)
    assert frame_numbers(cut_into(live, 2.49, 3.49, tmp_path)) == list(range(75, 105))
    data = transcode(source, tmp_path / "honest.mkv", "-c copy").read_bytes()
    at = data.index(b"\x44\x89\x88") + 3
    for claim in "408f400000000000", "414b774000000000":  # A second, and an hour.
        liar = tmp_path / "liar.mkv"
        liar.write_bytes(data[:at] + bytes.fromhex(claim) + data[at + 8 :])
        assert probe(liar).duration == pytest.approx(4, abs=0.002)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp", "a.gif", "a.bmp"])
def test_an_image_is_recognised(source, tmp_path, name):
    image = transcode(source, tmp_path / name, "-frames:v 1").rename(tmp_path / f"100%d {name}")
    assert probe(image) == MediaInfo(0, *SMALL, True, False, frame_seconds=ANY)


def test_an_animation_is_a_video(source, tmp_path):
    animation = transcode(source, tmp_path / "a.gif", "-t 1 -vf fps=10")
    assert probe(animation) == MediaInfo(1, *SMALL, False, False, frame_seconds=ANY)
    assert frame_numbers(cut_into(animation, 0.3, 0.6, tmp_path)) == frame_numbers(animation)[3:6]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("empty.mp4", ""),
        ("notes.txt", "plain words\n" * 500),
        ("notes.jpg", "plain words\n" * 500),
        ("list.mp4", "ffconcat version 1.0\nfile real.ts\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\nreal.ts\n#EXT-X-ENDLIST\n"),
    ],
)
def test_text_and_playlists_are_refused(source, tmp_path, name, text):
    transcode(source, tmp_path / "real.ts", "-c copy")
    (tmp_path / name).write_text(text)
    with pytest.raises(MediaError, match=name):
        probe(tmp_path / name)
    with pytest.raises(MediaError, match=name):
        cut_into(tmp_path / name, 0, 1, tmp_path)


def test_what_holds_no_video_is_refused(source, tmp_path):
    for path in (
        tmp_path,
        tmp_path / "absent.mp4",
        transcode(source, tmp_path / "a.m4a", "-vn -c copy"),
    ):
        with pytest.raises(MediaError, match=path.name):
            probe(path)
