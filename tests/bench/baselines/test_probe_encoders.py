"""`probe --weights` takes any image or video encoder of transformers."""

from pathlib import Path

import pytest

from tests import networks
from vidi_tools.bench.runs.folder import Run


@pytest.mark.parametrize("kind", [kind for kind in networks.HUB_MODELS if kind != "text"])
def test_each_kind_of_encoder_learns_and_predicts(few_colours, tmp_path, kind):
    folder = networks.tiny_hub_model(kind, tmp_path / kind)
    [result] = few_colours.json("bench", "probe", "--weights", folder, "--json")
    assert result["top1"] == 100
    clip = few_colours.clips("--split", "test", "--label", "wildfire")[0]
    [line] = few_colours.json("predict", result["run"], clip["file"], "--json")
    assert line["predictions"][0]["label"] == "wildfire"


def test_a_video_encoder_gets_its_own_frames_or_others_that_it_can_take(few_colours, tmp_path):
    def frames_of(*options):
        [result] = few_colours.json("bench", "probe", *options, "--json")
        return Run(Path(result["run"])).read_json("run")["options"]["frames"]

    videomae = "--weights", networks.tiny_hub_model("videomae", tmp_path / "videomae")
    xclip = "--weights", networks.tiny_hub_model("xclip", tmp_path / "xclip")
    assert frames_of(*videomae) == networks.VIDEO_FRAMES
    assert frames_of(*videomae, "--frames", 2) == 2
    assert "2 at a time" in few_colours("bench", "probe", *videomae, "--frames", 3, code=2).stderr
    assert "exactly 6" in few_colours("bench", "probe", *xclip, "--frames", 2, code=2).stderr
    assert "needs a SigLIP" in few_colours("bench", "probe", *xclip, "--zero-shot", code=2).stderr


def test_a_new_version_of_the_embeddings_voids_old_runs(few_colours, weights, monkeypatch):
    [result] = few_colours.json("bench", "probe", "--weights", weights["vit"], "--json")
    monkeypatch.setattr("vidi_tools.models.encoder.VERSION", 1000)
    assert "Train again" in few_colours("bench", "eval", result["run"], code=1).stderr
