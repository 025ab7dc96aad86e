"""`satellite fetch` beside a plain loop and odc-stac: python -m benchmarks.satellite

The stand-in adds 50 ms to each request. Its tiles have Earth Search's blocks, and noise that
compresses about as land does. All three write the same GeoTIFFs, in a process of their own.
"""

import sys
import tempfile
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np
import pystac_client
import rasterio
import shapely

from benchmarks.common import VIDI, compile_source, row, run, vidi
from tests.standin.sentinel import ASSETS, CRS, Sentinel, Tile, land
from vidi_tools.media.rasters import write_raster
from vidi_tools.records.patches import BANDS, PATCH_METRES, Patch
from vidi_tools.satellite.maps import reproject

X, Y, DAYS = 120 * PATCH_METRES, 984 * PATCH_METRES, (2, 7, 12)


def rough(band, x, y):
    return land(band, x, y) + np.random.default_rng(band).integers(
        0, 300 if band < 12 else 1, x.shape, "u2"
    )


def degrees(side):
    square = shapely.box(
        X + 400, Y + 400, X + side * PATCH_METRES - 400, Y + side * PATCH_METRES - 400
    )
    return reproject(square, CRS, "EPSG:4326")


def peer(name, url, folder, side):
    found = pystac_client.Client.open(url).search(
        bbox=degrees(side).bounds, datetime="2022-01/2022-04"
    )
    corners = list(
        product(
            range(X, X + side * PATCH_METRES, PATCH_METRES),
            range(Y, Y + side * PATCH_METRES, PATCH_METRES),
        )
    )
    for item in found.items():
        if name == "odc-stac":
            import odc.stac

            bounds = {"x": (X, X + side * PATCH_METRES), "y": (Y, Y + side * PATCH_METRES)}
            loaded = odc.stac.load([item], ASSETS, crs=CRS, resolution=10, pool=13, **bounds)
            whole = loaded.to_array().values[:, 0]
        for x, y in corners:
            patch = Patch(id="p", event="e", date="", crs=CRS, x=x, y=y)
            if name == "odc-stac":
                bands = whole[:, (side - 1) * 512 - (y - Y) // 10 :, (x - X) // 10 :][:, :512, :512]
            else:
                bands = np.stack([read(item.assets[asset].href, patch) for asset in ASSETS])
            write_raster(Path(folder, f"{item.id}-{x}-{y}.tif"), patch, bands, BANDS, 0)


def read(link, patch):
    with rasterio.open(link) as file:
        return file.read(1, window=file.window(*patch.bounds), out_shape=(512, 512))


def main():
    compile_source()
    gdal = {"GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR", "CPL_VSIL_CURL_CACHE_SIZE": "200000000"}
    with Sentinel() as server:
        server.offer(
            [
                Tile(
                    f"2022-03-{day:02}T10:00:00Z",
                    X - 3000,
                    Y + 69000,
                    72000,
                    world=rough,
                    block=1024,
                )
                for day in DAYS
            ]
        )
        server.latency = 0.05
        row("patches", "method", "seconds", "MB of memory", "MB sent", "chunks sent twice")
        # The larger events show where vidi's memory stops growing.
        runs = *product((2, 6), ("vidi", "plain loop", "odc-stac")), (9, "vidi"), (13, "vidi")
        for side, name in runs:
            server.log.clear()
            with tempfile.TemporaryDirectory() as folder:
                if name == "vidi":
                    run(*VIDI, "init", folder)
                    (event := Path(folder, "e.json")).write_text(shapely.to_geojson(degrees(side)))
                    options = "--date", "2022-03-01", "--catalogue", server.url
                    cost = vidi(folder, "satellite", "fetch", "--event", event, *options)
                else:
                    cost = run(
                        sys.executable,
                        "-m",
                        "benchmarks.satellite",
                        name,
                        server.url,
                        folder,
                        side,
                        env=gdal,
                    )
                assert len(list(Path(folder).rglob("*2022*.tif"))) == len(DAYS) * side**2
            chunks = Counter(
                (path, at) for path, span in server.log for at in span[2**14 : -(2**14) : 2**14]
            )
            sent = sum(len(span) for _, span in server.log) / 1e6
            row(
                side**2,
                name,
                f"{cost.wall:.1f}",
                f"{cost.megabytes:.0f}",
                f"{sent:.0f}",
                chunks.total() - len(chunks),
            )


if __name__ == "__main__":
    peer(*sys.argv[1:4], int(sys.argv[4])) if sys.argv[1:] else main()
