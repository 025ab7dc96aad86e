"""`vidi review --run` shows a run's mistakes, the most confident first."""

import pytest
from playwright.sync_api import expect

from tests.review.driving import press
from vidi_tools import api
from vidi_tools.api.reviewing import open_session


@pytest.fixture
def run(vidi, monkeypatch):
    """A run that tested all six clips. It missed the last, and was wrong on three others."""
    monkeypatch.setattr("vidi_tools.bench.evaluation.results.find_spec", lambda name: None)
    monkeypatch.setattr("vidi_tools.api.benchmarking.compare_new_footage", lambda *_: None)
    vidi("label", "accept", "--status", "proposed")
    ids = [clip["id"] for clip in vidi.clips()]
    rows = "".join(f"{clip_id},test\n" for clip_id in ids)
    (vidi.root / "annotations/splits").mkdir(exist_ok=True)
    (vidi.root / "annotations/splits/default.csv").write_text(f"unit,part\n{rows}")
    flooded = [0.6, 0.1, 0.9, 0.7, 0.2]
    scores = [[each, 1 - each] for each in flooded]
    return api.score(api.Corpus.open(vidi.root), scores, ids[:5], ["flooded", "fog"]).run


def test_the_page_opens_on_the_mistakes_with_their_predictions(run, serve, visit):
    page = visit(serve(run=run), place="1 of 3")
    expect(page.locator("aside")).to_contain_text("Predicted: flooded (0.90)")
    press(page, "ArrowRight", then="Predicted: flooded (0.70)")
    page.locator("#grid").check()
    expect(page.locator(".tile").last).to_contain_text("Predicted: flooded (0.60)")
    expect(visit(serve(), place="").get_by_role("button", name="Mistakes")).to_be_hidden()


def test_a_corrected_or_retimed_clip_leaves_the_mistakes(vidi, run):
    ids = [clip["id"] for clip in vidi.clips()]
    vidi("label", "set", "flooded", ids[2])
    vidi("label", "retime", ids[3], 13.5, 14.5)
    with open_session(api.Corpus.open(vidi.root), run=run) as session:
        queue = session.queue("mistakes")
    assert (queue["items"], queue["unfetched"]) == ([[ids[0]]], 0)
    assert "no finished run" in vidi("review", "--run", "nosuch", code=2).stderr
    assert "blind" in vidi("review", "--run", run, "--second", code=2).stderr
