"""The report says what each of its figures counts, and agrees with `vidi status`."""

import re
from pathlib import Path

from vidi_tools import api
from vidi_tools.corpus.query.published import holds_published_annotations, published_ids


def report_text(vidi):
    """Return the words of the report, with a single space between them."""
    html = Path(vidi("report").stdout.strip()).read_text()
    return " ".join(re.sub(r"<style>.*</style>|<[^>]*>", " ", html, flags=re.DOTALL).split())


def test_the_report_and_status_agree_and_name_the_clips_that_they_count(vidi):
    vidi.load(
        "video000001,0,30,fog,accepted",
        "video000001,40,45,fog,accepted",
        "video000001,50,90,tornado,proposed",
        "video000002,0,9,fog,rejected",
        header="video,start,end,labels,status",
    )
    text = report_text(vidi)
    assert "proposed 1 1 40.0 seconds 0 accepted 2 1 35.0 seconds 0 rejected 1 1" in text
    assert "all 4 2 1.2 minutes 0" in text
    assert "Length in seconds Clips over 4, up to 5 1 over 5, up to 6 0" in text
    assert "Clips from the video Videos 2 1 Duplicates" in text
    status = vidi("status").stdout
    assert "4 from 2 videos, of any status" in status
    assert "1.2 minutes, 2 classes (accepted and proposed clips)" in status
    assert "2 with no split (accepted clips)" in status


def test_a_leak_between_held_out_parts_is_not_given_as_zero_percent(vidi):
    rows = ["video000001,0,5,fog,val", "video000001,9,14,fog,test", "video000002,0,5,fog,train"]
    vidi.load(*rows, header="video,start,end,labels,split")
    text = report_text(vidi)
    assert "It leaks: 1 video is in more than one part." in text
    assert "% of the held-out" not in text


def test_only_a_corpus_that_is_vidi_is_compared_with_the_paper(vidi):
    rows = [f"{clip_id},video{n:06},0,5,fog\n" for n, clip_id in enumerate(published_ids()[:15])]
    table = vidi.root / "annotations/clips/en.csv"
    table.parent.mkdir(exist_ok=True)
    table.write_text("id,video,start,end,labels\n" + "".join(rows[:2]))
    assert "paper" not in report_text(vidi)
    table.write_text("id,video,start,end,labels\n" + "".join(rows[2:]))
    assert "Figure 2" in report_text(vidi)


def test_the_checksums_are_those_of_the_published_clips(vidi, shared):
    vidi("import", shared / "vidi-published", code=1)
    corpus = api.Corpus.open(vidi.root)
    assert sorted(clip.id for clip in corpus.clips()) == published_ids()
    assert holds_published_annotations(corpus)


def test_the_report_fits_a_narrow_window(corpus, browser):
    corpus.load(f"deadvideo01,0,30,{'long' * 15};fog,de", options=["--add-labels"])
    corpus("split", "--folds", "5")
    page = browser.new_page(viewport={"width": 360, "height": 700})
    page.goto(Path(corpus("report").stdout.strip()).as_uri())
    page.click("summary")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.close()
