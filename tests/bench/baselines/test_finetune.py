"""`finetune --weights` trains any video or image classifier of transformers."""

import shutil
from pathlib import Path

import pytest

from tests import networks
from vidi_tools import api
from vidi_tools.bench.runs.folder import Run

QUICKLY = "--epochs", 4, "--rate", 0.003


@pytest.mark.parametrize("kind", ["videomae", "vivit", "vjepa2", "timesformer", "vit", "convnext"])
def test_each_kind_learns_and_its_run_needs_no_pretrained_files(few_colours, tmp_path, kind):
    folder = networks.tiny_hub_model(kind, tmp_path / kind)
    [result] = few_colours.json("bench", "finetune", "--weights", folder, *QUICKLY, "--json")
    run = Run(Path(result["run"]))
    assert result["top1"] == 100
    own_frames = 1 if kind in ("vit", "convnext") else networks.VIDEO_FRAMES
    assert run.read_json("run")["options"]["frames"] == own_frames

    shutil.rmtree(folder)
    clip = few_colours.clips("--split", "test", "--label", "wildfire")[0]
    [scores] = api.predict(api.Corpus.open(few_colours.root), run.folder, [clip["file"]])
    stored = run.predictions("test").select([clip["id"]]).scores[0]
    assert [scores["flooded"], scores["wildfire"]] == pytest.approx(stored, abs=1e-4)


def test_a_killed_run_goes_on_to_the_same_weights_and_detects(few_colours, tmp_path):
    class Killer(api.Progress):
        def say(self, message):
            if message.startswith("epoch 2"):
                raise KeyboardInterrupt

    corpus = api.Corpus.open(few_colours.root)
    folder = networks.tiny_hub_model("vjepa2", tmp_path / "vjepa2")  # Its pooler starts at random.
    options = api.BenchOptions("finetune", epochs=4, rate=0.003, frames=2, weights=str(folder))
    run = Path(api.bench(corpus, options).run)
    whole = (run / "model.safetensors").read_bytes()
    shutil.rmtree(run)
    with pytest.raises(KeyboardInterrupt):
        api.bench(corpus, options, Killer())
    said = few_colours("bench", "finetune", "--weights", folder, "--frames", 2, *QUICKLY).stderr
    assert "Going on from step 1" in said and (run / "model.safetensors").read_bytes() == whole

    clip = few_colours.clips("--split", "val", "--label", "wildfire")[0]
    assert [each.label for each in api.detect(corpus, run, clip["file"]).incidents] == ["wildfire"]
    assert api.explain(corpus, run, clip["id"]).label == "wildfire"


def test_a_model_that_cannot_be_trained_is_refused(few_colours, weights, tmp_path):
    def refusal(*options, code=2):
        return few_colours("bench", "finetune", *options, code=code).stderr

    vivit = networks.tiny_hub_model("vivit", tmp_path / "vivit")
    assert "needs a model" in refusal()
    assert "bench probe" in refusal("--weights", networks.tiny_hub_model("xclip", tmp_path / "x"))
    assert "exactly 6 frames" in refusal("--weights", vivit, "--frames", 8)
    (vivit / "preprocessor_config.json").write_text('{"size": 48}')
    assert "cannot classify frames of 48" in refusal("--weights", vivit)
    shutil.copy(weights["resnet18"] / "model.safetensors", vivit)
    assert "another kind of model" in refusal("--weights", vivit, code=1)
    (vivit / "model.safetensors").write_bytes(b"cut short")
    assert "cannot load" in refusal("--weights", vivit, code=1)
    (vivit / "config.json").write_text('{"model_type": "homemade"}')
    assert "transformers does not have" in refusal("--weights", vivit)
