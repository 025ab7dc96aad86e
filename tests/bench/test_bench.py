"""`vidi bench`: each recipe learns, the figures are right, and a run can be picked up again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, strategies as st

from tests import scenes
from tests.footage import frame_number, make_video
from vidi_tools import api
from vidi_tools.bench.frames import WINDOW, sample_times
from vidi_tools.bench.metrics import Predictions, evaluate
from vidi_tools.media.frames import sample_frames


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
    assert "76.56" in printed.stdout and "not the same test" in printed.stdout
    new = scenes.write(tmp_path / "new.mp4", scenes.coloured("flooded", np.random.default_rng(9)))
    assert colours.json("predict", run, new, "--json")[0]["predictions"][0]["label"] == "flooded"
    assert colours.json("bench", "eval", run, "--json")[0]["top1"] == result["top1"] == 100
    colours("label", "set", "fog", "--label", "flooded", "--split", "test")
    assert colours.json("bench", "eval", run, "--json")[0]["top1"] == pytest.approx(66.67)
    colours("split", "--reset", "--seed", 5)
    assert "has seen" in colours("bench", "eval", run, code=1).stderr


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


def test_a_result_says_what_it_had_to_do_without(colours, weights):
    command = "bench", "probe", "--weights", weights["probe"]
    colours("split", "--reset", "--ratios", "80/0/20")
    assert "for fog, at 0.5: validation lacks" in colours(*command, "--target", "fog").stdout
    colours("label", "set", "fog", "--status", "accepted")
    assert "has only fog" in colours(*command, code=1).stderr


def test_a_killed_run_goes_on_to_the_same_weights(colours, weights, monkeypatch):
    class Killer(api.Progress):
        steps = 0

        def advance(self, steps=1):
            self.steps += bool(list(colours.root.glob("runs/*/checkpoint.pt")))
            if self.steps == 13:
                raise KeyboardInterrupt

    monkeypatch.setattr("vidi_tools.bench.loop._SAVE_EVERY", 0)
    corpus = api.Corpus.open(colours.root)
    options = api.BenchOptions("timesformer", epochs=3, weights=str(weights["vit"]))
    run = Path(api.bench(corpus, options).run)
    whole = (run / "model.safetensors").read_bytes()
    shutil.rmtree(run)
    with pytest.raises(KeyboardInterrupt):
        api.bench(corpus, options, Killer())
    said = colours("bench", "timesformer", "--weights", weights["vit"], "--epochs", 3).stderr
    assert "Going on from step 13" in said and "vidi bench probe" in said
    assert (run / "model.safetensors").read_bytes() == whole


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
    colours("split", "--name", "cv", "--folds", 4)
    colours("bench", "probe", "--split", "cv", code=2)
    result = bench(colours, "probe", "--split", "cv", "--fold", 4)
    assert [used for used, _ in result["clips"].values()] == [30, 15, 15]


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


def test_the_figures_on_a_case_worked_by_hand():
    classes = [*"abcde", "none"]
    labels = [("a", "b"), ("a",), ("b",), ("none",)]
    scores = [[6, 5, 1, 2, 3, 0], [0, 6, 1, 2, 3, 4], [1, 4, 2, 3, 5, 0], [2, 0, 1, 3, 4, 5]]
    metrics = evaluate(
        Predictions(
            list("wxyz"), labels, list("1123"), ["en", "en", "en", "tr"], classes, np.array(scores)
        )
    )
    assert (metrics.top1, metrics.top5) == (50, 75)
    assert (metrics.top1_per_label, metrics.top5_per_label) == (40, 80)
    assert metrics.map == pytest.approx(100 * ((1 + 2 / 4) / 2 + (1 / 2 + 2 / 3) / 2) / 2, abs=0.02)
    assert [metrics.by_class[name]["min_ndc"] for name in "ab"] == [0.5, 1]
    assert metrics.by_language == {
        "en": {"clips": 3, "top1": 33.33},
        "tr": {"clips": 1, "top1": 100},
    }


def test_intervals_widen_when_clips_share_a_video():
    def width(groups):
        scores = np.eye(2)[[0] * 50 + [1] * 50]
        low, high = evaluate(
            Predictions([""] * 100, [("a",)] * 100, groups, ["en"] * 100, ["a", "b"], scores)
        ).top1_interval
        return high - low

    assert width([str(n // 10) for n in range(100)]) > 2.5 * width(list(map(str, range(100))))


@given(st.floats(0.5, 600), st.integers(0, 9))
def test_any_clip_gives_eight_different_stored_frames(seconds, seed):
    stored = max(min(int(seconds * 4) | 1, 129), 17)
    for chance in None, np.random.default_rng(seed):
        times = sample_times(seconds, 8, "spread", chance)
        assert len(set((times / seconds * stored).astype(int))) == 8 and times.max() < seconds


def test_the_original_sampling_runs_past_a_short_clip():
    times = sample_times(6, 8, "original", None)
    assert times[-1] == pytest.approx(WINDOW) and (times > 6).sum() == 3


@pytest.mark.parametrize("count", [1, 3, 17])
def test_frames_are_the_middles_of_equal_stretches(tmp_path, count):
    path = make_video(tmp_path / "numbered.mp4", 20.1, size=(160, 96), audio=False)
    pictures = sample_frames(path, lambda _: count, 64)[1]
    assert list(map(frame_number, pictures)) == [int((n + 0.5) * 603 / count) for n in range(count)]
