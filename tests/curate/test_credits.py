"""An import keeps each source's author, link and licence, and `--licence` chooses by them."""

import pytest

from tests.conftest import new_corpus

HEADER = "video,start,end,labels,Photographer,source_url,License"
ROWS = [
    "a.mp4,1,5,fog,=Ayşe,https://example.org/a,CC BY 4.0",
    "b.mp4,1,5,fog,Bo,https://example.org/b,CC BY-NC 4.0",
    "c.mp4,1,5,fog,,,",
]


def credits(vidi):
    return {clip["video"]: (clip["author"], clip["link"], clip["licence"]) for clip in vidi.clips()}


def licensed(vidi, *licences):
    return [clip["video"] for clip in vidi.clips(*(f"--licence={each}" for each in licences))]


@pytest.fixture
def credited(vidi):
    assert "2 sources credited" in vidi.load(*ROWS, header=HEADER).output
    return vidi


def test_credits_survive_a_listing_and_a_corpus_folder(credited, tmp_path):
    expected = credits(credited)
    assert expected["a.mp4"] == ("=Ayşe", "https://example.org/a", "CC BY 4.0")
    assert expected["c.mp4"] == (None, None, None)
    assert b"Bo" not in credited.texts()["annotations/clips/und.csv"]
    listing = tmp_path / "list.jsonl"
    listing.write_text(credited("list", "--json").stdout)
    for path in (listing, credited.root):
        other = new_corpus(tmp_path / f"from-{path.stem}")
        other("import", path)
        assert credits(other) == expected


def test_importing_again_undoes_no_edit(credited):
    credited.change("sources.csv", "CC BY 4.0", "")
    credited.change("sources.csv", "Bo", "Bo Li")
    before = credited.texts()
    credited.load(*ROWS, header=HEADER)
    assert credited.texts() == before
    credited.load(ROWS[0].replace("1,5", "7,9"), header=HEADER)
    assert credits(credited)["a.mp4"][2] is None
    credited.load(*ROWS, header=HEADER, options=["--restore"])
    assert licensed(credited, "cc-by") == ["a.mp4", "a.mp4"]


def test_the_filter_takes_exact_terms(credited):
    assert licensed(credited, "cc-by") == licensed(credited, "CC-BY-4.0") == ["a.mp4"]
    assert licensed(credited, "cc-by-3.0", "cc0") == []
    assert licensed(credited, "cc-by-nc", "unknown") == ["b.mp4", "c.mp4"]
    for typo in ("cc-bi", "cc", ""):
        assert "cc-by, cc-by-nc, unknown" in credited("list", "--license", typo, code=2).stderr


def test_rows_that_disagree_give_neither_licence(vidi):
    rows = ["a.mp4,1,5,fog,cc-by", "a.mp4,6,9,fog,cc-by-nc", "b.mp4,1,5,fog,cc-by"]
    vidi.load(*rows, "b.mp4,6,9,fog,CC BY", header="video,start,end,labels,licence")
    assert licensed(vidi, "cc-by", "cc-by-nc") == ["b.mp4", "b.mp4"]
    later = vidi.load("b.mp4,10,15,fog,cc-by-nc", header="video,start,end,labels,licence")
    assert "another licence" in later.stderr


def test_a_column_that_the_clips_have_stays_and_outranks_the_table(vidi):
    vidi.load(*ROWS, header=HEADER, options=["--columns", "keep=License"])
    vidi.change("clips/und.csv", "CC BY 4.0", "All rights reserved")
    clips = vidi.texts()["annotations/clips/und.csv"]
    vidi.load(*ROWS, header=HEADER)
    assert vidi.texts()["annotations/clips/und.csv"] == clips
    assert credits(vidi)["a.mp4"][2] == "All rights reserved"


def test_columns_may_be_named_and_keep_no_secret(vidi):
    row = "a.mp4,1,5,fog,Bo,https://me:hunter2@example.org/a"
    options = ["--columns", "author=wer,link=wo"]
    vidi.load(row, header="video,start,end,labels,wer,wo", options=options)
    assert credits(vidi)["a.mp4"][0] == "Bo"
    assert not any(b"hunter2" in text for text in vidi.texts().values())


def test_a_sources_file_may_call_its_videos_link(vidi):
    vidi.load("aaaaaaaaaaa,1,5,fog,en")
    (vidi.root / "annotations/sources.csv").write_text("link,Author\naaaaaaaaaaa,Bo\n")
    assert credits(vidi) == {"aaaaaaaaaaa": ("Bo", None, None)}
