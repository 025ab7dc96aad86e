"""A clip that is made while YouTube withholds a better stream is provisional, and is made again."""

import time
from pathlib import Path

import pytest

from tests.fetch.test_fetch import FETCH, A, assert_exact
from tests.footage import make_video
from tests.standin import Video, dash_streams, stream
from tests.standin.videos import withheld
from vidi_tools import api
from vidi_tools.fetch.trimming import cut_trimmed_clip


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return stream(18, make_video(tmp_path_factory.mktemp("small") / "18.mp4", 4, size=(160, 90)))


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    folder = tmp_path_factory.mktemp("good")
    return dash_streams(make_video(folder / "source.mp4", 4), folder)


@pytest.fixture
def provisional(vidi, youtube, small, good):
    """A corpus with one provisional clip."""
    youtube.videos[A] = Video([small, *withheld(good)])
    vidi.load(f"{A},1,3,fog,")
    assert "1 clip: YouTube withheld a better stream" in vidi(*FETCH).stdout
    youtube.log.clear()
    return vidi


@pytest.fixture
def days_later(monkeypatch):
    def skip(days):
        now = time.time
        monkeypatch.setattr(time, "time", lambda: now() + days * 24 * 3600)

    return skip


def states(vidi):
    return [(clip["height"], clip["provisional"]) for clip in vidi.clips()]


def test_it_is_asked_for_ever_more_rarely_until_it_comes(
    provisional, youtube, small, good, days_later
):
    (provisional.root / "vidi.db").unlink()
    assert states(provisional) == [(90, True)]
    for days, requests in (0, 0), (1.1, 1), (1.1, 1), (1.1, 2):
        days_later(days)
        assert "withheld" in provisional(*FETCH).stdout
        assert len(youtube.requests("watch")) == requests
    assert not youtube.requests("media")

    youtube.videos[A] = Video([small, *good])
    days_later(4.1)
    summary = provisional(*FETCH).stdout
    assert "improved" in summary and "withheld" not in summary
    assert states(provisional) == [(180, False)]
    assert_exact(provisional.clips())
    assert not (provisional.root / "clips/changed").exists()


@pytest.mark.parametrize("trouble", ["gone", "forbidden"])
def test_the_old_file_stays_if_no_new_one_can_be_made(provisional, youtube, good, trouble):
    file = Path(provisional.clips()[0]["file"])
    before = file.read_bytes()
    youtube.videos[A] = Video(good, refusal="Private video" if trouble == "gone" else None)
    youtube.interfere = lambda request: 403 if request.kind == "media" else None
    assert "keeps its files" in provisional(*FETCH, "--retry").stderr
    assert file.read_bytes() == before
    assert states(provisional) == [(90, True)]


def test_the_wait_ends_if_nothing_better_is_listed_any_more(provisional, youtube, small):
    youtube.videos[A] = Video([small])
    assert "withheld" not in provisional(*FETCH, "--retry").stdout
    assert states(provisional) == [(90, False)]


def test_a_few_fruitless_videos_speak_for_the_rest(vidi, youtube, small, good):
    videos = [f"video{number:06}" for number in range(9)]
    youtube.videos = {video: Video([small, *withheld(good)]) for video in videos}
    vidi.load(*(f"{video},1,1.5,fog," for video in videos))
    vidi(*FETCH)
    youtube.log.clear()
    assert "9 clips: YouTube withheld" in vidi(*FETCH, "--retry", "--jobs", 1).stdout
    assert 3 <= len(youtube.requests("watch")) <= 5  # Three sources are open at once.


def test_a_frozen_clip_keeps_its_file_once_there_is_a_run(provisional, youtube, good, days_later):
    frozen = provisional.root / "annotations/frozen/default.csv"
    frozen.parent.mkdir(exist_ok=True)
    row = f"{provisional.clips()[0]['id']},https://youtu.be/{A},1,3,fog,test"
    frozen.write_text(f"id,video,start,end,labels,part\n{row}\n")
    (provisional.root / "runs/probe-0123").mkdir(parents=True)
    youtube.videos[A] = Video(good)
    days_later(2)
    provisional(*FETCH)
    assert not youtube.log
    provisional(*FETCH, "--retry")
    assert states(provisional) == [(180, False)]


def test_a_trimmed_clip_is_still_provisional(provisional):
    [before] = api.Corpus.open(provisional.root).clips()
    provisional("label", "retime", before.id, "1.5", "2.5")
    [after] = api.Corpus.open(provisional.root).clips()
    assert cut_trimmed_clip(provisional.root, before, after)
    assert states(provisional) == [(90, True)]


def test_withheld_sound_is_awaited_too(vidi, youtube, good):
    youtube.videos[A] = Video([good[0], *withheld(good[1:])])
    vidi.load(f"{A},1,2,fog,")
    vidi(*FETCH)
    youtube.videos[A] = Video(good)
    vidi(*FETCH, "--retry")
    assert [(clip["has_audio"], clip["provisional"]) for clip in vidi.clips()] == [(True, False)]
