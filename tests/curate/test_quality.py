"""Each clip's quality is measured once, and `list`, `check --media` and the report give it."""

import os
import shutil
from pathlib import Path

import cv2
import pytest

from tests import scenes
from tests.conftest import new_corpus
from tests.media.test_quality import defocused, lightning, plain, scene, written
from vidi_tools.corpus.local import quality as stored_quality
from vidi_tools.media import clip_quality

EXPECTED = {
    "good.mp4": [],
    "storm.mp4": [],
    "black.mp4": ["black"],
    "frozen.mp4": ["frozen"],
    "title.mp4": ["text"],
    "photo.png": [],
    "soft.png": ["blurred"],
}
UNMEASURED_IMAGES = {"photo.png": None, "soft.png": None}


@pytest.fixture(scope="module")
def fetched(tmp_path_factory):
    folder = tmp_path_factory.mktemp("quality")
    videos = {
        "good.mp4": [scene(seed) for seed in range(16)],
        "storm.mp4": [plain(5)] * 11 + [lightning()] + [plain(5)] * 4,
        "black.mp4": [plain(5)] * 16,
        "frozen.mp4": [scene()] * 16,
        "title.mp4": [written(plain(0), 112)] * 16,
    }
    for name, frames in videos.items():
        scenes.write(folder / name, frames)
    cv2.imwrite(folder / "photo.png", scene())
    cv2.imwrite(folder / "soft.png", defocused(scene()))
    vidi = new_corpus(folder / "corpus")
    vidi.load(*(f"{folder / name},,,fog," for name in EXPECTED))
    assert defects(vidi) == dict.fromkeys(EXPECTED)
    vidi("fetch")
    assert defects(vidi) == EXPECTED | UNMEASURED_IMAGES
    return vidi


@pytest.fixture
def measured(monkeypatch):
    """The files that are decoded to be measured."""
    paths = []
    open_video = clip_quality.Video
    monkeypatch.setattr(clip_quality, "Video", lambda path: paths.append(path) or open_video(path))
    return paths


def defects(vidi):
    return {clip["video"]: clip["defects"] for clip in vidi.clips()}


def test_check_names_each_defect_and_measures_the_rest(fetched, tmp_path):
    vidi = fetched.copy(tmp_path / "copy")
    rules = {finding["rule"] for finding in vidi.findings("--media", code=0)}
    assert {rule for rule in rules if rule.startswith("media")} - {"media-cut"} == {
        f"media-{defect}" for found in EXPECTED.values() for defect in found
    }
    assert defects(vidi) == EXPECTED
    photo = next(clip for clip in vidi.clips() if clip["video"] == "photo.png")
    assert photo["quality"]["motion"] is None and photo["quality"]["side"] == 224


def test_the_report_names_the_defective_clips(fetched, tmp_path):
    vidi = fetched.copy(tmp_path / "copy")
    page = Path(vidi("report").stdout.strip()).read_text()
    assert "4 of the 7 measured" in page
    for clip in vidi.clips():
        assert (f"<code>{clip['id']}</code>" in page) == bool(EXPECTED[clip["video"]])


def test_measures_follow_the_content_and_the_version(fetched, tmp_path, measured, monkeypatch):
    vidi = fetched.copy(tmp_path / "copy")
    files = {clip["video"]: clip["file"] for clip in vidi.clips()}
    os.utime(files["frozen.mp4"], (1, 1))
    shutil.copy(files["black.mp4"], files["good.mp4"])
    assert defects(vidi)["good.mp4"] is None and not measured
    vidi("check", "--media")
    assert defects(vidi) == EXPECTED | {"good.mp4": ["black"]}
    assert {path.suffix for path in measured} == {".png"}

    monkeypatch.setattr(stored_quality, "MEASURES_VERSION", 0)
    assert defects(vidi) == dict.fromkeys(EXPECTED)


def test_a_sliver_is_tiny_and_an_unreadable_file_has_no_quality(tmp_path):
    cv2.imwrite(tmp_path / "sliver.png", cv2.resize(scene(), (8000, 1)))
    assert "tiny" in clip_quality.measure_file(tmp_path / "sliver.png").defects
    (tmp_path / "empty.mp4").touch()
    assert clip_quality.measure_file(tmp_path / "empty.mp4") is None
