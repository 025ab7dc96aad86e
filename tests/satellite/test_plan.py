"""`vidi satellite fetch --dry-run`: labelled patches from a map."""

import json
import shutil

import pytest
import shapely

from tests.satellite.world import DRY_RUN, SIDE, X, geojson
from tests.standin.sentinel import CRS


def test_a_dry_run_labels_only_what_was_mapped_and_writes_nothing(vidi, product):
    before = vidi.texts()
    result = vidi(*DRY_RUN, "--event", product, "--date", "1.3.2022")
    patches = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(p["labels"], p["bounds"][0], p["crs"]) for p in patches] == [
        (labels, X + n * SIDE, CRS) for n, labels in enumerate([["flooded"], ["none"], []])
    ]
    assert patches[0]["flood_fraction"] == pytest.approx(1 / 8, abs=1e-4)
    assert "234 processing units" in result.stderr and vidi.texts() == before
    zipped = shutil.make_archive(product, "zip", product.parent, product.name)
    for event in zipped, next(product.glob("*observed*")):
        assert vidi.json(*DRY_RUN, "--event", event, "--date", "2022-03-01") == patches
    assert (
        vidi.json(*DRY_RUN, "--event", zipped, "--date", "2022-03-01", "--balance") == patches[:2]
    )


def test_plain_geojson_has_negatives_only_where_it_is_said_to_be_mapped(vidi, product, tmp_path):
    options = (
        "--event",
        geojson(tmp_path / "Sel ğ.geojson", (10, 10, 20, 20)),
        "--date",
        "2022-03-01",
    )
    [patch] = vidi.json(*DRY_RUN, *options)
    assert (patch["id"], patch["labels"]) == ("sel-g-120-984", ["flooded"]) and patch[
        "flood_fraction"
    ] > 0
    mapped = vidi.json(*DRY_RUN, *options, "--mapped", next(product.glob("*areaOf*")))
    assert [patch["labels"] for patch in mapped] == [["flooded"], ["none"], []]
    boxed = vidi.json(*DRY_RUN, "--bbox", "-58.4,-34.7,-58.3,-34.6", "--date", "2022-03-01")
    assert {(patch["crs"], *patch["labels"]) for patch in boxed} == {("EPSG:32721",)}


def test_a_mapped_area_with_no_polygon_is_refused(vidi, product, tmp_path):
    point = tmp_path / "point.geojson"
    point.write_text(shapely.to_geojson(shapely.Point(11, 45)))
    result = vidi(*DRY_RUN, "--event", product, "--mapped", point, "--date", "2022-03-01", code=1)
    assert "point.geojson has no polygon" in result.stderr


@pytest.mark.parametrize(
    ("options", "code", "said"),
    [
        ("--event {product}", 2, "--date"),
        ("--event {product} --date 02/03/2022", 2, "either of two days"),
        ("--bbox 11,45,10,46 --date 2022-03-01", 2, "WEST,SOUTH"),
        ("--bbox -100,0,100,50 --date 2022-03-01", 2, "12 degrees"),
        ("--event {product}/../corpus --date 2022-03-01", 1, "no observed-event layer"),
        ("--event {product}/../corpus/.gitignore --date 2022-03-01", 1, "no shapefile or GeoJSON"),
        ("--date 2022-03-01", 2, "--event"),
    ],
)
def test_bad_input_names_its_cause(vidi, product, options, code, said):
    assert said in vidi(*DRY_RUN, *options.format(product=product).split(), code=code).stderr
