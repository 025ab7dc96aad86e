"""The VIDI paper's baselines and the probe learn what their frames can show."""

import json
import shutil
from pathlib import Path

import pytest

from tests import networks, scenes


@pytest.fixture(scope="module")
def photographs(tmp_path_factory):
    return scenes.build(tmp_path_factory.mktemp("images"), scenes.photographed, scenes.COLOURS, 20)


@pytest.mark.parametrize("model", ["timesformer", "vit", "resnet18", "probe"])
@pytest.mark.parametrize("kind", ["videos", "images"])
def test_each_recipe_learns(coloured_corpus, photographs, bench, tmp_path, model, kind):
    vidi = (photographs if kind == "images" else coloured_corpus).copy(tmp_path / "corpus")
    result = bench(vidi, model, "--epochs", 15 if model == "resnet18" else 5)
    assert result["top1"] > 85 and result["map"] > 85 and result["test_clips"] == 18
    notes = json.loads(Path(result["run"], "notes.json").read_text())
    assert model == "probe" or notes["recipe"]["loss"] == ("ce" if kind == "images" else "bce")


def test_eight_frames_beat_one_where_only_change_tells_the_classes_apart(bench, tmp_path):
    vidi = scenes.build(tmp_path, scenes.moving, ["fog", "wildfire"], 50)
    one, eight = (bench(vidi, "timesformer", "--frames", n, "--epochs", 6) for n in (1, 8))
    assert one["top1"] < 70 and eight["top1"] > 90
    [compared] = vidi.json("bench", "compare", one["run"], Path(eight["run"]).name, "--json")
    assert compared["difference"] == pytest.approx(eight["top1"] - one["top1"], abs=0.02)
    assert compared["clips"] == 30 and compared["p"] < 0.05 < compared["interval"][0]


def test_weights_are_never_made_up(colours, weights, tmp_path, monkeypatch):
    assert "Give a vit" in colours("bench", "vit", "--weights", weights["probe"], code=2).stderr
    hollow = Path(shutil.copytree(weights["vit"], tmp_path / "hollow"))
    shutil.copy(weights["resnet18"] / "model.safetensors", hollow)
    assert "does not hold" in colours("bench", "timesformer", "--weights", hollow, code=1).stderr
    for wrong in hollow, networks.tiny_hub_model("text", tmp_path / "text"):
        assert "another kind" in colours("bench", "probe", "--weights", wrong, code=1).stderr
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    said = colours("bench", "timesformer", code=1).stderr
    assert "non-commercial" in said and "vit-base-patch16-224" in said
