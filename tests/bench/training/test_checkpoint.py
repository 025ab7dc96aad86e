"""Training that was killed goes on from its checkpoint."""

import shutil
from pathlib import Path

import pytest

from vidi_tools import api


def test_a_killed_run_goes_on_to_the_same_weights(colours, weights, monkeypatch):
    class Killer(api.Progress):
        steps = 0

        def advance(self, steps=1):
            self.steps += bool(list(colours.root.glob("runs/*/checkpoint.pt")))
            if self.steps == 13:
                raise KeyboardInterrupt

    monkeypatch.setattr("vidi_tools.bench.training.loop._CHECKPOINT_SECONDS", 0)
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
