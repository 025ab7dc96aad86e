"""`vidi explain` and `vidi detect` find evidence that was planted at a known time and place."""

import shutil
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, strategies as st

from tests import scenes
from vidi_tools.bench.windows import labels_of, spans_of
from vidi_tools.records.clips import Clip


def planted(label, chance, frames=range(16), corner=None):
    """Grey noise, with a square of the class's colour on some frames."""
    clip = [chance.normal(128, 12, (40, 40, 1)).repeat(3, 2).astype("u1") for _ in range(16)]
    y, x = corner or chance.integers(4, 22, 2)
    for number in frames:
        clip[number][y : y + 14, x : x + 14] = scenes.COLOURS[label]
    return clip


@pytest.fixture(scope="module")
def squares(tmp_path_factory):
    return scenes.build(tmp_path_factory.mktemp("squares"), planted, scenes.COLOURS, 20)


@pytest.mark.parametrize("model", ["devnet", "vit", "timesformer"])
def test_the_planted_evidence_is_recounted(squares, bench, tmp_path, model):
    run = bench(squares, model, "--epochs", 8, *["--rate", 0.003] * (model == "devnet"))["run"]
    frames = planted("wildfire", np.random.default_rng(1), [10, 11], (22, 4))
    new = scenes.write(tmp_path / "new.mp4", frames)
    [found] = squares.json("explain", run, new, "--label", "wildfire", "--json")
    best = found["frames"][0]
    assert 1.25 <= best["time"] <= 1.5
    assert best["box"] == pytest.approx(np.array([4, 22, 18, 36]) / 40, abs=0.15)
    assert cv2.imread(found["picture"]).shape[0] > 600
    clip = squares.clips("--label", "flooded")[0]["id"]
    assert "evidence for flooded" in squares("explain", run, clip).stdout
    squares("explain", run, "nosuchclip", code=2)


def long_video(path, *stretches):
    chance = np.random.default_rng(len(path.name) + sum(path.name.encode()))
    frames = [
        f for label, seconds in stretches for f in scenes.coloured(label, chance, 8 * seconds)
    ]
    return scenes.write(path, frames)


def test_incidents_are_timed_and_proposed_once(colours, bench, tmp_path):
    colours("label", "set", "none", "--label", "fog")
    run = bench(colours, "probe")["run"]
    video = long_video(
        tmp_path / "long.mp4", ("fog", 10), ("wildfire", 15), ("fog", 5), ("flooded", 7)
    )
    found = colours.json("detect", run, video, "--propose", "--json")
    expected = [("wildfire", 10, 25), ("flooded", 30, 37)]
    assert [(each["label"], each["start"], each["end"]) for each in found] == expected
    assert Path(run, "long.timeline.png").stat().st_size > 5000
    proposed = colours.clips("--status", "proposed")
    assert [(*clip["labels"], clip["start"], clip["end"]) for clip in proposed] == expected
    colours("label", "reject", proposed[0]["id"])
    video = shutil.copy(video, tmp_path / "renamed.mp4")
    assert "Proposed 0 clips" in colours("detect", run, video, "--propose").stderr
    colours("fetch")
    assert colours.clips("--status", "proposed")[0]["file"]
    colours("detect", run, video, "--out", colours.root / "annotations/clips/en.csv", code=2)
    colours("explain", run, video, code=2)


def test_a_long_incident_of_several_labels_is_found_with_no_validation(colours, bench, tmp_path):
    colours("label", "add", "on fire;with smoke", "--label", "wildfire")
    colours("label", "set", "none", "--label", "fog")
    colours("split", "--reset", "--ratios", "80/0/20")
    video = long_video(tmp_path / "long.mp4", ("fog", 5), ("wildfire", 65))
    colours("detect", bench(colours, "probe")["run"], video, "--propose")
    assert [(c["labels"], c["end"]) for c in colours.clips("--status", "proposed")] == [
        (["on fire", "wildfire", "with smoke"], end) for end in (37.5, 70)
    ]


@pytest.mark.parametrize(("span", "negatives"), [("5.5,10", 4), ("6.5,9.5", 4), ("3,9.5", 2)])
def test_long_videos_train_in_windows_whose_unlabelled_rest_is_negative(
    vidi, bench, tmp_path, span, negatives
):
    videos = [
        long_video(tmp_path / f"{n}.mp4", ("fog", 5), ("wildfire", 5), ("fog", 5))
        for n in range(10)
    ]
    vidi.load(*(f"{video},{span},wildfire," for video in videos))
    vidi("fetch")
    vidi("split", "--ratios", "60/20/20")
    result = bench(vidi, "probe", "--windows")
    assert {name: each["clips"] for name, each in result["by_class"].items()} == {
        "none": negatives,
        "wildfire": 2,
    }
    assert result["top1"] == 100


def test_a_window_is_positive_when_80_percent_of_it_is_labelled():
    def labels(*spans):
        clips = [Clip.of("https://youtu.be/aaaaaaaaaaa", *span, labels=("fog",)) for span in spans]
        return labels_of((5, 10), clips)

    assert labels((6, 20)) == labels((0, 7), (8, 10)) == ("fog",)
    assert labels((6.05, 20)) == labels((5, 8), (5, 8.5)) == ()
    assert labels((9.05, 20)) == ("none",)


@given(st.floats(0.1, 4000))
def test_windows_cover_all_but_the_last_second(seconds):
    spans = spans_of(seconds)
    assert spans[0][0] == 0 and seconds - 1.001 < spans[-1][1] <= seconds + 1e-6
    assert all(end - start == pytest.approx(min(seconds, 5), abs=0.002) for start, end in spans)
    assert all(b[0] <= a[1] for a, b in pairwise(spans))
