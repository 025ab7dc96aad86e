"""`vidi explain` finds evidence that was planted at a known time and place."""

import cv2
import numpy as np
import pytest

from tests import scenes


def draw_square(label, rng, frames=range(16), corner=None):
    """Grey noise, with a square of the class's colour on some frames."""
    clip = [rng.normal(128, 12, (40, 40, 1)).repeat(3, 2).astype("u1") for _ in range(16)]
    y, x = corner or rng.integers(4, 22, 2)
    for number in frames:
        clip[number][y : y + 14, x : x + 14] = scenes.COLOURS[label]
    return clip


@pytest.fixture(scope="module")
def squares(tmp_path_factory):
    return scenes.build(tmp_path_factory.mktemp("squares"), draw_square, scenes.COLOURS, 20)


@pytest.mark.parametrize("model", ["devnet", "vit", "timesformer"])
def test_the_planted_evidence_is_recounted(squares, bench, tmp_path, model):
    run = bench(squares, model, "--epochs", 8, *["--rate", 0.003] * (model == "devnet"))["run"]
    frames = draw_square("wildfire", np.random.default_rng(1), [10, 11], (22, 4))
    new = scenes.write(tmp_path / "new.mp4", frames)
    [found] = squares.json("explain", run, new, "--label", "wildfire", "--json")
    best = found["frames"][0]
    assert 1.25 <= best["time"] <= 1.5
    assert best["box"] == pytest.approx(np.array([4, 22, 18, 36]) / 40, abs=0.15)
    assert cv2.imread(found["picture"]).shape[0] > 600
    clip = squares.clips("--label", "flooded")[0]["id"]
    assert "evidence for flooded" in squares("explain", run, clip).stdout
    squares("explain", run, "nosuchclip", code=2)
