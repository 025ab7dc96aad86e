"""The layers of Copernicus EMS products, and their versions."""

import shutil

import pytest

from tests.satellite.world import DRY_RUN, SIDE, X, Y, fetch, geojson
from tests.standin.sentinel import CRS, Tile
from vidi_tools.media.rasters import read_bands


def test_real_ems_products_of_both_generations_are_read(vidi, shared):
    folder = shared / "satellite"
    verona = vidi.json(*DRY_RUN, "--event", next(folder.glob("ales*/*VERONA*observed*.shp")))
    assert {(p["date"], p["crs"], p["event"]) for p in verona} == {("2018-11-02", CRS, "emsr332")}
    assert all(p["mapped_fraction"] >= 0.95 for p in verona if p["labels"] == ["none"])
    whole = vidi.json(*DRY_RUN, "--event", next(folder.glob("ales*")))
    assert len({patch["crs"] for patch in whole}) == 1 and len(whole) > len(verona)
    twins = [
        vidi.json(*DRY_RUN, "--event", next(folder.glob(f"claud*/*observed*.{end}")))
        for end in ("shp", "json")
    ]
    assert [p["labels"] for p in twins[0]] == [p["labels"] for p in twins[1]]
    assert twins[0][0]["date"] == "2023-10-29" and any(p["flood_fraction"] for p in twins[0])
    assert "Volcanic" in vidi(*DRY_RUN, "--event", next(folder.glob("steve*")), code=1).stderr


WHOLE = (10, 10, 3 * SIDE - 10, SIDE - 10)
FIRST, SECOND, THIRD = ((n * SIDE + 1000, 1000, n * SIDE + 3000, 3000) for n in range(3))


def write_layers(folder, product="EMSR001_AOI01_DEL_PRODUCT", **layers):
    folder.mkdir(parents=True, exist_ok=True)
    for layer, box in layers.items():
        geojson(folder / f"{product}_{layer}.json", box)
    return folder


def labels(vidi, event):
    patches = vidi.json(*DRY_RUN, "--event", event, "--date", "2022-03-01")
    return ["".join(patch["labels"]) for patch in patches]


@pytest.mark.parametrize(
    "versions",
    [("v1", "v1", "v1"), ("v2", "v1", "v1"), ("v1", "v2", "v3"), ("r1_v3", "r1_v2", "v1")],
)
def test_ground_that_was_not_analysed_is_no_negative_in_any_mix_of_versions(
    vidi, tmp_path, versions
):
    flood, area, cloud = versions
    layers = {
        f"observedEventA_{flood}": FIRST,
        f"areaOfInterestA_{area}": WHOLE,
        f"notAnalysedA_{cloud}": THIRD,
    }
    folder = write_layers(tmp_path / "product", **layers)
    write_layers(folder, "EMSR001_AOI01_DEL_MONIT01", notAnalysedA_v9=SECOND)
    zipped = shutil.make_archive(folder, "zip", folder)
    for event in folder, zipped, next(folder.glob("*observed*")):
        assert labels(vidi, event) == ["flooded", "none", ""]


def test_the_2018_names_may_differ_in_version_too(vidi, tmp_path):
    layers = {"v2_observed_event_a": FIRST, "v1_area_of_interest_a": WHOLE}
    folder = write_layers(tmp_path / "product", "EMSR001_01TOWN_DEL", **layers)
    assert labels(vidi, folder) == ["flooded", "none", "none"]


@pytest.mark.parametrize("subfolder", ["", "newer"])
def test_a_newer_version_replaces_an_older_one(vidi, tmp_path, subfolder):
    folder = tmp_path / "product"
    write_layers(folder, observedEventA_v9=FIRST, areaOfInterestA_v9=WHOLE, notAnalysedA_v9=SECOND)
    newer = {"observedEventA_v10": SECOND, "areaOfInterestA_v9": WHOLE, "notAnalysedA_v10": THIRD}
    write_layers(folder / subfolder, **newer)
    assert labels(vidi, folder) == ["none", "flooded", ""]
    assert labels(vidi, next(folder.glob("*observedEventA_v9*"))) == ["flooded", "", "none"]


def test_a_layer_without_its_shapes_is_refused(vidi, product):
    (product / "EMSR001_AOI01_DEL_PRODUCT_notAnalysedA_v1.dbf").touch()
    assert "lacks its .shp" in vidi(*DRY_RUN, "--event", product, code=1).stderr


def test_relabel_corrects_a_stored_negative_and_its_mask(vidi, server, product):
    server.offer([Tile("2022-03-02T10:00:00Z", X + 60, Y + 600, side=480)])
    assert "Leave out --relabel" in fetch(vidi, server, product, "--relabel", code=2).stderr
    fetch(vidi, server, product, "--balance")
    write_layers(product, notAnalysedA_v2=SECOND)
    # Another product may have mapped that ground, so by default the negative stays.
    assert labels(vidi, product) == ["flooded", "none", ""]

    assert "Relabelled 1 stored patch." in fetch(vidi, server, product, "--relabel").stderr
    flooded, clouded = vidi.json("satellite", "list", "--json")
    assert (flooded["labels"], flooded["scenes"], clouded["labels"]) == (["flooded"], 1, [])
    assert clouded["mapped_fraction"] == pytest.approx(0.84, abs=0.01)
    [mask] = read_bands(vidi.root / "sequences/emsr001-121-984/flood.tif")
    assert (mask[220:400, 110:290] == 255).all() and (mask[10:200, 10:500] == 0).all()
