"""Runs keep to YouTube's hourly allowance, and sit out a limit in proportion to their length."""

import time
from types import SimpleNamespace

import pytest

from tests.fetch.test_refusals import load_videos
from vidi_tools.sources import allowance, throttle


@pytest.fixture
def clock(monkeypatch):
    """A clock that the throttle's waits move on at once."""
    clock = SimpleNamespace(now=time.time())
    clock.time = clock.monotonic = lambda: clock.now

    def sleep(self, seconds):
        self.raise_if_stopped()
        clock.now += max(seconds, 0)

    monkeypatch.setattr(throttle.Throttle, "sleep", sleep)
    monkeypatch.setattr(throttle, "time", clock)
    monkeypatch.setattr(allowance, "time", clock)
    return clock


def request_times(youtube, clock):
    """Return a list that gets the time of each request."""
    times = []
    youtube.interfere = lambda request: times.append(clock.now)
    return times


def test_the_default_pace_spreads_requests_within_the_allowance(vidi, youtube, clock):
    times = request_times(youtube, clock)
    load_videos(vidi, 4)
    vidi("fetch")
    before_last_video = [moment for moment in times if moment < times[-1]]
    assert 900 < len(before_last_video) * 3600 / (times[-1] - times[0]) < 1000


def test_runs_one_after_another_share_the_hour(vidi, youtube, clock, monkeypatch):
    monkeypatch.setattr(allowance, "_GUEST_REQUESTS_PER_HOUR", 10)
    times = request_times(youtube, clock)
    load_videos(vidi, 1)
    said = ""
    for _ in range(6):
        said += vidi("fetch", "--retry").stderr
        with (vidi.root / ".vidi/youtube-requests.log").open("a") as log:
            log.write("torn\nnan\n1e12\n")
    assert "used up" in said
    assert max(sum(start <= t < start + 3600 for t in times) for start in times) <= 10
    assert times[-1] - times[0] < 3 * 3600


@pytest.mark.parametrize(("videos", "patience"), [(2, 36), (1200, 3900)])
def test_a_limit_is_sat_out_for_longer_in_a_long_run(vidi, youtube, clock, videos, patience):
    load_videos(vidi, videos)
    started_at = clock.now
    youtube.interfere = lambda request: 429
    vidi("fetch", code=75)
    assert patience <= clock.now - started_at <= patience + 30
