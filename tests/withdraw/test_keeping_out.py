"""A withdrawn source stays out under every name, and a typo withdraws nothing."""

import pytest

from tests.withdraw.conftest import (
    CHANNEL,
    FETCH,
    GONE,
    KEPT,
    OTHER,
    REASON,
    TITLE,
    copy_of,
    errors,
    files_with,
    media,
)


def videos(vidi):
    return [clip["video"] for clip in vidi.clips()]


def test_a_typo_deletes_nothing(online):
    before = online.texts(), media(online)
    clip_id = online.clips()[0]["id"]
    for typo in [GONE.upper()], [GONE[1:]], ["gone.mp4"], [clip_id], ["--channel", "Quiet"], ["."]:
        assert "nothing was withdrawn" in online("withdraw", *typo, *REASON, code=2).stderr
    online("withdraw", GONE, code=2)
    online("withdraw", GONE, "--reason", " ", code=2)
    assert (online.texts(), media(online)) == before


def test_no_command_brings_a_video_back(online, youtube, films):
    online("withdraw", f"https://m.youtube.com/watch?v={GONE}&t=3", *REASON)
    asked = len(youtube.log)
    script_cut = copy_of(films[0], online.root.parent / f"{GONE}_000000_000006.mp4")
    rows = [f"youtube.com/shorts/{GONE},1,4,fog,en", f"{script_cut},0,3,fog,en"]
    assert "withdrawn" in online.load(*rows, options=["--restore"]).stderr
    assert "withdrawn" in online("add", GONE, 0, 3, "--label", "fog", code=1).stderr
    online("propose", f"https://youtu.be/{GONE}", "--plain")
    online(*FETCH, "--retry")
    assert videos(online) == [KEPT]
    assert len(youtube.log) == asked
    assert errors(online) == []


def test_every_spelling_of_a_link(vidi):
    vidi.load("https://example.org/my%20street/?b=2&a=1,1,4,fog,en")
    vidi("withdraw", "http://WWW.example.org:80/my street?a=1&b=2#t=3", *REASON)
    neighbour = "https://example.org/my%20street?a=2&b=2"
    tracked = "https://m.example.org/my%20street?a=1&utm_source=x&b=2"
    vidi.load(f"{tracked},1,4,fog,en", f"{neighbour},1,4,fog,en")
    assert videos(vidi) == [neighbour]
    vidi("withdraw", neighbour, *REASON)
    assert not files_with(vidi.root, "example.org")


def test_a_local_file_under_another_name(vidi, films, tmp_path):
    first = copy_of(films[0], tmp_path / "a/video.mp4")
    namesake = copy_of(films[1], tmp_path / "b/video.mp4")
    renamed = copy_of(films[0], tmp_path / "a/renamed.mp4")
    vidi.load(f"{first},0,3,fog,en", f"{namesake},0,3,fog,en")
    assert "several files" in vidi("withdraw", "video.mp4", *REASON, code=2).stderr
    vidi("withdraw", renamed, *REASON)
    vidi("add", renamed, 1, 4, "--label", "fog", code=1)
    vidi("propose", renamed, "--plain")
    # This one is named by a table before it is at hand.
    vidi("add", "local:later.mp4", 1, 4, "--label", "fog")
    copy_of(films[0], tmp_path / "a/later.mp4")
    vidi("fetch")
    [kept] = vidi.clips()
    assert kept["video"] == "video.mp4"
    assert media(vidi) == {kept["id"]}


@pytest.mark.parametrize("given", [[CHANNEL], ["--channel", GONE], ["youtube.com/@quiet/videos"]])
def test_a_channel_and_its_videos_that_are_found_later(online, youtube, given):
    youtube.lists = {"@quiet": [GONE]}
    online("withdraw", *given, *REASON)
    online("add", OTHER, 1, 4, "--label", "fog")
    assert "withdrawn" in online(*FETCH).stdout
    assert videos(online) == [KEPT]
    assert len(media(online)) == 1
    assert not files_with(online.root, TITLE, CHANNEL)
    online("add", OTHER, 1, 4, "--label", "fog", code=1)
    assert errors(online) == []


def test_a_withdrawn_channel_is_not_proposed(online, youtube):
    online("withdraw", "--channel", CHANNEL, *REASON)
    online("propose", f"https://youtu.be/{OTHER}", "--plain", "--pace", 0)
    youtube.videos["searchfind0"] = youtube.videos[OTHER]
    youtube.search = lambda query: [GONE, OTHER, "searchfind0"]
    assert "3 withdrawn" in online(*FETCH, "--query", "fog", "--plain").stdout
    assert videos(online) == [KEPT]
    assert not files_with(online.root, TITLE, CHANNEL)
    assert errors(online) == []


def test_withdrawing_in_advance(vidi):
    vidi("withdraw", GONE, *REASON, "--force")
    vidi("withdraw", "--channel", CHANNEL, *REASON, "--force")
    header = "video,start,end,labels,author"
    vidi.load(
        f"{GONE},1,4,fog,", f"{OTHER},1,4,fog,{CHANNEL}", f"{KEPT},1,4,fog,Ann", header=header
    )
    assert videos(vidi) == [KEPT]
    assert not files_with(vidi.root, CHANNEL)
    assert errors(vidi) == []
