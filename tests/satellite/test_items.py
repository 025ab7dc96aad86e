"""A catalogue's items: their overpasses, their offsets, and those that cannot be read."""

import json

from tests.satellite.world import X, Y, expected, fetch, scenes
from tests.standin.sentinel import ASSETS, Tile
from vidi_tools.satellite import cogs
from vidi_tools.satellite.backend import group_by_overpass
from vidi_tools.satellite.boa_offset import offset_from_metadata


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


def small_tile(day, **options):
    return Tile(f"2022-03-0{day}T10:00:00Z", X + 60, Y + 1260, side=1200, **options)


def test_only_recorded_items_with_every_geotiff_can_be_read(shared):
    def readable(name):
        page = json.loads(next(shared.glob(f"satellite/*/{name}.json")).read_bytes())
        return {(item["collection"], cogs.has_every_band(item)) for item in page["features"]}

    assert readable("earthsearch_mixed_page1") == {
        ("sentinel-1-grd", False),
        ("sentinel-2-l1c", False),
        ("sentinel-2-l2a", True),
        ("sentinel-2-c1-l2a", True),
    }
    assert readable("cdse_stac_search") == {("sentinel-2-l2a", False)}


def test_items_that_lack_a_band_are_skipped_and_named_until_they_are_mended(vidi, server, product):
    only_jp2 = small_tile(1, lacks=ASSETS)
    no_red = small_tile(2, lacks=["red"], has_jp2=False)
    newer_version = small_tile(3, lacks=["scl"], baseline="05.00", flag=True)
    server.offer([only_jp2, no_red, newer_version, small_tile(3)])
    message = fetch(vidi, server, product).stderr
    assert "Skipped 3 catalogue items" in message
    assert all(tile.id in message for tile in (only_jp2, no_red, newer_version))
    [(name, bands)] = scenes(vidi).items()
    assert name.endswith("20220303T1000")
    assert (bands[:, 400:500, 10:100] == expected(0)[:, 400:500, 10:100]).all()

    server.offer([small_tile(2), small_tile(3)])
    message = fetch(vidi, server, product).stderr
    assert "Fetched 1 scene." in message and "Skipped" not in message


def test_a_catalogue_with_no_readable_item_is_refused(vidi, server, product):
    server.offer([small_tile(1, lacks=ASSETS)])
    assert "like Earth Search" in fetch(vidi, server, product, code=1).stderr


def test_a_dead_link_costs_only_its_own_scene(vidi, server, product):
    server.offer([small_tile(day) for day in range(1, 6)])
    broken = server.tiles[0]
    del broken.files["red"]
    message = fetch(vidi, server, product, code=1).stderr
    assert broken.id in message and "Scenes left: 1." in message
    assert len(scenes(vidi)) == 4
