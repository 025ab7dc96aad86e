"""The maps, tiles and commands that the satellite tests share."""

import json

import numpy as np
import rasterio
import shapely

from tests.standin.sentinel import CRS, Tile, land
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
