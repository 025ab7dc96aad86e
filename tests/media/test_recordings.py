"""Recordings with stills, joins and changes of size give the right frames to every reader."""

import random
from bisect import bisect_right
from fractions import Fraction
from itertools import accumulate
from typing import NamedTuple

import av
import pytest
from av.packet import PacketSideData, packet_sidedata_type_from_literal

from tests.footage import (
    ffmpeg,
    frame_number,
    frame_numbers,
    make_recording,
    make_video,
    sound_position,
)
from vidi_tools.media.cut import NoFramesError, Track, cut_clip
from vidi_tools.media.frames import frames_at, read_audio
from vidi_tools.media.probe import probe
from vidi_tools.media.shots import find_shots

SMALL, LARGE, UPRIGHT = (160, 96), (320, 192), (96, 160)


class Recording(NamedTuple):
    """What a generated file shows. Times are in 30ths of a second."""

    edges: list[int]  # The time of each frame, and then the end of the last.
    sizes: list[tuple[int, int]]


def cut(source, start, end):
    clip = source.with_name("clip.mp4")
    cut_clip(Track(source), None, start, end, clip)
    return clip


def pictures(path):
    with av.open(str(path)) as container:
        return [frame.to_ndarray(format="gray") for frame in container.decode(video=0)]


def concatenate(path, *parts):
    path.write_bytes(b"".join(part.read_bytes() for part in parts))
    return path


def draw_recording(rng, path):
    """Write frames with stills among them. In MPEG-TS, join parts of any size on any clock."""
    is_stream = path.suffix == ".ts"
    recording = Recording([0], [])
    parts = []
    for number in range(rng.randint(2, 4) if is_stream else 1):
        gaps = [rng.choice([1] * 12 + [2, 20, 90]) for _ in range(rng.randint(12, 40))]
        b_frames = rng.choice("023") if path.suffix != ".webm" else "0"
        # MPEG-TS does not record how long its last frame lasts, nor does MP4 with B-frames.
        gaps.append(1 if is_stream or b_frames != "0" else rng.choice([1, 60]))
        *times, end = accumulate(gaps, initial=0)
        size = rng.choice([SMALL, LARGE])
        part = path.with_stem(f"part{number}")
        clock = rng.choice([0, 10_000 * (number + 1)]) if is_stream else 0
        options = {"bf": b_frames}
        first = len(recording.sizes)
        make_recording(
            part, times, end, size=size, first_number=first, clock=clock, options=options
        )
        parts.append(part)
        recording.edges.extend(accumulate(gaps, initial=recording.edges.pop()))
        recording.sizes.extend([size] * len(times))
    concatenate(path, *parts)
    return recording


@pytest.mark.parametrize("suffix", [".ts", ".mp4", ".mkv", ".webm"])
@pytest.mark.parametrize("seed", range(4))
def test_any_span_of_any_recording_gives_its_frames(tmp_path, suffix, seed):
    rng = random.Random(f"{suffix}{seed}")
    source = tmp_path / f"source{suffix}"
    edges, sizes = draw_recording(rng, source)
    assert probe(source).duration == pytest.approx(edges[-1] / 30, abs=0.002)
    assert find_shots(source)[-1].end == pytest.approx(edges[-1] / 30, abs=0.002)

    moments = sorted(tick + 0.5 for tick in rng.sample(range(edges[-1]), 5))
    on_show = [bisect_right(edges, moment) - 1 for moment in moments]
    sampled = frames_at(source, [moment / 30 for moment in moments], 96)
    assert list(map(frame_number, sampled)) == on_show

    for start, shown in zip(moments, on_show, strict=True):
        end = min(start + rng.randint(1, 120), edges[-1])
        numbers = [number for number, time in enumerate(edges) if start <= time < end]
        if edges[shown + 1] - edges[shown] > 2:
            numbers.insert(0, shown)
        if not numbers:
            with pytest.raises(NoFramesError):
                cut(source, start / 30, end / 30)
            continue
        clip = cut(source, start / 30, end / 30 - 0.002)
        assert frame_numbers(clip) == numbers
        media = probe(clip)
        assert media.duration == pytest.approx((end - start) / 30, abs=0.07)
        assert (media.width, media.height) == max(sizes[number] for number in numbers)


def test_a_span_floored_to_just_before_a_frame_leaves_the_still_out(tmp_path):
    source = make_recording(tmp_path / "source.mp4", [0, 1, 91, 92], 93)
    assert frame_numbers(cut(source, 3.033, 4)) == [2, 3]
    assert frame_numbers(cut(source, 3.03, 4)) == [1, 2, 3]


def test_the_frames_of_a_time_lapse_are_no_stills(tmp_path):
    source = make_recording(tmp_path / "source.mp4", range(0, 180, 30), 180)
    assert frame_numbers(cut(source, 1.5, 3.5)) == [2, 3]


