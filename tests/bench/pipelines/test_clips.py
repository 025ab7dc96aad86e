"""`vidi bench` records a run, and says what its result rests on."""

import json
from pathlib import Path

import numpy as np
import pytest

from tests import scenes
from vidi_tools import api


@pytest.mark.plots
def test_a_run_is_recorded_scored_again_and_used_on_new_files(colours, bench, weights, tmp_path):
    result = bench(colours, "vit", "--epochs", 4)
    run = Path(result["run"])
    assert {path.name for path in run.glob("[!.]*")} == {
        *("run.json", "notes.json", "result.json", "model.safetensors", "val.csv", "test.csv"),
        *("confusion.png", "classes.png", "mistakes.png"),
    }
    record = json.loads((run / "run.json").read_text())
    assert record["clips"]["test"] == [clip["id"] for clip in colours.clips("--split", "test")]
    assert record["weights_revision"] and record["versions"]["torch"]
    printed = colours("bench", "vit", "--weights", weights["vit"], "--epochs", 4)
    assert "epoch" not in printed.stderr and "tested on 18 of 18 clips" in printed.stdout
    assert "paper" not in printed.stdout
    assert result["test_id"] == colours.json("split", "--json")[0]["test_id"]
    assert 75 < result["top1_interval"][0] < 85  # although all 18 clips are right
    new = scenes.write(tmp_path / "new.mp4", scenes.coloured("flooded", np.random.default_rng(9)))
    assert colours.json("predict", run, new, "--json")[0]["predictions"][0]["label"] == "flooded"
    assert colours.json("bench", "eval", run, "--json")[0]["top1"] == result["top1"] == 100
    colours("label", "set", "fog", "--label", "flooded", "--split", "test")
    assert colours.json("bench", "eval", run, "--json")[0]["top1"] == pytest.approx(66.67)
    colours("split", "--reset", "--seed", 5)
    assert "has seen" in colours("bench", "eval", run, code=1).stderr


def test_a_result_says_what_it_had_to_do_without(colours, weights):
    command = "bench", "probe", "--weights", weights["probe"]
    colours("split", "--reset", "--ratios", "80/0/20")
    assert "for fog, at 0.5: validation lacks" in colours(*command, "--target", "fog").stdout
    colours("label", "set", "fog", "--status", "accepted")
    assert "has only fog" in colours(*command, code=1).stderr


def test_a_leak_is_refused_unless_the_split_is_by_clip(colours, bench, weights):
    a, b = (colours.clips("--split", part)[0]["id"] for part in ("train", "test"))
    colours("dedup", "--confirm", a, b)
    command = "bench", "probe", "--weights", weights["probe"]
    assert "leaks" in colours(*command, code=1).stderr
    colours.change("splits/default.toml", '"group"', '"clip"')
    assert "by clip and leaks: 6%" in colours(*command).stdout


def test_missing_clips_make_a_partial_result_with_no_paper_figures(colours, weights):
    for clip in colours.clips("--split", "test", "--label", "fog"):
        Path(clip["file"]).unlink()
    printed = colours("bench", "probe", "--weights", weights["probe"]).stdout
    assert "partial result: tested on 12 of 18 clips" in printed
    assert "No test clip: fog" in printed and "paper" not in printed


def test_seeds_give_a_mean_and_spread_and_folds_need_their_number(colours, bench, weights):
    result = bench(colours, "resnet18", "--epochs", 1, "--seed", 1, "--seed", 2)
    each = [json.loads(Path(run, "result.json").read_text())["map"] for run in result["runs"]]
    assert result["map"] == pytest.approx(np.mean(each), abs=0.01)
    assert result["spread"]["map"] == pytest.approx(np.std(each, ddof=1), abs=0.01)
    first, second = result["by_seed"]
    fog_precisions = [each["by_class"]["fog"]["ap"] for each in (first, second)]
    assert result["by_class"]["fog"]["ap"] == pytest.approx(np.mean(fog_precisions), abs=0.01)
    assert result["top1_per_label"] == result["top1"] and result["thresholds"] == {}
    listed = colours.json("bench", "list", "--json")
    assert [(run["seed"], run["runs"]) for run in listed] == [(n, result["runs"]) for n in (1, 2)]
    colours("split", "--name", "cv", "--folds", 4)
    colours("bench", "probe", "--split", "cv", code=2)
    result = bench(colours, "probe", "--split", "cv", "--fold", 4)
    assert [used for used, _ in result["clips"].values()] == [30, 15, 15]


def test_a_run_that_is_refused_in_training_leaves_no_folder(colours, weights, monkeypatch):
    def refuse(*_):
        raise api.UsageError("no.")

    monkeypatch.setattr("vidi_tools.bench.baselines.probe.Probe.fit", refuse)
    colours("bench", "probe", "--weights", weights["probe"], code=2)
    assert not (colours.root / "runs").exists()
