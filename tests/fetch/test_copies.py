"""`vidi fetch --from`: clips from copies, with no network."""

import shutil
from pathlib import Path

import pytest

from tests.conftest import new_corpus
from tests.footage import ffmpeg, frame_numbers, make_video

A, B = "-aaaaaaaaaa", "bbbbbbbbbbb"


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return make_video(tmp_path_factory.mktemp("copies") / "source.mp4", 12, size=(160, 96))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "drive/fog").mkdir(parents=True)
    return tmp_path / "drive"


def frames_of_each_clip(vidi):
    return [clip["file"] and frame_numbers(clip["file"]) for clip in vidi.clips()]


def sources_csv(vidi):
    return (vidi.root / "annotations/sources.csv").read_text()


@pytest.mark.parametrize("name", [A, f"v_{A}", f"Fog, again [{A}]", f"Fog-{A}"])
def test_a_whole_video_fills_a_source_that_is_gone(vidi, youtube, source, folder, name):
    vidi.load(f"{A},1,3,fog,", f"{B},1,3,fog,")
    vidi("fetch", "--pace", 0)
    youtube.log.clear()
    shutil.copy(source, folder / f"fog/{name}.mp4")
    assert "no copy of 1 clip" in vidi("fetch", "--from", folder).stderr
    assert frames_of_each_clip(vidi) == [list(range(30, 90)), None] and youtube.log == []
    assert f"drive/fog/{name}.mp4" in sources_csv(vidi) and str(folder) not in sources_csv(vidi)
    assert sources_csv(vidi).count("unavailable") == 2 and vidi.clips()[0]["failure"] is None


def test_the_published_script_s_files_fill_their_spans_and_those_inside(vidi, source, folder):
    vidi.load(f"{A},4,8,fog,", f"{A},5,7.5,fog,", f"{A},7,9,fog,")
    ffmpeg("-i", source, "-ss", 4, "-t", 4, "-c:a", "copy", folder / f"fog/{A}_000004_000008.mp4")
    vidi("fetch", "--from", folder)
    assert frames_of_each_clip(vidi) == [list(range(120, 240)), list(range(150, 225)), None]


def test_another_corpus_fills_the_same_clips(vidi, source, folder, tmp_path):
    other = new_corpus(tmp_path / "other")
    for each in vidi, other:
        each.load(f"{A},1.25,3,fog,")
    shutil.copy(source, folder / f"{A}.mp4")
    other("fetch", "--from", folder)
    vidi("fetch", "--from", other.root)
    assert frames_of_each_clip(vidi) == frames_of_each_clip(other) == [list(range(38, 90))]


@pytest.mark.parametrize(
    ("name", "known", "reason"),
    [
        (f"{A}_000009_000015", "", "wrong length"),
        (A, "", "wrong length"),
        (B, "30", "wrong length"),
        (f"broken-{B}", "", "damaged"),
    ],
)
def test_a_bad_copy_gives_no_clip_and_says_nothing_of_the_video(
    vidi, source, folder, name, known, reason
):
    vidi.load(f"{A},9,15,fog,", f"{B},1,3,fog,")
    (vidi.root / "annotations/sources.csv").write_text(f"video,duration\n{B},{known}\n")
    before = vidi.texts()
    (folder / f"{name}.mp4").write_bytes(source.read_bytes()[: 999 if "broken" in name else None])
    assert f"1 {reason}" in vidi("fetch", "--from", folder, code=1).stdout
    assert frames_of_each_clip(vidi) == [None, None] and vidi.texts() == before
    assert "fetch 2 clips" in vidi("fetch", "--dry-run").stdout


def test_a_broken_copy_gives_way_to_the_next(vidi, source, folder):
    vidi.load(f"{A},1,3,fog,")
    (folder / f"{A}.mp4").write_bytes(b"not a video")
    shutil.copy(source, folder / f"fog/{A}_000000_000012.mp4")
    vidi("fetch", "--from", folder)
    assert frames_of_each_clip(vidi) == [list(range(30, 90))]
    assert f"drive/fog/{A}_000000_000012.mp4" in sources_csv(vidi)


def test_a_local_source_is_filled_only_from_a_copy_with_its_content(vidi, source, folder, tmp_path):
    video, image = source.copy(tmp_path / "storm.mp4"), tmp_path / "storm.png"
    ffmpeg("-i", source, "-frames:v", 1, image)
    vidi.load(f"{video},1,3,fog,", f"{image},,,fog,")
    (folder / "storm.mp4").write_bytes(source.read_bytes() + b"x")
    image.move_into(folder)
    assert "1 changed" in vidi("fetch", "--from", folder, code=1).stdout
    video.move_into(folder / "fog")
    vidi("fetch", "--from", folder)
    files = {clip["video"]: Path(clip["file"]) for clip in vidi.clips()}
    assert frame_numbers(files["storm.mp4"]) == list(range(30, 90))
    assert files["storm.png"].read_bytes() == (folder / "storm.png").read_bytes()
