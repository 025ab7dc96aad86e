"""`vidi bench motion` tells classes apart by how things move."""

import cv2
import numpy as np
import pytest

from tests import scenes
from vidi_tools.bench.features import flow


def spot(label, rng):
    """A spot crosses textured ground, back and forth for wildfire."""
    ground = cv2.resize(rng.uniform(20, 140, (14, 16)), (48, 40)).astype("u1")
    start = rng.integers(14, 20)
    frames = []
    for number in range(6):
        frame = np.dstack([ground] * 3)
        steps = number % 2 if label == "wildfire" else number
        cv2.circle(frame, (int(start + 2 * steps), 20), 5, (255,) * 3, -1)
        frames.append(frame)
    return frames


def mean_statistics(path, frames):
    moments = flow.flow_statistics(scenes.write(path, frames))
    return dict(zip(flow.STATISTICS, flow.summarise(moments), strict=False))


def test_the_camera_s_own_motion_is_told_from_that_of_things(tmp_path):
    fixed = mean_statistics(tmp_path / "fixed.mp4", spot("fog", np.random.default_rng(0)))
    scene = spot("fog", np.random.default_rng(0))[0]
    shifted = [scene[:, number : number + 40].copy() for number in range(6)]
    panned = mean_statistics(tmp_path / "panned.mp4", shifted)
    assert panned["camera speed"] > fixed["camera speed"] + 2
    assert panned["moving area"] < fixed["moving area"] - 1


@pytest.mark.parametrize("frame_count", [1, 2, 8])
def test_an_image_and_a_still_video_have_no_motion(tmp_path, frame_count):
    frames = scenes.coloured("fog", np.random.default_rng(0), frame_count)
    assert not any(mean_statistics(tmp_path / "still.mp4", frames).values())


def test_motion_learns_what_only_motion_shows(weights, tmp_path):
    vidi = scenes.build(tmp_path, spot, ["fog", "wildfire"], 10)
    [result] = vidi.json("bench", "motion", "--weights", weights["probe"], "--json")
    assert result["top1"] == 100
    for label in "fog", "wildfire":
        new = scenes.write(tmp_path / f"new-{label}.mp4", spot(label, np.random.default_rng(7)))
        assert vidi("predict", result["run"], new).stdout.split()[1] == label
