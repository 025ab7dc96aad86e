"""What `vidi propose` finds in a recording, and what it drops."""

import pytest

from tests.propose.films import FLOOD, FPS, STUDIO, film, spans, still, take, write
from vidi_tools import api
from vidi_tools.corpus.local.suggestions import current_suggestions, stored_suggestions


def test_incidents_become_clips_that_are_ready_for_review(vidi, news, model):
    before = vidi.texts()
    planned = vidi.json("propose", news, *model, "--dry-run", "--json")
    assert vidi.texts() == before and not list((vidi.root / "clips").iterdir())
    assert not (vidi.root / "vidi.local.toml").exists()

    result = vidi("propose", news.parent, *model, "--lang", "TR")
    clips = vidi.clips("--status", "proposed", "--lang", "tr")
    assert spans(clips) == spans(planned) == [("flooded", 3, 6), ("wildfire", 9, 13)]
    assert all(clip["file"] for clip in clips) and planned[0].keys() == clips[0].keys()
    for count in "1 no incident", "1 too short", "1 frozen", "2 clips":
        assert count in result.stderr
    corpus = api.Corpus.open(vidi.root)
    suggestions = current_suggestions(corpus, corpus.clips(), stored_suggestions(corpus))
    assert [next(iter(suggestions[clip["id"]].scores)) for clip in clips] == ["flooded", "wildfire"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (("--label", "Wildfire"), [("wildfire", 9, 13)]),
        (("--label", "none"), [("none", 0, 3)]),
        (("--query", "a bus in flood water"), [("flooded", 3, 6)]),
        (("--label", "tornado"), []),
        (("--plain",), [(0, 3), (3, 6), (9, 13)]),
        (("--plain", "--per-video", 1, "--label", "fog"), [("fog", 9, 13)]),
    ],
)
def test_the_options_say_what_is_sought(vidi, news, model, options, expected):
    assert spans(vidi.json("propose", news, *model, *options, "--json")) == expected


def test_a_long_take_gives_the_stretch_with_the_incident(vidi, model, tmp_path, monkeypatch):
    monkeypatch.setattr("vidi_tools.spans.scan._MAX_SECTION_SECONDS", 20)
    colours = [STUDIO] * (14 * FPS) + [FLOOD] * (12 * FPS) + [STUDIO] * (14 * FPS)
    [clip] = vidi.json("propose", write(tmp_path / "cctv.mp4", take(colours)), *model, "--json")
    assert (clip["start"], clip["end"]) == pytest.approx((14, 26), abs=1.5)


def test_a_still_camera_is_not_frozen_if_something_happens(vidi, tmp_path):
    frames = still(STUDIO, 40)
    for number in range(8 * FPS, 12 * FPS):  # between the pictures that are measured first
        frames[number] = frames[number].copy()
        frames[number][40:70, 50:90] = FLOOD
    assert len(vidi.json("propose", write(tmp_path / "a.mp4", frames), "--plain", "--json")) == 1


def test_ordinary_footage_gives_no_clips(vidi, model, tmp_path):
    result = vidi("propose", write(tmp_path / "studio.mp4", film(STUDIO, 3)), *model)
    assert "0 clips" in result.stderr and vidi.clips() == []


def test_without_the_models_extra_only_plain_works(vidi, news, monkeypatch):
    monkeypatch.setattr("vidi_tools.extras.find_spec", lambda name: None)
    message = vidi("propose", news, code=2).stderr
    assert "pip install '.[models]'" in message and "--plain" in message
    assert "needs the model" in vidi("propose", news, "--plain", "--query", "a bus", code=2).stderr
    result = api.propose(api.Corpus.open(vidi.root), news, api.ProposeOptions(plain=True))
    assert len(result.proposals) == 3 and result.dropped == {"too short": 1, "frozen": 1}
