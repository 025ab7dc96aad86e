"""`vidi satellite`: patches from a map, and the same pixels from both back ends."""

import json
import shutil
from collections import Counter

import cv2
import numpy as np
import pystac
import pytest
import rasterio
import sentinelhub
import shapely

from tests.conftest import new_corpus
from tests.standin.sentinel import CRS, Sentinel, Tile, land
from vidi_tools.bench.features.water import water_index
from vidi_tools.satellite import cogs
from vidi_tools.satellite.backend import group_by_overpass
from vidi_tools.satellite.boa_offset import offset_from_metadata
from vidi_tools.satellite.geometry import reproject

X, Y, SIDE = 120 * 5120, 984 * 5120, 5120  # both are multiples of 60 too
DRY_RUN = ("satellite", "fetch", "--dry-run", "--json")


def geojson(path, *boxes, **properties):
    """Write boxes, given in metres east and north of the first patch's corner, as GeoJSON."""
    shapes = (
        reproject(shapely.box(X + a, Y + b, X + c, Y + d), CRS, "EPSG:4326") for a, b, c, d in boxes
    )
    features = [
        {"type": "Feature", "properties": properties, "geometry": shapely.geometry.mapping(s)}
        for s in shapes
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


@pytest.fixture
def product(tmp_path):
    """Two patches that were mapped, of which the first is flooded, and one that hardly was."""
    (folder := tmp_path / "product").mkdir()
    name = "EMSR001_AOI01_DEL_PRODUCT_{}_v1.json"
    geojson(
        folder / name.format("observedEventA"), (1000, 1000, 2280, 3560), event_type="5 - Flood"
    )
    geojson(folder / name.format("areaOfInterestA"), (10, 10, 2 * SIDE + 500, SIDE - 10))
    return folder


@pytest.fixture
def server():
    with Sentinel() as running:
        yield running


@pytest.fixture
def hub(server, monkeypatch):
    config = sentinelhub.SHConfig(
        use_defaults=True,
        sh_base_url=server.url,
        sh_token_url=f"{server.url}/token",
        sh_client_id="id",
        sh_client_secret="SECRETWORD",
        download_sleep_time=0,
    )
    monkeypatch.setattr(sentinelhub, "SHConfig", lambda: config)
    monkeypatch.setenv("OAUTHLIB_INSECURE_TRANSPORT", "1")
    sentinelhub.SentinelHubDownloadClient.clear_cache()
    return config


def fetch_command(server, product):
    """Return the arguments that fetch a product's patches from the stand-in."""
    options = "--event", product, "--date", "2022-03-01", "--catalogue", server.url
    return "satellite", "fetch", *options


def fetch(vidi, server, product, *options, code=0):
    return vidi(*fetch_command(server, product), "--json", *options, code=code)


def scenes(vidi, patch="*"):
    """Return the bands of each scene on disk, by "PATCH/TIME"."""
    paths = sorted(vidi.root.glob(f"sequences/{patch}/2*.tif"))
    return {f"{path.parent.name}/{path.stem}": rasterio.open(path).read() for path in paths}


def expected(column):
    """Return the bands that the stand-in's world has in the patch `column` places east of X."""
    steps = np.arange(512) * 10 + 5
    x, y = np.meshgrid(X + column * SIDE + steps, Y + SIDE - steps)
    return np.stack([land(band, x, y) for band in range(13)])


def cloudy_in_the_north(band, x, y):
    return np.where(y > Y + 2580, 9 if band == 12 else 8000, land(band, x, y)).astype("u2")


def season():
    """Return tiles with an overlap, a reprocessing, each state of the offset, and one too old."""
    north = Y + 5220
    return [
        Tile("2022-01-14T10:00:00Z", X - 60, north),
        Tile("2022-01-20T10:00:00Z", X - 60, north, side=6000),
        Tile("2022-01-20T10:00:04Z", X + 4980, north),
        Tile("2022-01-20T10:00:00.001Z", X - 60, north, 6000, baseline="05.00", flag=True),
        Tile(
            "2022-03-02T10:00:00Z",
            X - 60,
            north,
            baseline="04.00",
            offset=1000,
            world=cloudy_in_the_north,
        ),
        Tile("2022-03-07T10:00:00Z", X - 60, north, baseline="04.00"),
    ]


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


def test_recorded_items_give_one_overpass_each_and_the_right_offset(shared):
    def items(pattern):
        documents = (json.loads(path.read_bytes()) for path in shared.glob(f"satellite/{pattern}"))
        return [item for each in documents for item in each.get("features", [each])]

    overpasses = group_by_overpass(items("xcube*/earthsearch_search*"))
    assert [len(overpass.items) for overpass in overpasses] == [8, 8]
    offsets = {
        item["id"]: offset_from_metadata(item)
        for item in items("mapchete*/stac_items/*") + items("mapchete*/S2*/*.json")
    }
    assert offsets.pop("S2B_33TWN_20220226_0_L2A") is None and set(offsets.values()) == {0}
    mixed = {
        (i["collection"], offset_from_metadata(i))
        for i in items("stac-utils*/*")
        if i["collection"].endswith("l2a")
    }
    assert {("sentinel-2-c1-l2a", 1000), ("sentinel-2-l2a", 0)} <= mixed


def test_the_water_index_on_the_labelled_chip(shared):
    bands, labels = (
        rasterio.open(next(shared.glob(f"satellite/cloud*/{kind}/*"))).read()
        for kind in ("S2", "Labels")
    )
    water, truth = (
        each[labels[0] >= 0] for each in (water_index(bands[2], bands[11]) > 0, labels[0] == 1)
    )
    assert (water & truth).sum() / (water | truth).sum() == pytest.approx(0.612, abs=0.002)


def test_each_overpass_appears_once_with_the_same_pixels_from_both_back_ends(
    vidi, server, hub, product, tmp_path
):
    server.offer(season())
    patches = [json.loads(line) for line in fetch(vidi, server, product).stdout.splitlines()]
    assert [(p["scenes"], p["days_to_clear"]) for p in patches] == [(3, 6), (3, None), (1, None)]
    got = scenes(vidi)
    for name, column in (
        ("120-984/20220120T1000", 0),
        ("121-984/20220120T1000", 1),
        ("120-984/20220307T1000", 0),
    ):
        assert (got[f"emsr001-{name}"] == expected(column)).all()
    assert (got["emsr001-120-984/20220302T1000"][:, 256:] == expected(0)[:, 256:]).all()
    assert not any("02.09/" in path and f"{X - 60}x" in path for path, _ in server.log)
    other = new_corpus(tmp_path / "other")
    fetch(other, server, product, "--backend", "sentinelhub")
    assert scenes(other).keys() == got.keys() and other.texts() == vidi.texts()
    assert all((pixels == got[name]).all() for name, pixels in scenes(other).items())
    assert not any(b"SECRET" in path.read_bytes() for path in other.root.rglob("*.json"))

    catalogue = pystac.read_file(vidi.root / "sequences/catalog.json")
    assert catalogue.validate_all() == 7
    item = next(catalogue.get_items("emsr001-120-984-20220302T1000", recursive=True))
    assert (item.properties["vidi:cloud"], item.properties["vidi:black"]) == (0.4961, 0)
    assert list(item.properties["vidi:offsets_removed"].values()) == [1000]
    with rasterio.open(item.assets["bands"].get_absolute_href()) as file:
        assert (file.crs, list(file.bounds), file.descriptions[-1]) == (
            CRS,
            patches[0]["bounds"],
            "SCL",
        )
    mask = rasterio.open(vidi.root / "sequences/emsr001-120-984/flood.tif").read()
    assert (mask == 1).mean() == pytest.approx(1 / 8, abs=1e-3)
    picture = cv2.imread(vidi("satellite", "show", "emsr001-120-984").stdout.strip())
    assert picture.shape == (280, 780, 3) and (picture == (200, 40, 255)).all(-1).sum() > 1000
    assert "1 flooded, 1 none, 1 unlabelled; 3 on disk" in vidi("status").stdout

    vidi("split")
    vidi("export", "stac", tmp_path / "out")
    exported = pystac.read_file(tmp_path / "out/catalog.json")
    item = next(exported.get_items(item.id, recursive=True))
    assert exported.validate_all() == 7 and item.properties["vidi:labels"] == ["flooded"]
    assert (
        item.properties["vidi:split"] == "train"
        and rasterio.open(item.assets["bands"].get_absolute_href()).count == 13
    )


def test_a_tile_in_the_next_zone_lands_in_the_right_place(vidi, server, product):
    middle = reproject(shapely.Point(X + 2560, Y + 2560), CRS, "EPSG:32633")
    server.offer(
        [
            Tile(
                "2022-03-02T10:00:00Z",
                int(middle.x) - 3000,
                int(middle.y) + 3000,
                6000,
                crs="EPSG:32633",
            )
        ]
    )
    fetch(vidi, server, product)
    [pixels] = scenes(vidi, "emsr001-120-984").values()
    assert (pixels[1] == expected(0)[1]).mean() > 0.85


def test_no_block_is_downloaded_twice_and_a_rerun_fetches_only_what_is_missing(
    vidi, server, product
):
    noise = np.random.default_rng(0)

    def noisy_land(band, x, y):
        return land(band, x, y) + noise.integers(0, 4000 if band < 12 else 1, x.shape, "u2")

    server.offer(
        [
            Tile(
                f"2022-03-0{day}T10:00:00Z", X - 1200, Y + 6000, 12000, world=noisy_land, block=512
            )
            for day in (2, 7)
        ]
    )
    fetch(vidi, server, product)
    # GDAL rounds a range out to whole chunks of 16 KiB.
    sent = Counter(
        (path, chunk) for path, span in server.log for chunk in span[2**14 : -(2**14) : 2**14]
    )
    assert sent and max(sent.values()) == 1
    whole = scenes(vidi)
    damaged = vidi.root / "sequences/emsr001-121-984/20220307T1000.tif"
    damaged.write_bytes(damaged.read_bytes()[:1000])
    assert "Fetched 1 scene." in fetch(vidi, server, product).stderr
    assert all((pixels == whole[name]).all() for name, pixels in scenes(vidi).items())
    server.log.clear()
    assert "Fetched 0 scenes" in fetch(vidi, server, product).stderr
    assert not any("cogs" in path for path, _ in server.log)


@pytest.mark.parametrize(
    ("backend", "where", "answer", "code", "said"),
    [
        ("stac", "/search", 429, 75, "limiting us"),
        ("stac", "/search", (200, b"<html>"), 1, "STAC API"),
        ("stac", "03-07_04.00/red", 404, 1, "a band could not be read"),
        ("stac", "03-07_04.00/red", 429, 75, "limiting us"),
        ("sentinelhub", "/token", (401, {"error": "invalid_client"}), 2, "refused the credentials"),
        ("sentinelhub", "/process", 429, 75, "limiting us"),
        (
            "sentinelhub",
            "/process",
            (403, {"error": {"code": "ACCESS_INSUFFICIENT_PROCESSING_UNITS"}}),
            75,
            "quota is spent",
        ),
    ],
)
def test_each_failure_has_its_message_and_the_next_run_finishes(
    vidi, server, hub, product, monkeypatch, backend, where, answer, code, said
):
    monkeypatch.setattr("urllib3.Retry.sleep", lambda *_: None)
    monkeypatch.setattr(
        "vidi_tools.satellite.cogs._GDAL_OPTIONS", cogs._GDAL_OPTIONS | {"GDAL_HTTP_MAX_RETRY": 0}
    )
    server.offer(season()[4:])
    server.interfere = lambda path: answer if where in path else None
    message = fetch(vidi, server, product, "--backend", backend, code=code).stderr
    assert said in message and "SECRETWORD" not in message and len(message.splitlines()) == 1
    server.interfere = lambda path: None
    fetch(vidi, server, product, "--backend", backend)
    assert len(scenes(vidi)) == 4


def test_a_place_with_no_scenes_and_missing_credentials_are_each_explained(
    vidi, server, hub, product
):
    assert "no Sentinel-2 L2A scene" in fetch(vidi, server, product, code=1).stderr
    hub.sh_client_id = ""
    assert "SH_CLIENT_ID" in fetch(vidi, server, product, "--backend", "sentinelhub", code=2).stderr
