"""A server that sends a byte now and then holds up no kind of request."""

import time

import pytest

from tests.fetch.test_fetch import FETCH, A
from tests.footage import ffmpeg, make_video
from tests.standin import Video, dash_streams, stream


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    source = make_video(tmp_path_factory.mktemp("footage") / "source.mp4", 3)
    ffmpeg("-i", source, "-c", "copy", "-hls_list_size", 0, source.with_name("list.m3u8"))
    ffmpeg("-i", source, "-frames:v", 1, source.with_name("still.png"))
    return source


@pytest.fixture(scope="module")
def videos(source):
    return {
        A: Video(dash_streams(source, source.parent)),
        "progressive": Video([stream(18, source)]),
    }


@pytest.mark.parametrize(
    ("row", "slow_part", "fault"),
    [
        (f"{A},1,2", "player", "trickle"),
        (f"{A},1,2", "media", "trickle"),
        (f"{A},1,2", "media", "trickle headers"),
        ("progressive,1,2", "media", "trickle"),
        ("https://videos.test/list.m3u8,1,2", "videos.test/list0.ts", "trickle"),
        ("https://videos.test/still.png,,", "videos.test/still.png", "trickle"),
    ],
)
def test_a_trickle_is_a_network_failure(
    vidi, youtube, source, videos, monkeypatch, row, slow_part, fault
):
    monkeypatch.setattr("vidi_tools.sources.least_speed._SECONDS_PER_BLOCK", 0.3)
    monkeypatch.setattr("vidi_tools.sources.throttle._MAX_ATTEMPTS", 1)
    youtube.videos = videos
    youtube.files = {f"videos.test/{path.name}": path for path in source.parent.iterdir()}
    youtube.interfere = lambda r: fault if slow_part in (r.kind, r.subject) else None
    vidi.load(f"{row},fog,")
    started_at = time.monotonic()
    vidi(*FETCH, code=1)
    assert time.monotonic() - started_at < 15
    assert vidi.clips()[0]["failure"] == "network"