def test_a_clip_of_one_still_can_be_trimmed(tmp_path):
    source = make_recording(tmp_path / "source.mp4", [0, 1, 200], 201)
    still = cut(source, 1, 4).rename(tmp_path / "still.mp4")
    assert probe(still).duration == pytest.approx(3)
    assert probe(cut(still, 1, 2.5)).duration == pytest.approx(1.5)


@pytest.fixture(scope="module")
def sounding(tmp_path_factory):
    return make_video(tmp_path_factory.mktemp("sound") / "source.mp4", 2, size=SMALL, gop=15)


@pytest.mark.parametrize(
    ("suffix", "options", "second_options"),
    [
        (".ts", "-c copy", ""),
        (".ts", "-c copy", "-output_ts_offset 5000"),
        (".ts", "-c:v copy -c:a aac -aac_coder fast", "-ar 32000 -ac 2"),
        (".mpg", "-c:v mpeg2video -q:v 3 -bf 2 -c:a mp2", ""),
    ],
)
def test_sound_follows_the_picture_across_a_join(
    sounding, tmp_path, suffix, options, second_options
):
    first, second = tmp_path / f"a{suffix}", tmp_path / f"b{suffix}"
    ffmpeg("-i", sounding, *options.split(), first)
    ffmpeg("-i", sounding, *options.split(), *second_options.split(), second)
    joined = concatenate(tmp_path / f"joined{suffix}", first, second)
    assert probe(joined).duration == pytest.approx(4, abs=0.002)
    assert sound_position(cut(joined, 2.5, 3.5), sounding) == pytest.approx(0.5, abs=0.003)
    clip = cut(joined, 1.8, 3.5)
    assert frame_numbers(clip) == [*range(54, 60), *range(45)]
    assert sound_position(clip, sounding) == pytest.approx(-0.2, abs=0.025)
    assert len(read_audio(joined, 8000, 9)) == pytest.approx(4 * 8000, rel=0.05)


def test_an_mp4_file_may_describe_each_size_apart(tmp_path):
    source = tmp_path / "source.mp4"
    with av.open(str(source), "w") as output:
        for first, size in (0, SMALL), (30, LARGE):
            path = make_recording(
                tmp_path / "part.mp4", range(30), 30, size=size, first_number=first
            )
            with av.open(str(path)) as part:
                [stream] = part.streams
                if not first:
                    output.add_stream_from_template(stream)
                packets = [packet for packet in part.demux() if packet.size]
                extradata = stream.codec_context.extradata
                side_data = PacketSideData(
                    packet_sidedata_type_from_literal("new_extradata"), len(extradata)
                )
                side_data.update(extradata)
                packets[0].set_sidedata(side_data)
                for packet in packets:
                    packet.pts += round(first / 30 / stream.time_base)
                    packet.dts += round(first / 30 / stream.time_base)
                    packet.stream = output.streams[0]
                    output.mux(packet)
    assert source.read_bytes().count(b"avcC") == 2
    clip = cut(source, 1.49, 1.89)
    assert frame_numbers(clip) == list(range(45, 57))
    assert pictures(clip)[0].shape[::-1] == LARGE


def test_a_gap_with_sound_is_a_still_however_long(tmp_path):
    silent = make_recording(tmp_path / "silent.ts", [*range(10), *range(400, 410)], 410)
    source = tmp_path / "source.ts"
    sound = ["-f", "lavfi", "-i", "sine=r=16000:d=14", "-c:a", "mp2"]
    ffmpeg("-dts_delta_threshold", 99, "-i", silent, *sound, "-c:v", "copy", source)
    assert frame_numbers(cut(source, 5, 8)) == [9]


@pytest.mark.parametrize("turn", ["size", "display matrix"])
def test_a_turned_phone_is_never_stretched(tmp_path, turn):
    first = make_recording(tmp_path / "a.ts", range(30), 30, size=LARGE)
    if turn == "size":
        second = make_recording(tmp_path / "b.ts", range(30), 30, size=UPRIGHT)
    else:
        second = tmp_path / "b.ts"
        stored = make_recording(tmp_path / "stored.ts", range(30), 30)
        rotate = "h264_metadata=display_orientation=insert:rotate=90"
        ffmpeg("-i", stored, "-c", "copy", "-bsf:v", rotate, "-muxdelay", 0, second)
    source = concatenate(tmp_path / "source.ts", first, second)
    assert {picture.shape[::-1] for picture in pictures(cut(source, 1.1, 1.9))} == {UPRIGHT}
    for last in pictures(cut(source, 0.5, 1.5))[-1], list(frames_at(source, [0, 1.5], 192))[-1]:
        lit_columns = (last[96] > 60).reshape(320, -1).all(axis=1)
        assert lit_columns.sum() == pytest.approx(192 * Fraction(*UPRIGHT), abs=16)
