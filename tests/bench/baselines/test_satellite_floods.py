"""The baselines on satellite sequences find floods, with only the `satellite` extra."""

import subprocess
import sys

import numpy as np
import pytest

from tests.bench.test_sequences import add_events, paint
from tests.conftest import new_corpus
from vidi_tools.bench.baselines import flood_texture

TREES = 10  # Growing the usual forest would take most of the time.


@pytest.fixture(scope="module")
def floods(tmp_path_factory):
    vidi, rng = new_corpus(tmp_path_factory.mktemp("floods")), np.random.default_rng(0)
    for patch in add_events(vidi, *"abc", across=2):
        paint(vidi.root, patch, rng)
    vidi("split")
    return vidi


@pytest.mark.parametrize("model", ["flood-index", "flood-texture"])
def test_each_baseline_beats_always_answering_flooded(floods, model, monkeypatch):
    monkeypatch.setattr(flood_texture, "_TREES", TREES)
    [result] = floods.json("bench", model, "--json")
    assert (result["f1"], result["always_flooded"], result["test_sequences"]) == (100, 66.67, 4)


def test_a_replaced_scene_makes_a_new_run(floods):
    [before] = floods.json("bench", "flood-index", "--json")
    scene = min(floods.root.glob("sequences/*/*.tif"))
    content = scene.read_bytes()
    assert b"B01" in content
    scene.write_bytes(content.replace(b"B01", b"b01", 1))  # The size stays.
    [after] = floods.json("bench", "flood-index", "--json")
    scene.write_bytes(content)
    assert after["run"] != before["run"]


def test_they_import_nothing_of_the_models_extra(floods):
    program = (
        "import sys; from pathlib import Path; from vidi_tools import api;"
        f"from vidi_tools.bench.baselines import flood_texture; flood_texture._TREES = {TREES};"
        "corpus = api.Corpus.open(Path(sys.argv[1]));"
        "print(*(api.bench_floods(corpus, name).f1 for name in ('flood-index', 'flood-texture')));"
        "print(sorted(sys.modules.keys() & {'torch', 'transformers', 'matplotlib'}))"
    )
    command = [sys.executable, "-c", program, floods.root]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout.splitlines() == ["100.0 100.0", "[]"], done.stderr
