"""`vidi dedup`: edited copies are found with their offsets, and look-alikes are not."""

import csv
import shutil
from itertools import pairwise
from pathlib import Path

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
    "turned": ("transpose=clock", 0.6),
    "tilted": ("rotate=10*PI/180", 0),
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
    assert "2 fetched clips not yet compared" in vidi("split", "--no-compare").stderr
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
    assert "not yet compared" in vidi("split", "--no-compare").stderr and pairs(vidi) == found != {}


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


def test_a_copy_in_the_corner_of_other_footage_is_found(vidi, original, tmp_path):
    host = film(tmp_path / "host.mp4", 5, options=["-s", "640x360"])
    inset = "[1]scale=288:162[small];[0][small]overlay=340:14"
    ffmpeg("-i", host, "-i", original, "-filter_complex", inset, tmp_path / "news.mp4")
    fill(vidi, original, tmp_path / "news.mp4", film(tmp_path / "other.mp4", 2))
    assert set(pairs(vidi)) == {("original", "news"), ("news", "original")}


def test_a_camera_that_has_zoomed_turned_or_been_half_hidden_is_the_same(vidi, original, tmp_path):
    changes = {
        "zoomed": "crop=200:112:100:40,scale=320:180",
        "turned": "rotate=6*PI/180,eq=brightness=-0.1",
        "hidden": "drawbox=0:0:110:180:black@0.97:fill",
    }
    moments = [
        film(tmp_path / f"{name}.mp4", 1, moment, seconds=2, options=["-vf", filters])
        for moment, (name, filters) in enumerate(changes.items(), 1)
    ]
    fill(vidi, original, *moments, film(tmp_path / "other.mp4", 2, seconds=2))
    found = pairs(vidi, "--plain", "--scenes")
    assert {a for a, _ in found} == {"original", *changes}
    assert {pair["kind"] for pair in found.values()} == {"scene"}
    assert len({clip["group"] for clip in vidi.clips()}) == 2


@pytest.mark.parametrize(
    "texts",
    [
        {"2021-03-04 12:00:11 CAM 04": (20, 90)},
        {"NEWSFLARE": (220, 190)},
        {"TV9 LIVE": (480, 90), "BREAKING: storm hits the coast": (30, 290)},
    ],
    ids=["timestamp", "watermark", "logo and ticker"],
)
def test_what_is_printed_over_different_scenes_joins_nothing(vidi, tmp_path, texts):
    for scene in range(4):
        coarse = np.random.default_rng(scene).uniform(60, 190, (18, 32)).astype("u1")
        picture = cv2.resize(coarse, (640, 360), interpolation=cv2.INTER_CUBIC)
        for text, corner in texts.items():
            for level, thickness in (0, 6), (255, 2):
                cv2.putText(picture, text, corner, cv2.FONT_HERSHEY_SIMPLEX, 1.1, level, thickness)
        cv2.imwrite(tmp_path / f"{scene}.png", picture)
    fill(vidi, *tmp_path.glob("*.png"))
    assert pairs(vidi, "--plain", "--scenes") == {}


def test_two_crowds_of_one_cameras_clips_become_one_group(vidi, original, tmp_path):
    ffmpeg("-i", original, "-frames", 1, "-s", "640x360", tmp_path / "frame.bmp")
    frame = cv2.imread(tmp_path / "frame.bmp")
    for number in range(32):
        picture = (frame[:, :440] if number % 2 else frame[:, 200:]).copy()
        picture[0, number] ^= 255  # so that each is a file of its own
        cv2.imwrite(tmp_path / f"{number}.png", picture)
    fill(vidi, *tmp_path.glob("*.png"))
    vidi("dedup", "--plain")
    assert len({clip["group"] for clip in vidi.clips()}) == 1


def test_two_long_copies_from_a_fixed_camera_have_their_offset(vidi, tmp_path):
    whole = film(tmp_path / "whole.mp4", 4, seconds=200, options=["-s", "160x90", "-r", 5])
    ffmpeg("-ss", 130, "-i", whole, "-preset", "ultrafast", tmp_path / "late.mp4")
    fill(vidi, whole, tmp_path / "late.mp4")
    assert abs(pairs(vidi)["whole", "late"]["offset"]) == pytest.approx(130, abs=0.3)


def test_a_file_that_was_replaced_is_compared_again_and_its_pairs_too(vidi, original, tmp_path):
    others = [film(tmp_path / f"other{scene}.mp4", scene) for scene in (2, 3)]
    fill(vidi, original, *others, film(tmp_path / "right.mp4", 2, options=["-vf", "hflip"]))
    files = {clip["video"]: Path(clip["file"]) for clip in vidi.clips()}
    right = files["right.mp4"].read_bytes()
    files["original.mp4"].copy(files["right.mp4"])
    assert set(pairs(vidi)) == {("original", "right"), ("right", "original")}
    ids = {clip["video"]: clip["id"] for clip in vidi.clips()}
    vidi("dedup", "--confirm", ids["right.mp4"], ids["other3.mp4"])
    files["right.mp4"].write_bytes(right)
    assert "Compared 1 new clip: 1 new pair" in vidi("dedup", "--plain").stderr
    assert {b for a, b in pairs(vidi) if a == "right"} == {"other2", "other3"}


def test_real_surveillance_clips_are_grouped_by_camera(tmp_path, shared):
    # Each of these videos holds one camera: filmed off a monitor, in a dark shop, and in a street.
    videos = "d2xXLU4JKwI", "P-A3ujCib6Q", "uss1EmwHVYQ"
    rows = csv.DictReader((shared / "cameras/MANIFEST.csv").read_text().splitlines())
    video_of = {row["file"]: row["source"] for row in rows if row["source"] in videos}
    vidi = new_corpus(tmp_path / "corpus")
    fill(vidi, *(shared / "cameras" / name for name in video_of))
    vidi("dedup", "--plain")
    groups = {(video_of[clip["video"]], clip["group"]) for clip in vidi.clips()}
    assert len(groups) == len({group for _, group in groups}) == 3


def test_a_pair_that_a_person_typed_is_never_rewritten_or_deleted(vidi, original, tmp_path):
    fill(vidi, original, film(tmp_path / "later.mp4", 1, moment=1))
    first, second = vidi.clips()
    typed = f"a,b\n{first['id']},{second['id']}\n"
    (table := vidi.root / "annotations/duplicates.csv").write_text(typed)
    vidi("dedup", "--plain")
    film(tmp_path / "other.mp4", 2).copy(second["file"])
    assert "Compared 1 new clip" in vidi("dedup", "--plain").stderr and table.read_text() == typed
