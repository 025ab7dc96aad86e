"""`vidi dedup`: edited copies are found with their offsets, and look-alikes are not."""

import shutil
from itertools import pairwise

import cv2
import numpy as np
import pytest

from tests.conftest import new_corpus
from tests.footage import ffmpeg
from tests.networks import tiny_dino

FRAME = "split[a][b];[a]gblur=9[a];[b]scale=200:112[b];[a][b]overlay=60:34"
TICKER = "drawbox=0:148:320:26:red:fill,drawbox=260:8:50:22:yellow:fill"
EDITS = {
    "small": ("scale=192:108,fps=10", 0),
    "shifted": ("null", 2.3),
    "bars": ("pad=400:300:-1:-1", 0),
    "cropped": ("crop=240:134:70:6", 1),
    "mirrored": ("hflip", 0),
    "ticker": (TICKER, 0),
    "faster": ("eq=contrast=1.3:gamma=.8,setpts=PTS/1.25", 1),
    "framed": (FRAME, 0),
    "brief": ("trim=duration=2", 3.5),
}


def film(path, scene, moment=0, seconds=6, options=()):
    """A fixed camera on a scene, in front of which blobs wander as `moment` decides."""
    coarse = np.random.default_rng(scene).uniform(40, 210, (18, 32)).astype("u1")
    back = cv2.resize(coarse, (320, 180), interpolation=cv2.INTER_CUBIC)
    back = cv2.add(back, np.random.default_rng(scene).integers(0, 14, back.shape, "u1"))
    steps = np.random.default_rng([scene, moment]).uniform(0, 1, (seconds + 2, 12, 2)) * (320, 180)
    frames = np.repeat(back[None], 15 * seconds, 0)
    for number, frame in enumerate(frames):
        at, share = divmod(number / 30, 1)
        for blob, place in enumerate(steps[int(at)] * (1 - share) + steps[int(at) + 1] * share):
            cv2.circle(frame, place.astype(int).tolist(), 7, 255 * (blob % 2), -1)
    frames.tofile(raw := path.with_suffix(".raw"))
    source = ["-f", "rawvideo", "-pix_fmt", "gray", "-s", "320x180", "-r", 15, "-i", raw]
    ffmpeg(*source, *options, "-pix_fmt", "yuv420p", "-preset", "ultrafast", path)
    return path


def fill(vidi, *paths, label="fog"):
    vidi.load(*(f"{path},,,{label}," for path in paths))
    vidi("fetch")


def pairs(vidi, *options):
    """The pairs by file stem, from both sides."""
    stem = {clip["id"]: clip["video"].split(".")[0] for clip in vidi.clips()}
    found = vidi.json("dedup", "--json", *(options or ["--plain"]))
    ahead = {(stem[pair["a"]], stem[pair["b"]]): pair for pair in found}
    return ahead | {(b, a): pair | {"back": True} for (a, b), pair in ahead.items()}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return film(tmp_path_factory.mktemp("dedup") / "original.mp4", 1)


def edit(original, name, folder):
    filters, start = EDITS[name]
    ffmpeg(
        "-ss", start, "-i", original, "-vf", filters, "-preset", "ultrafast", folder / f"{name}.mp4"
    )
    return folder / f"{name}.mp4"


def test_each_edit_is_found_with_its_offset_and_no_other_video_is(vidi, original, tmp_path):
    others = [film(tmp_path / f"other{n}.mp4", n, options=["-vf", TICKER]) for n in (2, 3)]
    fill(vidi, original, *others, *(edit(original, name, tmp_path) for name in EDITS))
    found = pairs(vidi)
    assert {a for a, _ in found} == {"original", *EDITS}
    for name, (_, start) in EDITS.items():
        pair = found["original", name]
        expected = -start / (1.25 if name == "faster" else 1) if "back" in pair else start
        assert pair["offset"] == pytest.approx(expected, abs=0.3) and 0.5 < pair["score"] <= 1
    assert len({clip["group"] for clip in vidi.clips()}) == 3


def test_another_moment_from_a_fixed_camera_is_grouped_but_is_no_copy(vidi, original, tmp_path):
    fill(vidi, original, film(tmp_path / "later.mp4", 1, moment=1))
    assert pairs(vidi) == {}
    assert pairs(vidi, "--plain", "--scenes")["original", "later"]["kind"] == "scene"
    assert len({clip["group"] for clip in vidi.clips()}) == 1


def test_images_match_each_other_and_blank_ones_match_nothing(vidi, original, tmp_path):
    for name, filters in ("still", "null"), ("part", "crop=250:140:50:10,hflip"):
        ffmpeg("-i", original, "-vf", filters, "-frames", 1, tmp_path / f"{name}.jpg")
    for name, size in ("black", "64x64"), ("dark", "640x20"), ("dot", "2x2"):
        ffmpeg("-f", "lavfi", "-i", f"color=black:{size}", "-frames", 1, tmp_path / f"{name}.png")
    fill(vidi, *tmp_path.glob("*.jpg"), *tmp_path.glob("*.png"))
    assert set(pairs(vidi)) == {("still", "part"), ("part", "still")}


