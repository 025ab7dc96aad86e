"""A loopback stand-in for Earth Search, its COGs and Sentinel Hub, over one made-up world."""

import contextlib
import io
import json
import re
import threading
import time
from dataclasses import dataclass, field
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import rasterio
import shapely
import tifffile
from pyproj import Transformer
from rasterio.transform import from_origin

from tests.standin import faults

ASSETS = ["coastal", "blue", "green", "red", "rededge1", "rededge2", "rededge3", "nir", "nir08"]
ASSETS += ["nir09", "swir16", "swir22", "scl"]
METRES = [60, 10, 10, 10, 20, 20, 20, 10, 20, 60, 20, 20, 20]
CRS = "EPSG:32632"
PAGE = 3
TOKEN_PATH = "/auth/realms/main/protocol/openid-connect/token"


def land(band, x, y):
    """Values that change only every 60 m, so that every resolution of a band agrees."""
    if band == 12:
        return np.full(np.broadcast(x, y).shape, 4, "u2")
    return (300 + 100 * band + (x // 60 * 7 + y // 60 * 13) % 400).astype("u2")


@dataclass
class Tile:
    when: str
    west: int
    north: int
    side: int = 5400
    baseline: str = "02.09"
    offset: int = 0  # that is still in its pixels
    flag: bool = False
    crs: str = CRS
    world: object = land
    block: int = 256
    lacks: tuple = ()  # the bands that its item has no GeoTIFF of
    has_jp2: bool = True
    files: dict = field(default_factory=dict)

    @property
    def id(self):
        return f"S2A_{self.west}x{self.north}_{self.when[:10]}_{self.baseline}"

    def item(self, url):
        square = shapely.box(self.west, self.north - self.side, self.west + self.side, self.north)
        to_degrees = Transformer.from_crs(self.crs, 4326, always_xy=True).transform
        outline = shapely.transform(square, to_degrees, interleaved=False)
        return {
            "type": "Feature",
            "stac_version": "1.0.0",
            "stac_extensions": ["https://stac-extensions.github.io/projection/v1.1.0/schema.json"],
            "id": self.id,
            "collection": "sentinel-2-l2a",
            "geometry": shapely.geometry.mapping(outline),
            "bbox": outline.bounds,
            "links": [],
            "properties": {
                "datetime": self.when,
                "grid:code": f"{self.west}x{self.north}",
                "proj:epsg": int(self.crs[5:]),
                "s2:processing_baseline": self.baseline,
                "earthsearch:boa_offset_applied": self.flag,
            },
            "assets": {
                name: {
                    "href": f"{url}/cogs/{self.id}/{name}.tif",
                    "type": "image/tiff; application=geotiff",
                    "roles": ["data"],
                    "proj:shape": [self.side // step] * 2,
                    "proj:transform": [step, 0, self.west, 0, -step, self.north],
                    "raster:bands": [{"nodata": 0, "data_type": "uint16", "offset": -0.1}],
                }
                for name, step in zip(ASSETS, METRES, strict=True)
                if name not in self.lacks
            }
            | {
                f"{name}-jp2": {"href": f"s3://stand-in/{self.id}/{name}.jp2", "type": "image/jp2"}
                for name in ASSETS
                if self.has_jp2
            },
        }

    def file(self, name):
        if name not in self.files:
            band = ASSETS.index(name)
            steps = (np.arange(self.side // METRES[band]) + 0.5) * METRES[band]
            x, y = np.meshgrid(self.west + steps, self.north - steps)
            if self.crs != CRS:
                x, y = Transformer.from_crs(self.crs, CRS, always_xy=True).transform(x, y)
            pixels = self.world(band, x, y) + np.uint16(self.offset * (band < 12))
            place = {
                "crs": self.crs,
                "transform": from_origin(self.west, self.north, *[METRES[band]] * 2),
            }
            block = self.block if METRES[band] == 10 else self.block // 2
            layout = {
                "compress": "deflate",
                "predictor": 2,
                "level": 1,
                "blocksize": block,
                "overviews": "none",
            }
            with rasterio.MemoryFile() as memory:
                with memory.open(
                    "COG", *pixels.shape, 1, dtype="uint16", nodata=0, **place, **layout
                ) as file:
                    file.write(pixels, 1)
                self.files[name] = memory.read()
        return self.files[name]


class Sentinel(ThreadingHTTPServer):
    daemon_threads, request_queue_size = True, 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.tiles, self.log, self.latency = [], [], 0
        self.interfere = lambda path: None  # a status, one with a JSON body, or one of `FAULTS`

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def offer(self, tiles):
        self.tiles = tiles
        for tile in tiles:
            for name in set(ASSETS) - set(tile.lacks):
                tile.file(name)

    def answer(self, path, body):
        if path.startswith("/cogs/"):
            _, _, tile_id, name = path.removesuffix(".tif").split("/")
            return next(tile for tile in self.tiles if tile.id == tile_id).files.get(name)
        if path == "/":
            spec = "https://api.stacspec.org/v1.0.0"
            search = {
                "rel": "search",
                "method": "POST",
                "href": f"{self.url}/search",
                "type": "application/geo+json",
            }
            about = {"id": "stand-in", "description": "A stand-in", "stac_version": "1.0.0"}
            return about | {
                "type": "Catalog",
                "conformsTo": [f"{spec}/core", f"{spec}/item-search"],
                "links": [search],
            }
        if path in ("/token", TOKEN_PATH):
            return {"access_token": "SECRETTOKEN", "token_type": "Bearer", "expires_in": 3600}
        return (
            self._process(json.loads(body))
            if path.endswith("/process")
            else self._search(json.loads(body))
        )

    def _between(self, first, last):
        first, last = datetime.fromisoformat(first), datetime.fromisoformat(last)
        return [tile for tile in self.tiles if first <= datetime.fromisoformat(tile.when) <= last]

    def _search(self, query):
        items = [tile.item(self.url) for tile in self._between(*query["datetime"].split("/"))]
        box, first = shapely.box(*query["bbox"]), query.get("next") or 0
        page = [item for item in items if box.intersects(shapely.box(*item["bbox"]))][
            first : first + PAGE
        ]
        # As Earth Search does, only an empty page has no next one.
        following = {"next": first + PAGE} if page else {}
        link = {
            "rel": "next",
            "method": "POST",
            "href": f"{self.url}/search",
            "body": query | following,
        }
        return {
            "type": "FeatureCollection",
            "features": page,
            "context": following,
            "links": [link] * bool(page),
        }

    def _process(self, request):
        assert '"DN"' in request["evalscript"] and request["output"]["width"] == 512
        west, _, _, north = request["input"]["bounds"]["bbox"]
        steps = np.arange(512) * 10 + 5
        x, y = np.meshgrid(west + steps, north - steps)
        bands = np.zeros((512, 512, 13), "u2")
        for tile in self._between(*request["input"]["data"][0]["dataFilter"]["timeRange"].values()):
            inside = (abs(x - tile.west - tile.side / 2) < tile.side / 2) & (
                abs(tile.north - tile.side / 2 - y) < tile.side / 2
            )
            bands[inside] = np.stack([tile.world(band, x, y) for band in range(13)], -1)[inside]
        tifffile.imwrite(
            file := io.BytesIO(), bands, planarconfig="contig", photometric="minisblack"
        )
        return file.getvalue()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        time.sleep(self.server.latency)
        fault, headers = self.server.interfere(self.path), {"Retry-After": "0"}
        status, answer = (
            (fault, {})
            if isinstance(fault, int)
            else fault
            if isinstance(fault, tuple)
            else (200, self.server.answer(self.path, body))
        )
        status, answer = (404, b"") if answer is None else (status, answer)
        data = json.dumps(answer).encode() if isinstance(answer, dict) else answer
        span, data = range(0), faults.PAGE if fault == "html" else data
        if (
            status == 200
            and fault not in ("ignore range", "html")
            and (asked := re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", "")))
        ):
            status, span = 206, range(len(data))[int(asked[1]) : int(asked[2]) + 1]
            headers["Content-Range"] = f"bytes {span.start}-{span.stop - 1}/{len(data)}"
            data = data[span.start : span.stop]
        self.server.log.append((self.path, span))
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            for name, value in (
                headers | {"Content-Length": len(data), "Accept-Ranges": "bytes"}
            ).items():
                self.send_header(name, value)
            self.end_headers()
            if not faults.break_off(self, fault) and self.command != "HEAD":
                data = faults.as_page(len(data)) if fault == "html for the range" else data
                self.wfile.write(data[: len(data) // 2] if fault == "drop" else data)

    do_POST = do_HEAD = do_GET

    def log_message(self, *arguments):
        pass
