"""`vidi propose` takes folders, lists of links, playlists and channels."""

import pytest

from tests.footage import ffmpeg
from tests.propose.films import FIRE, film, spans, write
from tests.standin import Video, stream

PROPOSE = "propose", "--plain", "--pace", 0
PLAYLIST = "PL" + "0123456789abcdef" * 2


@pytest.fixture(scope="module")
def films(tmp_path_factory):
    folder = tmp_path_factory.mktemp("films")
    return [write(folder / f"{seed}.mp4", film(FIRE, 3, seed)) for seed in range(4)]


def test_a_list_of_playlists_channels_and_links(vidi, youtube, films, tmp_path):
    ids = ["playlist001", "channel0001"]
    for video_id, path in zip(ids, films, strict=False):
        youtube.videos[video_id] = Video([stream(160, path)], title=f"Title of {video_id}")
    youtube.videos["private0001"] = Video(refusal="Private video")
    youtube.videos["livestream1"] = Video(live=True)
    youtube.lists = {PLAYLIST: [ids[0], "private0001"], "@news": [*ids, "livestream1"]}
    youtube.files["example.org/fire.mp4"] = films[2]
    links = tmp_path / "links.txt"
    links.write_text(
        f"# fires\nhttps://www.youtube.com/playlist?list={PLAYLIST}&si=x\n\n"
        f"youtube.com/@news/videos\r\nhttps://example.org/fire.mp4\n{films[3]}\n"
    )
    assert "1 private" in vidi(*PROPOSE, links).stderr
    clips = {clip["video"]: clip for clip in vidi.clips()}
    assert clips.keys() == {*ids, "https://example.org/fire.mp4", "3.mp4"}
    assert all(clip["file"] for clip in clips.values())
    assert clips[ids[0]]["title"] == "Title of playlist001"
    assert [request.subject for request in youtube.requests("watch")].count(ids[0]) == 1

    youtube.log.clear()
    assert "4 already in the corpus" in vidi(*PROPOSE, links).stderr
    assert not youtube.requests("watch") and not youtube.requests("media")
    assert "1 unreadable link" in vidi(*PROPOSE, "https://youtube.com/@nobody", code=1).stderr


def test_a_wrong_input_is_refused_before_any_work(vidi, films, tmp_path):
    assert "no file or folder 'typo.mp4'" in vidi(*PROPOSE, films[0], "typo.mp4", code=2).stderr
    assert "holds no video" in vidi(*PROPOSE, vidi.root, code=2).stderr
    (links := tmp_path / "links.txt").write_text("dQw4w9WgXcQ\nhttps://example.org/a?token=hush\n")
    message = vidi(*PROPOSE, links, code=1).stderr
    assert "links.txt:2" in message and "hush" not in message
    assert "Did you mean 'flooded'" in vidi(*PROPOSE, films[0], "--label", "floded", code=1).stderr
    assert vidi.clips() == []


def test_an_unreadable_file_is_named_and_the_others_are_scanned(vidi, films, tmp_path):
    (broken := tmp_path / "broken.mp4").write_bytes(b"not a video")
    assert "broken.mp4" in vidi(*PROPOSE, broken, films[0], code=1).stderr
    assert len(vidi.clips()) == 1


def test_a_truncated_recording_gives_the_clips_that_it_still_has(vidi, news, tmp_path):
    ffmpeg("-i", news, "-c", "copy", "-movflags", "faststart", tmp_path / "whole.mp4")
    data = (tmp_path / "whole.mp4").read_bytes()
    (broken := tmp_path / "broken.mp4").write_bytes(data[: len(data) * 7 // 10])
    assert "damaged in places" in vidi(*PROPOSE, broken).stderr
    assert spans(vidi.clips())[:2] == [(0, 3), (3, 6)]
