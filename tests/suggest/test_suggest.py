"""`vidi suggest` and `vidi find`, on a tiny SigLIP that knows nothing until clips are labelled."""

import numpy as np
import pytest

from tests import networks, scenes
from tests.bench.replacing import replace_footage
from tests.standin import Video, dash_streams
from vidi_tools import api
from vidi_tools.corpus.local.suggestions import Suggestion


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    return networks.tiny_siglip(tmp_path_factory.mktemp("siglip"))


@pytest.fixture
def colour_corpus(tmp_path):
    return scenes.build(tmp_path, scenes.photographed, scenes.COLOURS, 15)


def test_suggestions_learn_from_accepted_labels_and_change_none(colour_corpus, weights, tmp_path):
    rng = np.random.default_rng(1)
    new = {
        name: scenes.write(tmp_path / f"new-{name}", scenes.photographed(name, rng))
        for name in scenes.COLOURS
    }
    colour_corpus.load(*(f"{path},,,," for path in new.values()))
    colour_corpus("fetch")
    before = colour_corpus.texts()
    found = {
        line["id"]: line for line in colour_corpus.json("suggest", "--json", "--weights", weights)
    }
    assert len(found) == 48 and colour_corpus.texts() == before
    for name, path in new.items():
        line = found[colour_corpus.clips("--video", path.name)[0]["id"]]
        scores = [each["score"] for each in line["suggestions"]]
        assert line["suggestions"][0]["label"] == name and scores == sorted(scores, reverse=True)
        assert len(scores) == 5 and line["model"] == f"{weights.name}, 45 labelled clips"
    stored = set((colour_corpus.root / ".vidi/cache").glob("embeddings*/*"))
    colour_corpus("bench", "probe", "--weights", weights)
    assert set((colour_corpus.root / ".vidi/cache").glob("embeddings*/*")) == stored


def test_an_audit_finds_a_planted_error_first(colour_corpus, weights):
    planted = colour_corpus.clips("--label", "flooded")[0]["id"]
    colour_corpus("label", "set", "tornado", planted)
    doubted = colour_corpus.json("suggest", "--audit", "--json", "--weights", weights)
    assert len(doubted) < 5 and (doubted[0]["id"], doubted[0]["doubt"]) == (planted, "wrong")
    assert doubted[0]["suggestions"][0]["label"] == "flooded"


def test_a_second_likely_incident_makes_a_label_incomplete():
    suggestion = Suggestion("m", {"on fire": 0.5, "with smoke": 0.45, "none": 0.05})
    doubt = suggestion.doubt(["on fire"])
    assert (doubt.kind, doubt.label) == ("incomplete", "with smoke")
    assert suggestion.doubt(["on fire", "with smoke"]) is None


def test_find_ranks_by_text(colour_corpus, weights, texts_mean_colours):
    found = colour_corpus.json(
        "find", "a bus in flood water", "--json", "--top", 15, "--weights", weights
    )
    assert {line["id"] for line in found} == {
        clip["id"] for clip in colour_corpus.clips("--label", "flooded")
    }


def test_a_search_proposes_the_incident_and_not_the_newsreader(
    vidi, youtube, weights, texts_mean_colours, tmp_path
):
    frames, rng = [], np.random.default_rng(0)
    for colour, seconds in ((255, 255, 0), 6), (scenes.COLOURS["flooded"], 3), ((255, 255, 0), 5):
        texture = rng.normal(0, 20, (24, 70, 1)).repeat(4, 0).repeat(4, 1)
        frames += [
            (texture[:, n : n + 160] + colour).clip(0, 255).astype("u1") for n in range(8 * seconds)
        ]
    scenes.write(tmp_path / "news.mp4", frames)
    youtube.videos["newsvideo01"] = Video(dash_streams(tmp_path / "news.mp4", tmp_path))
    youtube.search = lambda query: ["newsvideo01"]
    vidi(
        "fetch",
        "--lang",
        "en",
        "--label",
        "flooded",
        "--per-label",
        1,
        "--pace",
        0,
        "--weights",
        weights,
    )
    assert [(round(clip["start"]), round(clip["end"])) for clip in vidi.clips()] == [(6, 9)]


def test_without_the_models_extra_the_api_gives_the_install_line(tmp_path, monkeypatch):
    corpus = api.init(tmp_path)
    monkeypatch.setattr("vidi_tools.extras.find_spec", lambda name: None)
    install_line = r"pip install '\.\[models\]'"
    with pytest.raises(api.VidiError, match=install_line):
        api.suggest(corpus)
    with pytest.raises(api.VidiError, match=install_line):
        api.find(corpus, "a flood")


def test_suggest_and_find_see_a_replaced_file(colours, weights, texts_mean_colours):
    def verdicts():
        lines = colours.json("suggest", "--json", "--weights", weights)
        [line] = [line for line in lines if line["id"] == clip["id"]]
        found = colours.json("find", "forest fire", "--top", 21, "--json", "--weights", weights)
        scores = {each["id"]: each["score"] for each in found}
        return line["suggestions"][0]["label"], scores.get(clip["id"], 0) > 0.9

    clip = colours.clips("--label", "flooded")[0]
    assert verdicts() == ("flooded", False)
    replace_footage(clip["file"], "wildfire")
    assert verdicts() == ("wildfire", True)
