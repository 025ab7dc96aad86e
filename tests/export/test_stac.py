"""`vidi export stac`: the stored catalogue's fields are kept, and only it needs pystac."""

import json
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from tests.conftest import new_corpus
from vidi_tools import api
from vidi_tools.corpus.local.scenes import MASK_FILE, patch_folder
from vidi_tools.records.patches import Patch
from vidi_tools.satellite.catalogue import write_item
from vidi_tools.satellite.storage import store_patches

SCENE = "a-0/20220302T1000"


@pytest.fixture
def vidi(tmp_path):
    """A corpus of two patches, of which only a-0 has a scene on disk."""
    vidi = new_corpus(tmp_path / "corpus")
    event = {"event": "a", "date": "2022-03-01", "crs": "EPSG:32632", "labels": ("flooded",)}
    patches = [Patch(id=f"a-{n}", x=5120 * (100 + n), y=5120 * 1000, **event) for n in range(2)]
    folder = patch_folder(vidi.root, patches[0])
    geotiff = vidi.root / f"sequences/{SCENE}.tif"
    properties = {"vidi:bytes": 0, "vidi:cloud": 0, "vidi:black": 0}
    write_item(geotiff, patches[0], datetime(2022, 3, 2, 10, tzinfo=UTC), properties)
    geotiff.touch()
    (folder / MASK_FILE).touch()
    store_patches(api.Corpus.open(vidi.root), patches)
    return vidi


def read(path):
    return json.loads(path.read_bytes())


def test_the_export_adds_labels_to_the_stored_fields_and_links_only_what_it_holds(vidi, tmp_path):
    out = tmp_path / "out"
    vidi("export", "stac", out)
    added = {
        "vidi:event": "a",
        "vidi:labels": ["flooded"],
        "vidi:flood_fraction": None,
        "vidi:split": None,
    }
    item = read(vidi.root / f"sequences/{SCENE}.json")
    assert item["properties"]["datetime"] == "2022-03-02T10:00:00Z"
    assert "stac_extensions" not in item
    item["properties"] |= added
    assert read(out / f"{SCENE}.json") == item

    collection = read(vidi.root / "sequences/a-0/collection.json") | added
    collection["links"][-1] = {"rel": "item", "href": "./20220302T1000.json"}
    assert read(out / "a-0/collection.json") == collection

    links = read(out / "catalog.json")["links"]
    assert [link["href"] for link in links] == ["./catalog.json", "./a-0/collection.json"]
    assert (out / "missing.txt").read_text() == "a-1 is listed, but is not on disk\n"


def test_without_the_extra_only_the_list_of_sequences_can_be_exported(vidi, tmp_path, monkeypatch):
    monkeypatch.setattr("vidi_tools.extras.find_spec", lambda name: None)
    assert "'.[satellite]'" in vidi("export", "stac", tmp_path / "out", code=2).stderr
    assert "2 sequences" in vidi("export", "stac", tmp_path / "out", "--no-media").stdout


def test_the_export_command_does_not_import_pystac():
    program = "import sys, vidi_tools.cli.export; sys.exit('pystac' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)
