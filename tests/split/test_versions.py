"""A frozen split has a version, a citation file and checksums that someone else can verify."""

import hashlib
import re
import shutil

import pytest
import yaml

from tests.conftest import new_corpus, rows
from vidi_tools.corpus.query import published

V1 = "annotations/releases/default/v1"


@pytest.fixture
def small(vidi):
    vidi.load(*rows(30))
    return vidi


def freeze(vidi, *options):
    return vidi.json("split", "--freeze", "--json", *options)[0]


def thaw(vidi):
    (vidi.root / "annotations/frozen/default.csv").unlink()
    settings = vidi.root / "annotations/splits/default.toml"
    settings.write_text(re.sub(r"frozen = .*\n", "", settings.read_text()))


def cited(vidi):
    return yaml.safe_load((vidi.root / V1 / "CITATION.cff").read_bytes())


def test_only_other_held_out_clips_make_a_new_version(small):
    first = freeze(small)
    small.change("releases/default/v1/CITATION.cff", "anonymous", "Ada")
    published_files = {name: text for name, text in small.texts().items() if V1 in name}
    small.load(*rows(3, first=500))
    assert freeze(small)["release"] == first["release"] | {"lacks_author": False}
    thaw(small)
    assert small.json("split", "--json")[0]["release"] is None
    assert freeze(small)["release"]["version"] == 1
    thaw(small)
    second = freeze(small, "--reset", "--seed", 1)
    assert second["release"]["version"] == 2 and second["test_id"] != first["test_id"]
    assert published_files.items() <= small.texts().items()
    small("report")
    page = (small.root / "report.html").read_text()
    assert "Version 2." in page and second["test_id"] in page
    assert not [each for each in small.findings(code=0) if "releases" in each["file"]]


def test_someone_else_can_verify_a_version(small, tmp_path):
    test_id = freeze(small)["test_id"]
    folder = small.root / V1
    sums = dict(line.split()[::-1] for line in (folder / "SHA256SUMS").read_text().splitlines())
    assert sums.keys() == {"test.txt", "val.txt"} and sums["test.txt"].startswith(test_id)
    for name, checksum in sums.items():
        assert hashlib.sha256((folder / name).read_bytes()).hexdigest() == checksum

    small("export", "vidi", tmp_path / "out", "--no-media")
    other = new_corpus(tmp_path / "other")
    other("import", tmp_path / "out")
    other("split", "--verify", folder)
    other("label", "set", "tornado;fog", other.clips("--split", "test")[0]["id"])
    before = other.texts()
    [result] = other.json("split", "--json", "--verify", folder / "SHA256SUMS", code=1)
    assert result["parts"] == {"test": "differs", "val": "same"} and other.texts() == before
    assert "SHA256SUMS" in other("split", "--verify", folder / "test.txt", code=1).stderr
    other("split", "--verify", folder, "--seed", 0, code=2)


def test_a_split_frozen_without_a_version_stays_as_it_is(small):
    freeze(small)
    shutil.rmtree(small.root / "annotations/releases")
    before = small.texts()
    assert "no version yet" in small("split").stderr and small.texts() == before
    assert freeze(small)["release"]["version"] == 1 and before.items() <= small.texts().items()


def test_the_citation_invents_no_author(small):
    result = small("split", "--freeze")
    citation = cited(small)
    assert citation["authors"] == [{"name": "anonymous"}] and "name the authors" in result.stderr
    assert citation["identifiers"][0]["value"] in result.stdout and citation["version"] == "1"
    assert "references" not in citation and "url" not in citation


def test_the_authors_of_vidi_are_only_a_reference(small, monkeypatch):
    clip_id = small.clips()[0]["id"]
    monkeypatch.setattr(published, "published_ids", lambda: [clip_id])
    (small.root / "vidi.toml").write_text("[dataset]\ncreator = 'Lab: \"Ü\" #1'\n")
    freeze(small)
    citation = cited(small)
    assert citation["authors"] == [{"name": 'Lab: "Ü" #1'}]
    assert citation["references"][0]["authors"][0]["family-names"] == "Sesver"


def test_a_leak_between_val_and_test_is_given_no_share_of_training(vidi):
    parts = ["aaaaaaaaaaa,1,5,fog,train", "bbbbbbbbbbb,1,5,fog,val", "bbbbbbbbbbb,6,9,fog,test"]
    vidi.load(*parts, header="video,start,end,labels,split")
    [line] = re.findall("^leak.*", vidi("split").stdout, re.MULTILINE)
    assert "1 video in more than one part" in line and "%" not in line
