"""An export tells the user what it lacks."""

import pytest

from tests.conftest import new_corpus, rows


@pytest.fixture(scope="module")
def shared_corpus(tmp_path_factory):
    return new_corpus(tmp_path_factory.mktemp("notes") / "corpus")


def test_a_frozen_split_that_has_lost_its_version(vidi, tmp_path):
    vidi.load(*rows(20))
    vidi("split", "--freeze")
    export = ("export", "vidi", tmp_path / "out", "--no-media")
    assert "no version" not in vidi(*export).stderr
    vidi("label", "rename", vidi.clips("--split", "test")[0]["labels"][0], "renamed")
    assert "Run `vidi split --freeze`" in vidi(*export).stderr
    vidi("split", "--freeze")
    assert "no version" not in vidi(*export).stderr
    assert (tmp_path / "out/CITATION.cff").exists()


def test_a_single_clip_without_media(vidi, tmp_path):
    vidi.load("aaaaaaaaaaa,0,5,fog,")
    assert "warning: 1 clip is listed" in vidi("export", "vidi", tmp_path / "out").stderr
