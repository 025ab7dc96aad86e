"""The scenes that a fetch stores: the same pixels from both back ends, each read once."""

import json
from collections import Counter

import cv2
import numpy as np
import pystac
import pytest
import rasterio
import shapely

from tests.conftest import new_corpus
from tests.satellite.world import X, Y, expected, fetch, scenes, season
from tests.standin.sentinel import CRS, Tile, land
from vidi_tools.satellite.geometry import reproject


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
