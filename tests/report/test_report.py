"""`vidi report`, `vidi doctor`, and the examples of the docs."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from tests import networks, scenes
from tests.bench.test_sequences import add_events, paint
from vidi_tools import api

DOCS = Path(__file__).parents[2] / "docs"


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


@pytest.mark.parametrize(
    "page",
    [path for path in DOCS.glob("*.md") if "```python" in path.read_text()],
    ids=lambda path: path.name,
)
def test_the_docs_examples_run(full, page, tmp_path, monkeypatch):
    monkeypatch.chdir(full.root.parent)
    (tmp_path / "examples.py").write_text(
        "".join(re.findall(r"```python\n(.*?)```", page.read_text(), re.S))
    )
    names = runpy.run_path(str(tmp_path / "examples.py"))
    assert names["pixels"].shape == (4, 8, 3, 224, 224) and names["labels"].sum() == 4
    assert names["bands"].shape == (4, 12, 512, 512) and len(names["table"]) == 19


def test_doctor_names_each_fix(vidi, monkeypatch):
    assert {each.subject: each.state for each in api.doctor()}["JavaScript"].startswith("deno")
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr("vidi_tools.extras.find_spec", lambda name: None)
    monkeypatch.setattr("importlib.metadata.version", lambda name: "2020.1.1")
    printed = vidi("doctor", code=1).stdout
    assert all(
        fix in printed for fix in ("Install ffmpeg", "pip install -U 'yt-dlp", "'.[satellite]'")
    )
    for command in "bench probe", "suggest", "review", "satellite show x":
        assert "pip install '.[" in vidi(*command.split(), code=2).stderr


def test_the_page_never_replaces_another_kind_of_file(corpus):
    texts = corpus.texts()
    corpus("report", "--out", corpus.root / "annotations/clips/en.csv", code=2)
    assert corpus.texts() == texts


def test_a_damaged_run_is_named(corpus):
    (run := corpus.root / "runs/probe-1").mkdir(parents=True)
    (run / "result.json").write_text("{")
    assert "result.json is damaged" in corpus("report", code=1).stderr
