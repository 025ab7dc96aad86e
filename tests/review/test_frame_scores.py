"""The scores along a clip come from what `vidi suggest` left behind, and never outlive the file."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from tests import networks
from tests.conftest import new_corpus
from tests.footage import make_video
from vidi_tools import api
from vidi_tools.corpus.local.cache import Cache
from vidi_tools.corpus.local.content import content_key
from vidi_tools.corpus.local.frame_scores import score_frames, store_prototypes
from vidi_tools.corpus.local.suggestions import Suggestion, store_suggestions


def store_frames(vidi):
    """Store what `suggest` would if each clip showed fog in its first half, and then rain."""
    corpus = api.Corpus.open(vidi.root)
    embeddings = Cache.for_method(vidi.root, "embeddings", 1)
    scores = {"fog": 0.5, "heavy rainfall": 0.5}
    store_prototypes(embeddings, 100 * np.eye(2), list(scores))
    for clip in vidi.clips():
        file = Path(clip["file"])
        embeddings.save(content_key(file), np.eye(2)[[0, 0, 1, 1]])
        store_suggestions(corpus, {file.stem: Suggestion("test", scores, content_key(file))})


@pytest.fixture
def vidi(tmp_path):
    """A corpus with one clip on disk, whose picture never changes."""
    vidi = new_corpus(tmp_path / "corpus")
    still = ["-vf", "drawbox=color=gray:thickness=fill"]
    source = make_video(tmp_path / "still.mp4", 2, size=(160, 96), audio=False, options=still)
    vidi.load(f"{source},0,2,fog,en")
    vidi("fetch")
    return vidi


def scores_along(vidi):
    [clip] = vidi.clips()
    return score_frames(api.Corpus.open(vidi.root), Path(clip["file"]))


def test_a_clip_that_never_changes_has_its_suggested_scores_all_along(vidi, tmp_path):
    assert scores_along(vidi) == {}
    [result] = vidi.json("suggest", "--json", "--weights", networks.tiny_siglip(tmp_path / "model"))
    scores = scores_along(vidi)
    for suggested in result["suggestions"]:
        assert scores[suggested["label"]] == pytest.approx([suggested["score"]] * 4, abs=0.002)
    shutil.rmtree(vidi.root / ".vidi/cache")
    assert scores_along(vidi) == {}


def test_the_scores_follow_a_renamed_class_and_end_with_the_file(vidi):
    store_frames(vidi)
    vidi("label", "rename", "fog", "thick air")
    assert scores_along(vidi) == {"thick air": [1, 1, 0, 0], "heavy rainfall": [0, 0, 1, 1]}
    make_video(vidi.clips()[0]["file"], 2, size=(160, 96), audio=False)
    assert scores_along(vidi) == {}
