"""The flood-level baseline, its rule on poses, and the boxes that it is scored on."""

import json

import cv2
import numpy as np
import pytest
import transformers

from tests import scenes
from vidi_tools.bench.baselines import flood_level
from vidi_tools.bench.features.knees import has_hidden_knees
from vidi_tools.models.pose import PoseEstimator, crop_frame, frame_people


def joints_of_person(trunk=(0, 60), legs=0.0, hips=0.9, top=50):
    joints = np.zeros((17, 3))
    joints[5:7] = [80, top, 0.9], [120, top, 0.9]
    joints[11:13] = np.add(joints[5:7], (*trunk, hips - 0.9))
    joints[13:] = 100, top + 110, legs
    return joints


@pytest.mark.parametrize(
    ("joints", "is_deep"),
    [
        (joints_of_person(), True),
        (joints_of_person(hips=0.1), True),  # to the chest
        (joints_of_person(legs=0.8), False),
        (joints_of_person(top=230), False),  # cut off by the picture's edge
        (joints_of_person(trunk=(60, 5)), False),  # lying down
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


@pytest.mark.parametrize("box", [(30, 20, 40, 12), (40, 5, 10, 50), (0, 30, 25, 34)])
def test_a_person_is_cropped_as_vitpose_was_trained(box):
    """The boxes are wide, as of someone in deep water, narrow, and at the picture's edge."""
    noise = np.random.default_rng(0).integers(0, 256, (8, 12, 3), "u1")
    picture = cv2.resize(noise, (96, 64))
    processor = transformers.VitPoseImageProcessorPil(do_rescale=False, do_normalize=False)
    [expected] = processor(picture, boxes=[[list(box)]], return_tensors="np").pixel_values
    left, top, width, height = box
    [frame] = frame_people(np.array([[left, top, left + width, top + height]]), 192 / 256)
    difference = abs(crop_frame(picture, frame, 192, 256) - expected.transpose(1, 2, 0) * 1.0)
    assert np.median(difference) <= 1 and difference.mean() < 3


def via2_entry(name, *depths):
    shape = {"name": "rect", "x": 3, "y": 4, "width": 10, "height": 20}
    regions = [
        {"shape_attributes": shape | {"x": n}, "region_attributes": {"depth": depth}}
        for n, depth in enumerate(depths)
    ]
    return {"filename": name, "size": 1, "regions": regions, "file_attributes": {}}


def test_flood_level_asks_the_classifier_and_then_the_poses(bench, tmp_path, monkeypatch):
    """A stand-in for the pose model sees hidden knees wherever the top left corner is white."""

    def draw(label, rng):
        [picture] = scenes.photographed(label, rng)
        picture[:4, :4] = 255 * (rng.random() < 0.5)
        return [picture]

    vidi = scenes.build(tmp_path, draw, ["flooded", "fog"], 14)
    monkeypatch.setattr(flood_level, "_POSE_PICTURE_PIXELS", 160)  # There is room for knees.
    vidi("bench", "flood-level", code=1)
    floods = {path.name: cv2.imread(str(path))[0, 0, 0] > 0 for path in tmp_path.glob("flooded*")}
    project = {
        name: via2_entry(name, "Feet", *["knee"] * bool(deep)) for name, deep in floods.items()
    }
    (tmp_path / "via.json").write_text(json.dumps({"_via_img_metadata": project}))
    vidi("import", tmp_path / "via.json")
    assert len(vidi.clips()) == 28 and bench(vidi, "flood-level", "--seed", 1)["f1"] < 80
    monkeypatch.setattr(
        PoseEstimator, "__call__", lambda _, p: [joints_of_person(legs=p[5, 5, 0] < 128)]
    )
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
        ("two", {"a.jpg1": via2_entry("a.jpg", {"hip": True}, "boat")}),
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
