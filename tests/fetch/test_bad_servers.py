"""Whatever a server does, and whenever, nothing hangs and nothing wrong is stored."""

import itertools
import os
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from tests.fetch.test_fetch import FETCH, A, assert_exact
from tests.footage import ffmpeg, make_video, sound_position
from tests.satellite.world import X, Y, expected, fetch_command, geojson, scenes
from tests.standin import Video, dash_streams
from tests.standin.faults import FAULTS
from tests.standin.sentinel import Sentinel, Tile
from vidi_tools.cli.group import cli
from vidi_tools.satellite import cogs

# Each fault begins at one request, and lasts for the run. VIDI_THOROUGH=1 tries each request.
THOROUGH = bool(os.environ.get("VIDI_THOROUGH"))


def run_allowing_failure(vidi, *command):
    """Run a command that may fail, but only in one of the documented ways."""
    result = CliRunner().invoke(
        cli, list(map(str, ["-C", vidi.root, *command])), catch_exceptions=False
    )
    assert result.exit_code in (0, 1, 75), result.output
    return result.exit_code


def fault_from_request(number, fault, once=False):
    counter = itertools.count()

    def interfere(_):
        passed = next(counter) - number
        return fault if passed == 0 or (passed > 0 and not once) else None

    return interfere


@pytest.fixture(scope="module")
def streams(tmp_path_factory):
    folder = tmp_path_factory.mktemp("streams")
    return dash_streams(make_video(folder / "source.mp4", 20), folder)


@pytest.fixture(autouse=True)
def short_timeouts(monkeypatch):
    monkeypatch.setattr("vidi_tools.sources.ytdlp_sessions._SOCKET_TIMEOUT_SECONDS", 1)
    monkeypatch.setattr("vidi_tools.sources.throttle._MAX_BACKOFF_SECONDS", 0)
    quick = {"GDAL_HTTP_LOW_SPEED_TIME": 1, "GDAL_HTTP_RETRY_DELAY": 0.01, "GDAL_HTTP_MAX_RETRY": 1}
    for name, value in quick.items():
        monkeypatch.setitem(cogs._GDAL_OPTIONS, name, value)


@pytest.mark.parametrize("fault", [*FAULTS, 403, 429])
@pytest.mark.parametrize(
    ("number", "once"), itertools.product(range(12), [False, True]) if THOROUGH else [(8, False)]
)
def test_a_youtube_fault_stores_no_wrong_clip(vidi, youtube, streams, fault, number, once):
    youtube.videos[A] = Video(streams)
    vidi.load(f"{A},1,4,fog,", f"{A},15,18,fog,")
    youtube.interfere = fault_from_request(number, fault, once)
    run_allowing_failure(vidi, *FETCH)
    youtube.interfere = lambda request: None
    vidi(*FETCH)
    assert_exact(clips := vidi.clips())
    assert [
        sound_position(clip["file"], streams[0].path.parent / "source.mp4") for clip in clips
    ] == pytest.approx([1, 15], abs=0.05)


@pytest.mark.parametrize("fault", FAULTS)
def test_an_image_host_s_fault_stores_no_wrong_image(vidi, youtube, tmp_path, fault):
    ffmpeg("-f", "lavfi", "-i", "testsrc", "-frames", 1, tmp_path / "a.jpg")
    youtube.files["example.org/a.jpg"] = (tmp_path / "a.jpg").read_bytes()
    vidi.load("https://example.org/a.jpg,,,fog,")
    youtube.interfere = fault_from_request(0, fault)
    run_allowing_failure(vidi, *FETCH)
    youtube.interfere = lambda request: None
    vidi(*FETCH)
    assert Path(vidi.clips()[0]["file"]).read_bytes() == youtube.files["example.org/a.jpg"]


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("number", [0, 1, 2, 3, 10, 20, 30, 35, 40] if THOROUGH else [30])
def test_a_satellite_server_s_fault_stores_no_wrong_scene(vidi, tmp_path, fault, number):
    event = geojson(tmp_path / "flood.json", (1000, 1000, 2000, 2000))
    with Sentinel() as server:
        server.offer([Tile("2022-03-02T10:00:00Z", X - 60, Y + 5220, side=6000)])
        command = fetch_command(server, event)
        server.interfere = fault_from_request(number, fault)
        run_allowing_failure(vidi, *command)
        server.interfere = lambda path: None
        vidi(*command)
    [bands] = scenes(vidi).values()
    assert np.array_equal(bands, expected(0))
