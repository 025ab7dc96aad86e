"""From HLS, `vidi fetch` takes only the segments under a clip, and gets exactly its frames."""

from dataclasses import replace
from random import Random

import pytest

from tests.fetch.test_fetch import FETCH, A, assert_exact, source_rows
from tests.footage import make_video, sound_position
from tests.standin import Video, dash_streams, hls
from tests.standin.videos import withheld


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return make_video(tmp_path_factory.mktemp("hls") / "source.mp4", 30, size=(160, 90), gop=39)


@pytest.fixture(scope="module")
def playlist(source):
    return hls.segment(source, source.parent / "ts")


@pytest.fixture(scope="module")
def listed(source):
    return withheld(dash_streams(source, source.parent))


@pytest.mark.parametrize("layout", hls.LAYOUTS)
def test_random_spans_are_exact_from_a_part_of_the_stream(vidi, youtube, source, tmp_path, layout):
    playlist = hls.segment(source, tmp_path / "hls", *hls.LAYOUTS[layout])
    url = hls.serve(youtube, playlist, "video")
    rng = Random(layout)
    starts = [0, 13, 29.2, *(round(rng.uniform(9, 16), 3) for _ in range(3))]
    vidi.load(*(f"{url},{start},{start + 1.3:.3f},fog," for start in starts))
    vidi(*FETCH)
    clips = vidi.clips()
    assert_exact([{**clip, "end": min(clip["end"], 30)} for clip in clips])
    assert sound_position(clips[2]["file"], source) == pytest.approx(clips[2]["start"], abs=0.04)
    assert float(source_rows(vidi)[url]["duration"]) == pytest.approx(30, abs=0.002)
    if layout != "rounded":  # Its errors add up to seconds, so it is downloaded whole.
        size = sum(file.stat().st_size for file in playlist.parent.iterdir())
        assert hls.bytes_sent(youtube) < 0.6 * size


def test_youtube_s_separate_picture_and_packed_sound(vidi, youtube, source, listed, tmp_path):
    picture = hls.serve(youtube, hls.segment(source, tmp_path / "picture", "-an"), "itag/229")
    sound = hls.serve(youtube, hls.pack_audio(source, tmp_path / "sound"), "itag/234")
    youtube.videos[A] = Video(listed, hls=hls.serve_master(youtube, {"160x90": picture}, sound))
    vidi.load(f"{A},20.5,22,fog,")
    vidi(*FETCH)
    [clip] = vidi.clips()
    assert_exact([clip])
    assert sound_position(clip["file"], source) == pytest.approx(20.5, abs=0.04)
    assert not clip["provisional"]
    segments = [request for request in youtube.log if request.subject.endswith((".ts", ".aac"))]
    assert len(segments) <= 9


@pytest.mark.parametrize("sign", ["listed", "tagged"])
def test_an_upscaled_twin_is_neither_taken_nor_awaited(vidi, youtube, playlist, listed, sign):
    tag = "/sgovp/itag%3D136%3Bxtags%3Dsr%253D1" if sign == "tagged" else ""
    pictures = {
        "160x90": hls.serve(youtube, playlist, "itag/91"),
        "1280x720": f"https://{hls.HOST}/itag/95{tag}/index.m3u8",
    }
    size = {"width": 1280, "height": 720}
    twin = replace(listed[0], itag=247, upscaled=True, fields=listed[0].fields | size)
    streams = [*listed, twin] if sign == "listed" else listed
    youtube.videos[A] = Video(streams, hls=hls.serve_master(youtube, pictures))
    vidi.load(f"{A},5,6,fog,")
    vidi(*FETCH)
    assert [(clip["height"], clip["provisional"]) for clip in vidi.clips()] == [(90, False)]


def test_an_encrypted_stream_is_downloaded_whole(vidi, youtube, source, tmp_path):
    (tmp_path / "key").write_bytes(bytes(range(16)))
    (tmp_path / "info").write_text(f"https://keys.test/key\n{tmp_path / 'key'}\n")
    youtube.files["keys.test/key"] = tmp_path / "key"
    options = ("-t", 4, "-hls_key_info_file", tmp_path / "info")
    url = hls.serve(youtube, hls.segment(source, tmp_path / "hls", *options), "video")
    vidi.load(f"{url},2,3,fog,")
    vidi(*FETCH)
    assert_exact(vidi.clips())


@pytest.mark.parametrize("fault", ["drop", "html"])
def test_a_broken_segment_gives_no_clip(vidi, youtube, playlist, monkeypatch, fault):
    monkeypatch.setattr("vidi_tools.sources.throttle._MAX_BACKOFF_SECONDS", 0)
    vidi.load(f"{hls.serve(youtube, playlist, 'video')},5,9,fog,")
    youtube.interfere = lambda request: fault if request.subject.endswith("index5.ts") else None
    vidi(*FETCH, code=1)
    youtube.interfere = lambda request: None
    vidi(*FETCH)
    assert_exact(vidi.clips())
