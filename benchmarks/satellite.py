"""Time `vidi satellite fetch` beside a plain loop and odc-stac: python -m benchmarks.satellite

The stand-in server adds 50 ms to each request. Its tiles have Earth Search's block sizes, and noise
that compresses about as land does. All three methods write the same GeoTIFFs, each in a process of
its own. An event here is a square of patches, and `side` is the number along one edge.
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

from benchmarks.common import VIDI, compile_source, measure_vidi, print_row, run
from tests.standin.sentinel import ASSETS, CRS, Sentinel, Tile, land
from vidi_tools.media.rasters import write_raster
from vidi_tools.records.patches import BANDS, PATCH_METRES, PATCH_PIXELS, PIXEL_METRES, Patch
from vidi_tools.satellite.backend import SCL_BAND
from vidi_tools.satellite.geometry import WGS84, reproject

# The south-west corner of every event, in metres.
WEST = 120 * PATCH_METRES
SOUTH = 984 * PATCH_METRES
DAYS_IN_MARCH = (2, 7, 12)
LATENCY_SECONDS = 0.05
MARGIN_METRES = 400  # keeps an event's outline out of the patches around it
CHUNK_BYTES = 2**14  # GDAL rounds a range out to whole chunks.
PEER_GDAL_OPTIONS = {
    "GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR",
    "CPL_VSIL_CURL_CACHE_SIZE": "200000000",
}


def noisy_land(band, x, y):
    """Return the stand-in's ground, with noise in every band but the scene classification."""
    if band == SCL_BAND:
        return land(band, x, y)
    noise = np.random.default_rng(band).integers(0, 300, x.shape, "u2")
    return land(band, x, y) + noise


def tile_of_day(day):
    """Return a tile that covers the largest event."""
    return Tile(
        f"2022-03-{day:02}T10:00:00Z",
        west=WEST - 3000,
        north=SOUTH + 69000,
        side=72000,
        world=noisy_land,
        block=1024,
    )


def event_outline(side):
    """Return the flood of an event as a polygon in degrees."""
    far_edge = side * PATCH_METRES - MARGIN_METRES
    square = shapely.box(
        WEST + MARGIN_METRES, SOUTH + MARGIN_METRES, WEST + far_edge, SOUTH + far_edge
    )
    return reproject(square, CRS, WGS84)


def event_patches(side):
    patches = []
    for east, north in product(range(side), repeat=2):
        x = WEST + east * PATCH_METRES
        y = SOUTH + north * PATCH_METRES
        patches.append(Patch(id="p", event="e", date="", crs=CRS, x=x, y=y))
    return patches


def read_with_plain_loop(item, side):
    """Yield each patch with its bands, opening every band's file anew for each patch."""
    for patch in event_patches(side):
        bands = []
        for asset in ASSETS:
            with rasterio.open(item.assets[asset].href) as file:
                window = file.window(*patch.bounds)
                bands.append(file.read(1, window=window, out_shape=(PATCH_PIXELS, PATCH_PIXELS)))
        yield patch, np.stack(bands)


def read_with_odc_stac(item, side):
    """Yield each patch with its bands, cut from one load of the whole event."""
    import odc.stac

    east = WEST + side * PATCH_METRES
    north = SOUTH + side * PATCH_METRES
    loaded = odc.stac.load(
        [item],
        ASSETS,
        crs=CRS,
        resolution=PIXEL_METRES,
        pool=len(BANDS),
        x=(WEST, east),
        y=(SOUTH, north),
    )
    whole = loaded.to_array().values[:, 0]  # (bands, rows, columns) of its one time
    for patch in event_patches(side):
        top = int(north - patch.y - PATCH_METRES) // PIXEL_METRES
        left = int(patch.x - WEST) // PIXEL_METRES
        yield patch, whole[:, top : top + PATCH_PIXELS, left : left + PATCH_PIXELS]


PEERS = {"plain loop": read_with_plain_loop, "odc-stac": read_with_odc_stac}


def fetch_with_peer(method, url, folder, side):
    """Write each scene of an event to `folder`, read by one of `PEERS`."""
    client = pystac_client.Client.open(url)
    results = client.search(bbox=event_outline(side).bounds, datetime="2022-01/2022-04")
    for item in results.items():
        for patch, bands in PEERS[method](item, side):
            path = Path(folder, f"{item.id}-{patch.x:.0f}-{patch.y:.0f}.tif")
            write_raster(path, patch, bands, BANDS, nodata=0)


def measure(method, url, side):
    """Fetch an event in a new process, and return what that cost."""
    with tempfile.TemporaryDirectory() as folder:
        if method in PEERS:
            command = [sys.executable, "-m", "benchmarks.satellite", method, url, folder, side]
            cost = run(*command, env=PEER_GDAL_OPTIONS)
        else:
            run(*VIDI, "init", folder)
            event = Path(folder, "e.json")
            event.write_text(shapely.to_geojson(event_outline(side)))
            options = ["--event", event, "--date", "2022-03-01", "--catalogue", url]
            cost = measure_vidi(folder, "satellite", "fetch", *options)
        scenes = list(Path(folder).rglob("*2022*.tif"))
        assert len(scenes) == len(DAYS_IN_MARCH) * side**2
    return cost


def count_resent_chunks(log):
    """Return how many chunks the server sent again, apart from those at the ends of a range."""
    sent = Counter()
    for path, byte_range in log:
        inner_chunks = byte_range[CHUNK_BYTES:-CHUNK_BYTES:CHUNK_BYTES]
        sent.update((path, offset) for offset in inner_chunks)
    return sent.total() - len(sent)


def main():
    compile_source()
    # The larger events show where vidi's memory stops growing.
    cases = [*product((2, 6), ("vidi", *PEERS)), (9, "vidi"), (13, "vidi")]
    with Sentinel() as server:
        server.offer([tile_of_day(day) for day in DAYS_IN_MARCH])
        server.latency = LATENCY_SECONDS
        print_row("patches", "method", "seconds", "MB of memory", "MB sent", "chunks sent twice")
        for side, method in cases:
            server.log.clear()
            cost = measure(method, server.url, side)
            sent_bytes = sum(len(byte_range) for _, byte_range in server.log)
            print_row(
                side**2,
                method,
                f"{cost.wall:.1f}",
                f"{cost.megabytes:.0f}",
                f"{sent_bytes / 1e6:.0f}",
                count_resent_chunks(server.log),
            )


if __name__ == "__main__":
    if len(sys.argv) > 1:  # `measure` started this process for a peer.
        method, url, folder, side = sys.argv[1:]
        fetch_with_peer(method, url, folder, int(side))
    else:
        main()
