"""`vidi report`: the page counts right, shows its pictures and needs no other file."""

import re
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from tests import networks, scenes
from tests.bench.test_sequences import add_events, paint


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    """A corpus with clips on disk, sequences and a split."""
    vidi = scenes.build(tmp_path_factory.mktemp("full"), scenes.coloured, scenes.COLOURS, 6)
    for patch in add_events(vidi, "a", "b", across=2, down=1):
        paint(vidi.root, patch, np.random.default_rng(0))
    vidi("split")
    return vidi


def test_the_page_counts_right_loads_nothing_and_shows_text_as_text(corpus, browser):
    corpus.load("deadvideo01,0,30,<script>alert(1)</script>;fog,de", options=["--add-labels"])
    (corpus.root / "annotations/sources.csv").write_text("video,gone\ndeadvideo01,private\n")
    corpus("split", "--by", "clip")
    page, asked = browser.new_page(), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(url := Path(corpus("report").stdout.strip()).as_uri())
    fog = corpus.clips("--label", "fog")
    cells = page.locator("tr", has=page.get_by_role("cell", name="fog", exact=True)).first.locator(
        "td"
    )
    expect(cells).to_have_text(["fog", str(len(fog)), str(len({c["video"] for c in fog})), "1", ""])
    for text in "<script>alert(1)</script>", "1 private", "It leaks", "fog + on fire":
        expect(page.locator("body")).to_contain_text(text)
    assert asked == [url] and page.locator("script").count() == 0


def test_the_page_has_pictures_and_runs_and_an_empty_corpus_has_a_page(
    full, vidi, browser, tmp_path
):
    assert "No accepted clip" in Path(vidi("report").stdout.strip()).read_text()
    full("bench", "probe", "--weights", networks.tiny_siglip(tmp_path / "siglip"))
    full("bench", "flood-index")
    page = browser.new_page()
    page.goto(Path(full("report", "--out", tmp_path / "page.html").stdout.strip()).as_uri())
    assert (
        page.evaluate("[...document.images].filter(image => image.naturalWidth).length")
        == 18 + 4 * 4
    )
    expect(page.locator("td", has_text=re.compile("^(probe|flood-index)-"))).to_have_count(2)


def test_the_page_never_replaces_another_kind_of_file(corpus):
    texts = corpus.texts()
    corpus("report", "--out", corpus.root / "annotations/clips/en.csv", code=2)
    assert corpus.texts() == texts


def test_a_damaged_run_is_named(corpus):
    (run := corpus.root / "runs/probe-1").mkdir(parents=True)
    (run / "result.json").write_text("{")
    assert "result.json is damaged" in corpus("report", code=1).stderr
