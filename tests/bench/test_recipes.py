"""The other papers' baselines: each learns a task that needs it, and not shuffled labels."""

import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest

from tests import scenes
from vidi_tools import api
from vidi_tools.bench.flood_level import has_hidden_knees
from vidi_tools.models.pose import PoseEstimator
from vidi_tools.records.sources import Source


def test_devnet_finds_what_one_key_frame_shows(bench, tmp_path):
    def flash(label, chance):
        frames, at = scenes.coloured("fog", chance), 2 * chance.choice([0, 1, 2, 5, 6, 7])
        frames[at : at + 2] = scenes.coloured(label, chance, 2)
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


def test_fusion_needs_each_of_its_three_senses(bench, tmp_path):
    """Floods are striped, wildfire moves and a tornado whistles. Many clips are silent."""

    def draw(label, chance):
        ground = cv2.resize(chance.uniform(60, 200, (10, 14)), (56, 40))
        ground[::4] *= 0.3 if label == "flooded" else 1
        frames = np.repeat(ground[None, ..., None], 10, 0).repeat(3, 3).astype("u1")
        for number, frame in enumerate(frames):
            cv2.circle(frame, (14 + 3 * number * (label == "wildfire"), 20), 6, (255,) * 3, -1)
        return list(frames)

    def hum(label, chance):
        noise = chance.normal(0, 0.02, 20_000)
        if label == "tornado":
            return noise + 0.3 * np.sin(np.arange(20_000) * chance.uniform(0.5, 0.55))
        return noise if chance.random() < 0.5 else None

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


def person(trunk=(0, 60), legs=0.0, hips=0.9, top=50):
    joints = np.zeros((17, 3))
    joints[5:7] = [80, top, 0.9], [120, top, 0.9]
    joints[11:13] = np.add(joints[5:7], (*trunk, hips - 0.9))
    joints[13:] = 100, top + 110, legs
    return joints


@pytest.mark.parametrize(
    ("joints", "is_deep"),
    [
        (person(), True),
        (person(hips=0.1), True),  # to the chest
        (person(legs=0.8), False),
        (person(top=230), False),  # cut off by the picture's edge
        (person(trunk=(60, 5)), False),  # lying down
        (np.zeros((17, 3)), False),
    ],
)
def test_the_rule_on_hidden_knees(joints, is_deep):
    assert has_hidden_knees(joints, 300) is is_deep


def test_a_pose_model_gives_joints_inside_the_picture(weights):
    joints = PoseEstimator(*weights["flood-level"].split(",")[1:])(np.zeros((64, 96, 3), "u1"))
    assert (
        joints.shape == (2, 17, 3)
        and (joints[..., :2] > 0).all()
        and (joints[..., :2] < (96, 64)).all()
    )


def via2(name, *depths):
    shape = {"name": "rect", "x": 3, "y": 4, "width": 10, "height": 20}
    regions = [
        {"shape_attributes": shape | {"x": n}, "region_attributes": {"depth": depth}}
        for n, depth in enumerate(depths)
    ]
    return {"filename": name, "size": 1, "regions": regions, "file_attributes": {}}


def test_flood_level_asks_the_classifier_and_then_the_poses(bench, tmp_path, monkeypatch):
    """A stand-in for the pose model sees hidden knees wherever the top left corner is white."""

    def draw(label, chance):
        [picture] = scenes.photographed(label, chance)
        picture[:4, :4] = 255 * (chance.random() < 0.5)
        return [picture]

    vidi = scenes.build(tmp_path, draw, ["flooded", "fog"], 30)
    vidi("bench", "flood-level", code=1)
    floods = {path.name: cv2.imread(str(path))[0, 0, 0] > 0 for path in tmp_path.glob("flooded*")}
    project = {name: via2(name, "Feet", *["knee"] * bool(deep)) for name, deep in floods.items()}
    (tmp_path / "via.json").write_text(json.dumps({"_via_img_metadata": project}))
    vidi("import", tmp_path / "via.json")
    assert len(vidi.clips()) == 60 and bench(vidi, "flood-level", "--seed", 1)["f1"] < 80
    monkeypatch.setattr(PoseEstimator, "__call__", lambda _, p: [person(legs=p[5, 5, 0] < 128)])
    vidi("label", "rename", "flooded", "sel")
    result = bench(vidi, "flood-level")
    assert (result["target"], result["f1"]) == ("above the knee", 100)


def test_boxes_import_from_both_generations_of_via_and_keep_their_edits(vidi, tmp_path):
    third = {
        "file": {"1": {"fname": "b.jpg"}},
        "view": {"1": {"fid_list": ["1"]}},
        "attribute": {"1": {"type": 3, "options": {"0": "feet", "1": "Chest"}}},
        "metadata": {"1_a": {"vid": "1", "z": [], "xy": [2, 31.5, 2, -30, 40], "av": {"1": "1"}}},
    }
    for name, project in (
        ("two", {"a.jpg1": via2("a.jpg", {"hip": True}, "boat")}),
        ("three", third),
    ):
        (tmp_path / f"{name}.json").write_text(json.dumps(project))
    assert "no box with a depth" in vidi("import", *tmp_path.glob("*.json")).stderr
    ids = {clip["video"]: clip["id"] for clip in vidi.clips("--label", "flooded")}
    assert set((vidi.root / "annotations/boxes.csv").read_text().split()) == {
        "id,x,y,width,height,depth",
        f"{ids['a.jpg']},0,4,10,20,hip",
        f"{ids['b.jpg']},1.5,2,30,40,chest",
    }
    vidi.change("boxes.csv", "0,4,10,20,hip", "1,4,10,20,knee")
    texts = vidi.texts()
    vidi("import", *tmp_path.glob("*.json"))
    assert vidi.texts() == texts
    vidi.change("boxes.csv", ",10,20,", ",1.200,20,")
    assert "thousands or decimals" in vidi.findings(code=1)[0]["message"]
    vidi.change("boxes.csv", ",1.200,", ",1200,")
    vidi.change("boxes.csv", ids["a.jpg"], "gone")
    assert "dangling-reference" in [finding["rule"] for finding in vidi.findings(code=1)]
