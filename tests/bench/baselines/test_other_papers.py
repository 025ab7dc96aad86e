"""The other papers' baselines each learn a task that needs them, and not shuffled labels."""

import shutil

import cv2
import numpy as np

from tests import scenes
from vidi_tools import api
from vidi_tools.bench.features import sift
from vidi_tools.records.sources import Source


def test_devnet_finds_what_one_key_frame_shows(bench, tmp_path):
    def flash(label, rng):
        frames, at = scenes.coloured("fog", rng), 2 * rng.choice([0, 1, 2, 5, 6, 7])
        frames[at : at + 2] = scenes.coloured(label, rng, 2)
        return frames

    vidi = scenes.build(tmp_path, flash, ["flooded", "wildfire"], 30)
    result = bench(vidi, "devnet", "--rate", 0.003, "--epochs", 6)
    assert result["map"] > 95 and result["min_ndc"] < 0.2
    assert {name: each["top1"] for name, each in result["variants"].items()} == {
        "SVM": 100,
        "kernel ridge": 100,
    }
    assert bench(vidi, "devnet", "--frames", 1, "--rate", 0.003, "--epochs", 3)["top1"] < 80
    scenes.shuffle_labels(vidi)
    shuffled = bench(vidi, "devnet", "--rate", 0.003, "--epochs", 6)
    assert all(each["top1"] < 80 for each in [shuffled, *shuffled["variants"].values()])


def test_fusion_needs_each_of_its_three_senses(bench, tmp_path, monkeypatch):
    """Floods are striped, wildfire moves and a tornado whistles. Many clips are silent."""
    # These clips are 40 px high, so enlarging their stills any further only takes time.
    monkeypatch.setattr(sift, "_SHORTER_SIDE_PIXELS", 72)

    def draw(label, rng):
        ground = cv2.resize(rng.uniform(60, 200, (10, 14)), (56, 40))
        ground[::4] *= 0.3 if label == "flooded" else 1
        frames = np.repeat(ground[None, ..., None], 10, 0).repeat(3, 3).astype("u1")
        for number, frame in enumerate(frames):
            cv2.circle(frame, (14 + 3 * number * (label == "wildfire"), 20), 6, (255,) * 3, -1)
        return list(frames)

    def hum(label, rng):
        noise = rng.normal(0, 0.02, 20_000)
        if label == "tornado":
            return noise + 0.3 * np.sin(np.arange(20_000) * rng.uniform(0.5, 0.55))
        return noise if rng.random() < 0.5 else None

    vidi = scenes.build(tmp_path, draw, ["fog", "flooded", "wildfire", "tornado"], 12, hum)
    result = bench(vidi, "fusion")
    alone = [result["variants"][sense]["top1"] for sense in ("stills", "motion", "sound")]
    assert min(alone) > 35 and result["top1"] > max(*alone, 85), result["variants"]
    assert result["by_class"]["tornado"]["ap"] > 85
    scenes.shuffle_labels(vidi)
    assert bench(vidi, "fusion")["top1"] < 55


def test_an_ensemble_finds_a_rare_class_in_photographs(bench, weights, tmp_path):
    vidi = scenes.build(tmp_path, scenes.photographed, scenes.COLOURS, 30)
    result = bench(vidi, "ensemble", "--target", "Flooded")
    assert (result["target"], result["f1"], list(result["by_class"])) == (
        "flooded",
        100,
        ["flooded", "none"],
    )
    fusions = {"fused early", "fused, equal weights", "fused, learnt weights"}
    assert result["variants"].keys() == {"resnet", "vit", *fusions}
    printed = vidi(
        "bench", "ensemble", "--weights", weights["ensemble"], "--target", "flooded"
    ).stdout
    assert (
        "F1     100.0 for flooded" in printed
        and "fused early" in printed
        and "paper" not in printed
    )
    vidi("bench", "ensemble", "--target", "tornado", code=2)
    twins = [shutil.copytree(weights[m], tmp_path / m / "best") for m in ("resnet18", "vit")]
    [both] = vidi.json("bench", "ensemble", "--weights", ",".join(map(str, twins)), "--json")
    assert both["variants"].keys() == {"best", "best 2", *fusions}
    scenes.shuffle_labels(vidi)
    assert bench(vidi, "ensemble", "--target", "flooded")["f1"] < 60


def test_titles_give_the_class_away_in_any_script(colours, bench):
    words = {
        "fog": ["ТУМАН", "大雾"],
        "flooded": ["Sel BASKINI", "洪水"],
        "wildfire": ["wildfire", "حريق"],
    }
    colours("bench", "text", code=1)
    corpus = api.Corpus.open(colours.root)
    with corpus.edit() as edit:
        for n, clip in enumerate(corpus.clips()):
            text = f"{n}最新{words[clip.labels[0]][n % 2]}视频"
            edit.put(Source(video=clip.video, **{["title", "description"][n % 3 > 1]: text}))
    result = bench(colours, "text")
    assert result["top1"] == 100 and result["variants"]["search terms alone"]["top1"] > 45
    colours("predict", result["run"], colours.clips()[0]["file"], code=1)
    colours.change("queries/en.toml", '"dense fog"', '"туман"')
    assert bench(colours, "text")["run"] != result["run"]
    scenes.shuffle_labels(colours)
    assert bench(colours, "text")["top1"] < 60
