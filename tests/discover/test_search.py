"""`vidi fetch --lang` searches the stand-in and proposes single shots."""

import tomllib

import pytest

from tests.footage import frame_numbers, make_video
from tests.standin import Video, dash_streams, stream
from tests.standin.videos import CREATIVE_COMMONS, refused

CUTS = (4, 5, 10)
SEARCH = ("fetch", "--pace", "0", "--lang", "tr")


@pytest.fixture(scope="module")
def streams(tmp_path_factory):
    folder = tmp_path_factory.mktemp("footage")
    full = make_video(folder / "full.mp4", 14, size=(426, 240), cuts=CUTS)
    small = make_video(folder / "small.mp4", 14, size=(256, 144), cuts=CUTS, audio=False)
    return [*dash_streams(full, folder), stream(160, dash_streams(small, folder)[0].path)]


@pytest.fixture
def results(youtube, streams):
    """Every query finds the same eight videos."""
    ids = [f"result{n:05}" for n in range(8)]
    youtube.videos = {i: Video(streams, f"Sel {i}", "Haber", CREATIVE_COMMONS) for i in ids}
    youtube.search = lambda query: ids
    return ids


def test_proposals_are_single_shots_and_a_second_run_adds_nothing(vidi, youtube, results):
    youtube.videos[results[1]].live = True
    youtube.videos[results[2]].refusal = "Private video"
    vidi.load(f"{results[0]},1,3,fog,en,rejected", header="video,start,end,labels,lang,status")
    command = (*SEARCH, "--label", "flooded", "--per-label", "2")
    assert "That takes about" in vidi(*command).stderr
    clips = vidi.clips("--status", "proposed")
    assert [clip["video"] for clip in clips] == [results[3]] * 3 + [results[4]] * 3
    for clip, (first, last) in zip(clips, [(0, 4), (5, 10), (10, 14)] * 2, strict=True):
        assert first <= clip["start"] <= clip["end"] - 2 <= last - 2
        assert frame_numbers(clip["file"]) == [
            n for n in range(420) if clip["start"] <= n / 30 < clip["end"]
        ]
    search = youtube.requests("search")[0]
    assert search.params["context"]["client"]["hl"] == "tr"
    assert [clips[0][key] for key in ("labels", "lang", "query", "channel", "licence")] == [
        ["flooded"], "tr", search.subject, "Haber", CREATIVE_COMMONS,
    ]  # fmt: skip
    assert [request.subject for request in youtube.requests("watch")] == results[2:5]
    assert youtube.requests("media")[0].params["itag"] == "160"

    before, youtube.log[:] = vidi.texts(), []
    vidi(*command)
    assert vidi.texts() == before
    assert not youtube.log


def test_the_class_with_fewest_live_videos_goes_first(vidi, youtube, results, streams):
    youtube.videos["alive000000"] = Video(streams)
    vidi.load("alive000000,1,3,flooded,tr", "dead0000000,1,3,fog,tr", "dead0000001,1,3,fog,tr")
    vidi(*SEARCH, "--label", "flooded", "--label", "fog", "--per-label", "1")
    first = {clip["labels"][0]: clip["video"] for clip in vidi.clips("--status", "proposed")}
    assert first == {"fog": results[0], "flooded": results[1]}


def test_a_search_that_runs_dry_says_so_and_stops(vidi, youtube, results):
    del results[4:]
    assert "too few results  fog" in vidi(*SEARCH, "--label", "fog").stdout
    assert len({clip["video"] for clip in vidi.clips()}) == 4
    assert len(youtube.requests("search")) == 4
    before = vidi.texts()
    vidi(*SEARCH, "--label", "fog")
    assert vidi.texts() == before


def test_own_words_are_sent_as_typed(vidi, youtube, results):
    vidi.load("annotated00,1,3,fog,en")
    words = '=sel & "baskın" %(id)s #1'
    for _ in range(2):
        vidi("fetch", "--pace", "0", "--query", words, "--per-label", "1")
    assert [request.subject for request in youtube.requests("search")] == [words]
    assert {(clip["query"], *clip["labels"]) for clip in vidi.clips("--status", "proposed")} == {
        (words,)
    }
    assert [request.subject for request in youtube.requests("watch")] == results[:1]


def test_a_limit_during_a_search_marks_no_video(vidi, youtube, results):
    limit = refused("Video unavailable. This content isn't available, try again later.")
    youtube.interfere = lambda r: limit if r.kind == "player" and r.subject != results[0] else None
    vidi(*SEARCH, "--label", "fog", "--per-label", "2", code=75)
    youtube.interfere = lambda request: None
    vidi(*SEARCH, "--label", "fog", "--per-label", "2")
    assert {clip["video"] for clip in vidi.clips() if clip["file"]} == set(results[:2])


def test_a_dry_run_needs_no_network_and_reports_a_shared_term(vidi, youtube):
    (vidi.root / "annotations/queries/tr.toml").write_text(
        '[terms]\ntornado = ["Hortum"]\n"dust devil" = ["hortum"]\n'
    )
    before = vidi.texts()
    run = vidi(*SEARCH, "--dry-run", "--label", "tornado", "--label", "dust_devil")
    assert "20 videos" in run.stdout and "Hortum" in run.stdout
    assert "tornado and dust devil share" in run.stderr
    assert not youtube.log and vidi.texts() == before


def test_a_new_class_gets_terms_in_a_file_that_keeps_its_words(vidi, youtube, results):
    vidi.load("annotated00,1,3,tsunami,fr", options=["--add-labels"])
    path = vidi.root / "annotations/queries/en.toml"
    before = tomllib.loads(path.read_text())
    vidi("fetch", "--pace", "0", "--lang", "en", "--label", "tsunami", "--per-label", "1")
    before["terms"]["tsunami"] = ["tsunami"]
    assert tomllib.loads(path.read_text()) == before
    assert youtube.requests("search")[0].subject == "tsunami"
