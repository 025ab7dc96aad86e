"""`vidi bench eval` follows changes to the corpus, and refuses those that void a run."""

import shutil
from pathlib import Path

import pytest


def test_a_run_is_not_scored_on_a_copy_of_a_clip_that_it_has_since_lost(colours, bench):
    run = bench(colours, "probe")["run"]
    trained, tested = (colours.clips("--split", part)[0]["id"] for part in ("train", "test"))
    colours("dedup", "--confirm", trained, tested)
    colours("label", "reject", trained)
    assert "has seen" in colours("bench", "eval", run, code=1).stderr


def test_a_run_follows_a_merge_of_its_classes(colours, bench):
    run = bench(colours, "probe")["run"]
    colours("label", "merge", "fog", "flooded")
    [result] = colours.json("bench", "eval", run, "--json")
    assert (result["top5_per_label"], list(result["by_class"])) == (100, ["flooded", "wildfire"])
    [line] = colours.json("predict", run, colours.clips()[0]["file"], "--json")
    assert {each["label"] for each in line["predictions"]} == {"flooded", "wildfire"}


def test_a_run_refuses_weights_that_have_changed_since(colours, weights, tmp_path):
    folder = Path(shutil.copytree(weights["probe"], tmp_path / "siglip"))
    [result] = colours.json("bench", "probe", "--weights", folder, "--json")
    (folder / "model.safetensors").write_bytes(b"other")
    assert "has changed since" in colours("bench", "eval", result["run"], code=1).stderr


def test_a_class_that_a_run_lacks_counts_as_missed(colours, bench):
    run = bench(colours, "probe")["run"]
    colours("label", "set", "tornado", "--split", "test", "--label", "fog")
    [result] = colours.json("bench", "eval", run, "--json")
    assert result["by_class"]["tornado"] == {"clips": 6, "top1": 0, "ap": 0, "min_ndc": 1}
    assert result["map"] == pytest.approx(66.67)
