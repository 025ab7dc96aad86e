"""`list --json` gives the size, frame rate, codec and sound of each clip's file."""

import shutil

import pytest
from PIL import Image

from tests.footage import make_video

FIELDS = ("width", "height", "fps", "codec", "has_audio")


def properties(vidi):
    return {clip["video"]: tuple(clip[field] for field in FIELDS) for clip in vidi.clips()}


def test_properties_are_those_of_the_files_as_they_are_now(vidi, tmp_path):
    make_video(tmp_path / "a.mp4", 3, size=(160, 90), fps="30000/1001", gop=20)
    make_video(tmp_path / "b.mp4", 3, size=(90, 160), fps=25, audio=False)
    exif = Image.Exif()
    exif[0x0112] = 6  # turned by a quarter
    Image.new("RGB", (40, 30)).save(tmp_path / "c.jpg", exif=exif)
    spans = {"a.mp4": "0.3,2.5", "b.mp4": "0.3,2.5", "c.jpg": ","}
    vidi.load(*(f"{tmp_path / name},{span},fog," for name, span in spans.items()))
    assert set(properties(vidi).values()) == {(None,) * 5}

    vidi("fetch")
    expected = {
        "a.mp4": (160, 90, pytest.approx(29.97), "h264", True),
        "b.mp4": (90, 160, 25, "h264", False),
        "c.jpg": (30, 40, None, "jpeg", False),
    }
    assert properties(vidi) == expected
    (vidi.root / "vidi.db").unlink()
    shutil.rmtree(vidi.root / ".vidi")
    assert properties(vidi) == expected

    files = {clip["video"]: clip["file"] for clip in vidi.clips()}
    shutil.copy(files["b.mp4"], files["a.mp4"])
    assert properties(vidi)["a.mp4"] == expected["b.mp4"]
