"""The VIDI paper's baselines and the probe learn what their frames can show."""

import json
import shutil
from pathlib import Path

import pytest

from tests import scenes


@pytest.mark.parametrize("model", ["timesformer", "vit", "resnet18", "probe"])
@pytest.mark.parametrize("kind", ["videos", "images"])
def test_each_recipe_learns(colours, bench, tmp_path, model, kind):
    if kind == "images":
        (tmp_path / "images").mkdir()
        colours = scenes.build(tmp_path / "images", scenes.photographed, scenes.COLOURS, 20)
    result = bench(colours, model, "--epochs", 15 if model == "resnet18" else 5)
    assert result["top1"] > 85 and result["map"] > 85 and result["test_clips"] == 18
    notes = json.loads(Path(result["run"], "notes.json").read_text())
    assert model == "probe" or notes["recipe"]["loss"] == ("ce" if kind == "images" else "bce")


def test_eight_frames_beat_one_where_only_change_tells_the_classes_apart(bench, tmp_path):
    vidi = scenes.build(tmp_path, scenes.moving, ["fog", "wildfire"], 50)
    one, eight = (bench(vidi, "timesformer", "--frames", n, "--epochs", 9) for n in (1, 8))
    assert one["top1"] < 70 and eight["top1"] > 90
    [compared] = vidi.json("bench", "compare", one["run"], Path(eight["run"]).name, "--json")
    assert compared["difference"] == pytest.approx(eight["top1"] - one["top1"], abs=0.02)
    assert compared["clips"] == 30 and compared["p"] < 0.05 < compared["interval"][0]


def test_weights_are_never_made_up(colours, weights, tmp_path):
    assert "Give a vit" in colours("bench", "vit", "--weights", weights["probe"], code=2).stderr
    hollow = Path(shutil.copytree(weights["vit"], tmp_path / "hollow"))
    shutil.copy(weights["resnet18"] / "model.safetensors", hollow)
    assert "does not hold" in colours("bench", "timesformer", "--weights", hollow, code=1).stderr
    assert "another kind" in colours("bench", "probe", "--weights", weights["vit"], code=1).stderr
    offline = colours.start(
        "bench", "timesformer", env={"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path)}
    )
    said = offline.communicate()[1]
    assert offline.returncode == 1 and "non-commercial" in said and "vit-base-patch16-224" in said
