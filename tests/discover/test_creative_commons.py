"""`vidi fetch --creative-commons` takes only the videos whose own pages state that licence."""

from tests.footage import make_video
from tests.standin import Video, dash_streams
from tests.standin.videos import CREATIVE_COMMONS

SEARCH = ("fetch", "--pace", "0", "--plain", "--query", "sel", "--per-label", "1")
STANDARD, MISLISTED, FREE = "standard000", "mislisted00", "free0000000"


def test_each_result_is_confirmed_before_anything_is_downloaded(vidi, youtube, tmp_path):
    streams = dash_streams(make_video(tmp_path / "video.mp4", 3, size=(256, 144)), tmp_path)
    youtube.videos = {
        STANDARD: Video(streams),
        MISLISTED: Video(streams, listed_as_creative_commons=True),
        FREE: Video(streams, licence=CREATIVE_COMMONS),
    }
    youtube.search = lambda query: list(youtube.videos)
    vidi(*SEARCH)  # Its find awaits review, and must not count for the next search.
    youtube.log.clear()
    assert "1 not Creative Commons" in vidi(*SEARCH, "--creative-commons").stdout
    assert youtube.requests("search")[0].params["params"] == "EgQQATAB"
    assert [request.subject for request in youtube.requests("watch")] == [MISLISTED, FREE]
    assert {request.subject for request in youtube.requests("media")} == {FREE}
    assert {clip["video"] for clip in vidi.clips("--licence", "cc-by")} == {FREE}
    assert MISLISTED.encode() not in vidi.texts()["annotations/sources.csv"]

    vidi.change("sources.csv", CREATIVE_COMMONS, "disputed")
    clip = vidi.clips("--video", FREE)[0]
    vidi("add", FREE, "0.5", "2.5", "--label", "fog")
    vidi("fetch", "--pace", "0")
    assert vidi.clips("--video", clip["video"])[0]["licence"] == "disputed"


def test_the_option_needs_a_search(vidi):
    assert "makes no search" in vidi("fetch", "--creative-commons", code=2).stderr
