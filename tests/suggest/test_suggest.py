"""`vidi suggest` and `vidi find`, on a tiny SigLIP that knows nothing until clips are labelled."""

import numpy as np
import pytest

from tests import networks, scenes
from tests.standin import Video, dash_streams
from vidi_tools.corpus.local.suggestions import Suggestion
from vidi_tools.models.siglip import Siglip


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    return networks.tiny_siglip(tmp_path_factory.mktemp("siglip"))


@pytest.fixture
def colours(tmp_path):
    return scenes.build(tmp_path, scenes.photographed, scenes.COLOURS, 15)


def test_suggestions_learn_from_accepted_labels_and_change_none(colours, weights, tmp_path):
    chance = np.random.default_rng(1)
    new = {
        name: scenes.write(tmp_path / f"new-{name}", scenes.photographed(name, chance))
        for name in scenes.COLOURS
    }
    colours.load(*(f"{path},,,," for path in new.values()))
    colours("fetch")
    before = colours.texts()
    found = {line["id"]: line for line in colours.json("suggest", "--json", "--weights", weights)}
    assert len(found) == 48 and colours.texts() == before
    for name, path in new.items():
        line = found[colours.clips("--video", path.name)[0]["id"]]
        scores = [each["score"] for each in line["suggestions"]]
        assert line["suggestions"][0]["label"] == name and scores == sorted(scores, reverse=True)
        assert len(scores) == 5 and line["model"] == f"{weights.name}, 45 labelled clips"
    stored = set((colours.root / ".vidi/cache").glob("embeddings*/*"))
    colours("bench", "probe", "--weights", weights)
    assert set((colours.root / ".vidi/cache").glob("embeddings*/*")) == stored


def test_an_audit_finds_a_planted_error_first(colours, weights):
    planted = colours.clips("--label", "flooded")[0]["id"]
    colours("label", "set", "tornado", planted)
    doubted = colours.json("suggest", "--audit", "--json", "--weights", weights)
    assert len(doubted) < 5 and (doubted[0]["id"], doubted[0]["doubt"]) == (planted, "wrong")
    assert doubted[0]["suggestions"][0]["label"] == "flooded"


def test_a_second_likely_incident_makes_a_label_incomplete():
    suggestion = Suggestion("m", {"on fire": 0.5, "with smoke": 0.45, "none": 0.05})
    assert suggestion.doubt(["on fire"])[:2] == ("incomplete", "with smoke")
    assert suggestion.doubt(["on fire", "with smoke"]) is None


@pytest.fixture
def literate(monkeypatch):
    """Makes each text mean a colour: that of the class that it names, or else green."""

    def texts(encoder, asked):
        words = {"flood": scenes.COLOURS["flooded"], "forest fire": scenes.COLOURS["wildfire"]}
        shades = [
            next((c for word, c in words.items() if word in text), (0, 255, 0)) for text in asked
        ]
        shades = [
            (255, 255, 0) if "newsreader" in text else c
            for text, c in zip(asked, shades, strict=True)
        ]
        return encoder.pictures([np.full((8, 8, 3), shade, "u1") for shade in shades])

    monkeypatch.setattr(Siglip, "texts", texts)


def test_find_ranks_by_text(colours, weights, literate):
    found = colours.json(
        "find", "a bus in flood water", "--json", "--top", 15, "--weights", weights
    )
    assert {line["id"] for line in found} == {
        clip["id"] for clip in colours.clips("--label", "flooded")
    }


def test_a_search_proposes_the_incident_and_not_the_newsreader(
    vidi, youtube, weights, literate, tmp_path
):
    frames, chance = [], np.random.default_rng(0)
    for colour, seconds in ((255, 255, 0), 6), (scenes.COLOURS["flooded"], 3), ((255, 255, 0), 5):
        texture = chance.normal(0, 20, (24, 70, 1)).repeat(4, 0).repeat(4, 1)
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
