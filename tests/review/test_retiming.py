"""Trimming and widening: only the times change, and a clip is never left without a file."""

import threading
from pathlib import Path

import pytest

from tests.conftest import new_corpus
from tests.footage import frame_numbers, make_video
from tests.review.driving import (
    clip_files,
    review_command,
    wait_for,
)
from tests.standin import Video, dash_streams
from tests.standin.videos import refused
from vidi_tools import api
from vidi_tools.errors import UsageError

VIDEO = "aaaaaaaaaaa"


def test_a_trim_replaces_the_file_and_its_undo_needs_no_source(vidi, sit_down, monkeypatch):
    monkeypatch.setattr("vidi_tools.api.reviewing.fetch", None)
    ayse, files = sit_down(), clip_files(vidi)
    old_file = Path(vidi.clips()[0]["file"])
    content = old_file.read_bytes()
    key = ayse.judge(ayse.look(0), end=2)
    wait_for(lambda: not old_file.exists())
    assert ayse.look(0)["media"]
    ayse.session.undo(key)
    wait_for(lambda: clip_files(vidi) == files)
    assert old_file.read_bytes() == content


def test_label_retime_keeps_the_old_file_until_fetch_has_made_the_new_one(vidi):
    first, second, third, *_ = vidi.clips()
    files = clip_files(vidi)
    with Path(third["file"]).open("ab") as file:  # Someone has worked on this one.
        file.write(b"\0\0\0\x08free")
    for clip, start, end in (
        (first, 0, 2),
        (first, 0, 1),
        (second, 4, 6),
        (second, 5, 7),
        (third, 9, 10),
    ):
        vidi("label", "retime", clip["id"], start, end)
    assert clip_files(vidi) == files
    vidi("fetch")
    assert clip_files(vidi) == {Path(clip["file"]).name for clip in [*vidi.clips(), third]}


def test_widening_stops_at_the_end_of_the_video(sit_down):
    ayse = sit_down()
    ayse.widen(ayse.look(5), end=30)
    view = ayse.look_when_fetched(5)
    assert view["end"] == 24
    with pytest.raises(UsageError, match="no further"):
        ayse.widen(view, end=25)


class TestFromYouTube:
    @pytest.fixture(scope="class")
    @classmethod
    def streams(cls, tmp_path_factory):
        folder = tmp_path_factory.mktemp("streams")
        return dash_streams(make_video(folder / "source.mp4", 4, size=(160, 96)), folder)

    @pytest.fixture
    def vidi(self, tmp_path, youtube, streams, monkeypatch):
        monkeypatch.setattr("vidi_tools.sources.throttle._MAX_BACKOFF_SECONDS", 0)
        monkeypatch.setattr("vidi_tools.api.fetching.Network", lambda: api.Network(pace=0))
        youtube.videos[VIDEO] = Video(streams)
        vidi = new_corpus(tmp_path / "corpus")
        vidi.load(f"{VIDEO},1,2,fog,")
        vidi("fetch", "--pace", "0")
        return vidi

    def test_the_wider_file_replaces_the_old_one(self, vidi, sit_down):
        ayse = sit_down()
        ayse.widen(ayse.look(0), end=3)
        ayse.look_when_fetched(0)
        [clip] = vidi.clips()
        assert frame_numbers(clip["file"]) == list(range(30, 90))
        wait_for(lambda: clip_files(vidi) == {Path(clip["file"]).name})

    @pytest.mark.parametrize(
        ("answer", "reason"), [(refused("Private video"), "private"), (429, "limiting")]
    )
    def test_a_refusal_or_a_rate_limit_brings_the_old_times_back(
        self, vidi, youtube, sit_down, answer, reason
    ):
        youtube.interfere = lambda request: answer if request.kind == "player" else None
        ayse = sit_down()
        before = ayse.look(0)
        ayse.widen(before, end=3)
        view = ayse.look_when_fetched(0)
        assert view["version"] == before["version"] and reason in view["notice"]
        ayse.judge(view)

    def test_a_hang_holds_up_neither_an_undo_nor_ctrl_c(self, vidi, youtube):
        release = threading.Event()
        youtube.interfere = lambda request: release.wait() and 404
        [clip] = vidi.clips()
        before = vidi.texts()
        youtube.log.clear()
        try:
            with review_command(vidi) as post:

                def look():
                    return post("clips", ids=[clip["id"]])[clip["id"]]

                post("retime", key="later", retiming=look() | {"end": 3})
                wait_for(lambda: youtube.log)
                assert (look()["media"], look()["failure"]) == (None, None)
                post("undo", key="later")
                post("retime", key="earlier", retiming=look() | {"start": 0})
        finally:
            release.set()
        assert vidi.texts() == before and vidi.clips()[0]["file"] == clip["file"]