def test_a_copy_late_in_a_long_video_has_its_offset(vidi, tmp_path):
    whole = film(tmp_path / "whole.mp4", 4, seconds=75, options=["-s", "160x90"])
    ffmpeg("-ss", 68, "-i", whole, "-t", 4, tmp_path / "late.mp4")
    fill(vidi, whole, tmp_path / "late.mp4")
    assert abs(pairs(vidi)["whole", "late"]["offset"]) == pytest.approx(68, abs=0.3)


def test_a_new_run_pays_for_new_clips_and_keeps_verdicts(vidi, original, tmp_path):
    fill(vidi, original, edit(original, "mirrored", tmp_path))
    assert "2 fetched clips not yet compared" in vidi("split").stderr
    pair = pairs(vidi)["original", "mirrored"]
    assert "not yet compared" not in vidi("split").stderr
    vidi("dedup", "--deny", pair["b"], pair["a"])
    assert len({clip["group"] for clip in vidi.clips()}) == 2
    stored = {path: path.stat().st_mtime_ns for path in (vidi.root / ".vidi/cache").rglob("*.npy")}
    fill(vidi, edit(original, "small", tmp_path), label="flooded")
    said = vidi("dedup", "--plain").stderr
    assert "Compared 1 new clip: 2 new pairs" in said and said.count("labels of two copies") == 2
    assert all(path.stat().st_mtime_ns == time for path, time in stored.items())
    texts = vidi.texts()
    (vidi.root / "vidi.db").unlink()
    assert ("original", "mirrored") not in pairs(vidi) and vidi.texts() == texts
    shutil.rmtree(vidi.root / "clips")
    assert [f["rule"] for f in vidi.findings(code=0)].count("copy-labels") == 2


def test_a_clip_that_was_away_from_a_run_meets_that_runs_clips(vidi, original, tmp_path):
    fill(vidi, original)
    assert pairs(vidi) == {}
    vidi("label", "reject", "--video", "original.mp4")
    fill(vidi, edit(original, "mirrored", tmp_path))
    assert pairs(vidi) == {}
    vidi("label", "accept", "--video", "original.mp4")
    assert ("original", "mirrored") in pairs(vidi)


def test_pairs_that_a_checkout_took_away_are_found_again(vidi, original, tmp_path):
    fill(vidi, original, edit(original, "mirrored", tmp_path))
    found = pairs(vidi)
    (vidi.root / "annotations/duplicates.csv").unlink()
    assert "not yet compared" in vidi("split").stderr and pairs(vidi) == found != {}


def test_a_chain_of_pairs_that_grows_a_giant_group_is_reported(corpus):
    ids = list({clip["video"]: clip["id"] for clip in corpus.clips()}.values())[:20]
    for a, b in pairwise(ids):
        corpus("dedup", "--confirm", a, b)
    assert "pairs join 20 videos" in corpus("dedup", "--plain").stderr
    assert "giant-group" in [finding["rule"] for finding in corpus.findings(code=0)]
    corpus("dedup", "--confirm", ids[0], "nosuchclip", code=1)


def test_a_clip_that_cannot_be_decoded_is_named_and_the_rest_are_compared(vidi, original, tmp_path):
    fill(vidi, original, *(edit(original, name, tmp_path) for name in ("small", "bars")))
    broken = vidi.clips("--video", "bars.mp4")[0]
    with open(broken["file"], "r+b") as file:  # noqa: PTH123
        file.write(bytes(3000))
    result = vidi("dedup", "--plain", "--json", code=1)
    assert broken["id"] in result.stderr and len(result.stdout.splitlines()) == 1


def test_a_model_from_a_folder_finds_the_candidates(vidi, original, tmp_path):
    fill(vidi, original, edit(original, "cropped", tmp_path), film(tmp_path / "other.mp4", 2))
    assert {a for a, _ in pairs(vidi, "--weights", tiny_dino(tmp_path / "dino"))} == {
        "original",
        "cropped",
    }


def test_the_real_copies_are_found(tmp_path, shared):
    vidi, footage = new_corpus(tmp_path / "corpus"), shared / "footage"
    fill(
        vidi,
        *footage.glob("scikit*/carphone*"),
        *footage.glob("hamdi*/*rumah*"),
        *footage.glob("facebook*/*large*"),
        *footage.glob("facebook*/*sepia*"),
    )
    assert sorted(a[:8] for a, _ in pairs(vidi)) == ["carphone", "carphone", "chair-22", "chair-22"]
