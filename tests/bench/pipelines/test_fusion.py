"""`vidi bench fuse` weights finished runs by their stored scores."""

import json
from pathlib import Path


def test_fused_runs_are_weighted_on_validation_alone(colours, bench):
    good = bench(colours, "probe")["run"]
    guessing = bench(colours, "probe", "--zero-shot")["run"]
    [fused] = colours.json("bench", "fuse", guessing, good, "--json")
    weights = json.loads(Path(fused["run"], "notes.json").read_text())["runs"]
    assert fused["top1"] > 85 and weights[Path(good).name] > 0.8
    clip = colours.clips("--label", "wildfire")[0]
    assert colours("predict", fused["run"], clip["file"]).stdout.split()[1] == "wildfire"
    colours("label", "set", "fog", "--split", "test")
    [again] = colours.json("bench", "fuse", guessing, good, "--json")
    assert json.loads(Path(again["run"], "notes.json").read_text())["runs"] == weights
    assert again["top1"] < 50
    colours("bench", "fuse", good, good, code=2)


def test_runs_from_before_and_after_a_rename_compare_and_fuse(colours, bench):
    before = bench(colours, "probe")["run"]
    colours("label", "rename", "wildfire", "alev")
    after = bench(colours, "probe")["run"]
    [compared] = colours.json("bench", "compare", before, after, "--json")
    [fused] = colours.json("bench", "fuse", before, after, "--json")
    assert compared["a"] == compared["b"] == fused["top1"] == 100
    assert {each["top1"] for each in fused["variants"].values()} == {100}
    assert colours.json("bench", "eval", fused["run"], "--json")[0]["top1"] == 100
    colours("bench", "compare", before, bench(colours, "probe", "--target", "fog")["run"], code=2)


def test_stored_scores_do_not_stand_for_a_retimed_clip(colours, bench):
    runs = [bench(colours, "probe", "--frames", n)["run"] for n in (1, 2)]
    colours("label", "retime", colours.clips("--split", "test")[0]["id"], 0.5, 1.5)
    colours("fetch")
    assert colours.json("bench", "fuse", *runs, "--json")[0]["clips"]["test"] == [17, 18]
    later = bench(colours, "probe")["run"]
    assert colours.json("bench", "compare", runs[0], later, "--json")[0]["clips"] == 17
