"""Only words that are known to mean so record a video as gone, and like failures stop a run."""

import pytest

from tests.fetch.test_fetch import FETCH, A, B, C, source_rows
from tests.footage import make_video
from tests.standin import Video, dash_streams, refusals


@pytest.fixture(scope="module")
def streams(tmp_path_factory):
    folder = tmp_path_factory.mktemp("streams")
    return dash_streams(make_video(folder / "source.mp4", 3), folder)


@pytest.fixture(autouse=True)
def no_backoff(monkeypatch):
    monkeypatch.setattr("vidi_tools.sources.throttle._MAX_BACKOFF_SECONDS", 0)


def load_videos(vidi, count):
    videos = [f"video{n:06}" for n in range(count)]
    vidi.load(*(f"{video},1,2,fog," for video in videos))
    return videos


def asked_videos(youtube):
    return {request.subject for request in youtube.requests("watch")}


def gone_reasons(vidi):
    return {video: row["gone"] for video, row in source_rows(vidi).items() if row["gone"]}


def test_each_recorded_answer_gets_its_reason(vidi, youtube, monkeypatch):
    monkeypatch.setattr("vidi_tools.sources.streaks._MAX_LIKE_FAILURES", 99)
    answers, reasons = zip(*refusals.GONE, *refusals.NOT_GONE, strict=True)
    videos = load_videos(vidi, len(answers))
    answer_by_video = dict(zip(videos, answers, strict=True))
    youtube.interfere = lambda r: answer_by_video[r.subject] if r.kind == "player" else None
    assert "latest version of YouTube" in vidi(*FETCH, code=1).stderr
    assert [clip["failure"] for clip in vidi.clips()] == list(reasons)
    assert list(gone_reasons(vidi)) == videos[: len(refusals.GONE)]


def test_a_404_for_a_stream_or_an_api_is_not_the_video_s(vidi, youtube, streams):
    youtube.videos[A] = Video(streams)
    vidi.load(f"{A},1,2,fog,", f"{B},1,2,fog,", "https://videos.test/page,1,2,fog,")
    youtube.interfere = lambda r: 404 if r.kind == "media" or r.subject == B else None
    vidi(*FETCH, code=1)
    assert gone_reasons(vidi) == {"https://videos.test/page": "not found"}


def test_records_of_an_earlier_release_are_rechecked_once(vidi, youtube, streams):
    removed, campus = "removed0000", "campus00000"
    old = {A: "unavailable", B: "unavailable", C: "not found", removed: "removed"}
    old[campus] = "unavailable"
    vidi.load(*(f"{video},1,2,fog," for video in old))
    rows = [f"https://youtu.be/{video},{reason},2026-01-02\n" for video, reason in old.items()]
    (vidi.root / "annotations/sources.csv").write_text("video,gone,since\n" + "".join(rows))
    youtube.videos = {A: Video(streams), C: Video(streams)}
    youtube.interfere = lambda r: (
        refusals.RESTRICTED_MODE if (r.kind, r.subject) == ("player", campus) else None
    )
    vidi(*FETCH, code=1)
    assert asked_videos(youtube) == {A, B, C, campus}
    assert gone_reasons(vidi) == {B: "unavailable", removed: "removed"}
    assert source_rows(vidi)[B]["since"] == "2026-01-02"

    youtube.log.clear()
    (vidi.root / "vidi.db").unlink()  # as on a colleague's machine
    vidi(*FETCH, code=1)
    assert asked_videos(youtube) == {campus}


@pytest.mark.parametrize(
    ("kind", "answer", "advice"),
    [
        ("player", refusals.NO_FORMATS, "Update yt-dlp"),
        ("player", refusals.PLEASE_SIGN_IN, "Update yt-dlp"),
        ("player", refusals.NEW_WORDS, "Update yt-dlp"),
        ("player", refusals.RESTRICTED_MODE, "Restricted Mode"),
        ("media", 403, "Update yt-dlp"),
    ],
)
def test_like_failures_stop_the_run(vidi, youtube, streams, kind, answer, advice):
    youtube.videos = {video: Video(streams) for video in load_videos(vidi, 40)}
    youtube.interfere = lambda request: answer if request.kind == kind else None
    assert advice in vidi(*FETCH, "--jobs", 1, code=1).stderr
    assert len(asked_videos(youtube)) < 12
    assert not gone_reasons(vidi)


def test_like_failures_stop_a_search(vidi, youtube):
    youtube.search = lambda query: [f"video{n:06}" for n in range(20)]
    youtube.interfere = lambda r: refusals.PLEASE_SIGN_IN if r.kind == "player" else None
    assert "Update yt-dlp" in vidi(*FETCH, "--query", "fog", "--plain", code=1).stderr
    assert len(asked_videos(youtube)) == 5


def test_videos_that_are_always_refused_do_not_stop_every_run(vidi, youtube, monkeypatch):
    monkeypatch.setattr("vidi_tools.sources.streaks._MAX_LIKE_FAILURES", 2)
    load_videos(vidi, 2)
    youtube.interfere = lambda r: refusals.NEW_WORDS if r.kind == "player" else None
    assert "has stopped" in vidi(*FETCH, code=1).stderr
    assert "has stopped" not in vidi(*FETCH, code=1).stderr
