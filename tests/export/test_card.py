"""An export's card, credits and manifest are true of the corpus that it came from."""

import csv
import json
from pathlib import Path

import pytest
import yaml

from tests.conftest import new_corpus
from tests.export.photos import photo
from vidi_tools import api
from vidi_tools.corpus.query.published import count_published_clips

PUBLISHED_ROW = "0BqnfE_95C0,0,10,fog,fr"
AUTHOR = '=HYPERLINK("x");Çağ'


@pytest.fixture(scope="module")
def shared_corpus(tmp_path_factory):
    """Three images of the team's own class, of which two are in the test part."""
    folder = tmp_path_factory.mktemp("card")
    vidi = new_corpus(folder / "corpus", "--empty")
    for number in range(3):
        (folder / f"{number}.png").write_bytes(photo("png", seed=number))
    vidi.load(
        '0.png,,,fog,train,"=HYPERLINK(""x"");Çağ",https://example.org/0,CC BY 4.0',
        "1.png,,,fog,test,Bo,,CC BY 4.0",
        "2.png,,,fog,test,,,",
        header="video,start,end,labels,split,author,link,licence",
        options=["--add-labels"],
    )
    vidi("fetch", "--from", folder)
    return vidi


def export_card(vidi, out, *options):
    """Return the front matter, the text and the Croissant document of a new export."""
    vidi("export", "videofolder", out, *options)
    _, front_matter, text = (out / "README.md").read_text().split("---\n", 2)
    return yaml.safe_load(front_matter), text, json.loads((out / "croissant.json").read_text())


def test_the_card_claims_nothing_that_is_not_so(shared_corpus, out):
    front_matter, text, croissant = export_card(shared_corpus, out, "--no-media")
    assert front_matter["license"] == croissant["license"] == "unknown" and "3 images" in text
    for word in ("VIDI", "Weber", "ncident", "searching", "cc-"):
        assert word not in text + json.dumps(croissant)


def test_the_team_s_licence_covers_its_annotations_alone(vidi, out):
    (vidi.root / "vidi.toml").write_text('[dataset]\nlicense = "cc-by-4.0"\n')
    front_matter, text, croissant = export_card(vidi, out)
    assert front_matter["license"] == croissant["license"] == "other"
    assert "**Annotations:** cc-by-4.0" in text and "CC BY 4.0 (2), unknown (1)" in text
    *_, records, images = croissant["distribution"]
    assert records["license"] == ["cc-by-4.0"] and images["license"] == ["CC BY 4.0", "unknown"]
    assert images["includes"] == "*/*.png"
    for options in (["--no-media"], ["--licence", "cc-by"]):
        assert export_card(vidi, out, *options)[0]["license"] == "cc-by-4.0"


def test_one_published_row_is_credited_and_is_not_relicensed(tmp_path, out):
    vidi = new_corpus(tmp_path / "corpus")
    (vidi.root / "vidi.toml").write_text('[dataset]\nlicense = "mit"\n')
    vidi.load("0BqnfE_95C0,30,34,fog,fr")
    assert "VIDI" not in export_card(vidi, out, "--no-media")[1]
    vidi.load(PUBLISHED_ROW)
    front_matter, text, croissant = export_card(vidi, out, "--no-media")
    assert "1 of the clips come from" in text and "VIDI" in croissant["isBasedOn"]["name"]
    assert front_matter["license"] == "other" and "Weber" in text


def test_every_published_clip_is_known(tmp_path, shared):
    vidi = new_corpus(tmp_path / "corpus")
    vidi("import", shared / "vidi-published", code=1)
    clips = api.Corpus.open(vidi.root).clips()
    assert count_published_clips(clips) == len(clips)


@pytest.mark.parametrize("format", ["videofolder", "webdataset", "vidi", "table"])
def test_credits_go_with_the_media_and_import_back(shared_corpus, out, tmp_path, format):
    shared_corpus("export", format, out)
    with (out / "credits.tsv").open(encoding="utf-8-sig") as file:
        rows = {Path(row["source"]).name: row for row in csv.DictReader(file, delimiter="\t")}
    credit = [rows["0.png"][column] for column in ("author", "link", "licence")]
    assert credit == [f"'{AUTHOR}", "https://example.org/0", "CC BY 4.0"] and len(rows) == 3
    other = new_corpus(tmp_path / "other")
    other("import", out)
    other("fetch", "--from", out)
    other("export", format, tmp_path / "again")
    assert (tmp_path / "again/credits.tsv").read_bytes() == (out / "credits.tsv").read_bytes()


def test_an_export_names_its_test_set_and_what_it_lacks_of_it(vidi, out, tmp_path):
    test_id = vidi.json("split", "--json")[0]["test_id"]
    _, text, croissant = export_card(vidi, out, "--licence", "cc-by")
    assert test_id in text and "lacks 1 of them" in text and len(list(out.rglob("*.png"))) == 2
    assert croissant["identifier"]["value"] == test_id
    for format in ("videofolder", "webdataset", "vidi", "table"):
        vidi("export", format, out)
        manifest = json.loads((out / ".vidi-export").read_text())
        assert (manifest["test_id"], manifest["missing_test_clips"]) == (test_id, 0)


def test_the_export_of_a_frozen_split_has_its_version_and_citation(vidi, out, tmp_path):
    import mlcroissant

    vidi("split", "--freeze")
    _, text, _ = export_card(vidi, out)
    citation = vidi.root / "annotations/releases/default/v1/CITATION.cff"
    assert "version 1" in text and (out / "CITATION.cff").read_bytes() == citation.read_bytes()
    assert mlcroissant.Dataset(out / "croissant.json").metadata.version == "1.0.0"
    assert json.loads((out / ".vidi-export").read_text())["version"] == 1
    other = new_corpus(tmp_path / "other")
    other("import", out)
    other("split", "--verify", out / "release")
    (vidi.root / "annotations/frozen/default.csv").unlink()
    vidi("split", "--reset")
    assert "version" not in export_card(vidi, out)[1] and not (out / "CITATION.cff").exists()
