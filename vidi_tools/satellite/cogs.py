"""The keyless back end: a STAC catalogue, and windows of its cloud-optimised GeoTIFFs."""

import re
import uuid
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import datetime
from functools import cached_property, partial
from typing import Any

import numpy as np
import rasterio
import shapely
from pyproj import Transformer
from pystac import STACTypeError
from pystac_client import Client
from pystac_client.exceptions import APIError
from pystac_client.stac_api_io import StacApiIO
from pystac_client.warnings import DoesNotConformTo
from urllib3 import Retry

from vidi_tools.errors import RateLimitError, VidiError
from vidi_tools.media.rasters import Raster
from vidi_tools.records.patches import BANDS, PATCH_PIXELS, PIXEL_METRES, Patch
from vidi_tools.satellite.backend import Pass
from vidi_tools.satellite.grid import outline

_ASSETS = "coastal blue green red rededge1 rededge2 rededge3 nir nir08 nir09 swir16 swir22 scl"
_OFFSET = 1000
_GDAL = {
    "GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR",  # or each file costs ten more requests
    # GDAL reads ahead. These keep what it has read until it is used, and make it look there.
    "CPL_VSIL_CURL_CACHE_SIZE": 128 * 2**20,
    "GDAL_HTTP_MULTIRANGE": "SERIAL",
    "GDAL_HTTP_MAX_RETRY": 4,
    "GDAL_HTTP_RETRY_DELAY": 0.5,
    "GDAL_HTTP_CONNECTTIMEOUT": 20,
    "GDAL_HTTP_LOW_SPEED_TIME": 30,
    "GDAL_HTTP_LOW_SPEED_LIMIT": 1,
}
# Patches go row by row, so a block is needed again within one row of blocks or never.
_BLOCK_CACHE = 320 * 2**20


class Cogs:
    """Earth Search, or a catalogue laid out like it."""

    def __init__(self, url: str, collection: str) -> None:
        self._url, self._collection = url, collection

    @contextmanager
    def session(self) -> Iterator[None]:
        try:
            with rasterio.Env(GDAL_CACHEMAX=_BLOCK_CACHE):
                yield
        except (APIError, rasterio.errors.RasterioError) as error:
            said = f"{getattr(error, 'status_code', '')} {error} {error.__cause__}"
            if re.search(r"^429 |code\D{0,3}429|Slow ?Down", said):
                raise RateLimitError(
                    "the service is limiting us. Progress is saved: run again later."
                ) from None
            what = (
                "the catalogue did not answer"
                if isinstance(error, APIError)
                else "a band could not be read"
            )
            status = re.search(r"^[45]\d\d|(?<=code: )[45]\d\d", said)
            raise VidiError(
                f"{what}{f' (HTTP {status[0]})' if status else ''}. Progress is saved: check "
                "the network and run it again."
            ) from None

    def search(
        self, box: Sequence[float], first: datetime, last: datetime
    ) -> Iterable[dict[str, Any]]:
        statuses = 429, 500, 502, 503, 504
        retry = Retry(
            4,
            backoff_factor=0.5,
            status_forcelist=statuses,
            allowed_methods=None,
            raise_on_status=False,
            retry_after_max=15,
        )
        try:
            client = Client.open(self._url, stac_io=StacApiIO(max_retries=retry), timeout=30)
            found = client.search(
                collections=[self._collection], bbox=list(box), datetime=(first, last), limit=100
            )
            return [
                item for item in found.items_as_dicts() if item["collection"] == self._collection
            ]
        except ValueError, KeyError, TypeError, STACTypeError, DoesNotConformTo:
            raise VidiError(
                "--catalogue did not answer as a STAC API does. Check its address."
            ) from None

    def read(self, one: Pass, patches: Sequence[Patch]) -> Iterator[tuple[Raster, dict[str, Any]]]:
        # Of a tile's versions the newest goes first.
        items = sorted(one.items, key=_version, reverse=True)
        with ExitStack() as files, ThreadPoolExecutor(len(BANDS)) as pool:
            tiles = [_Tile(item, pool, files) for item in items]
            for patch in patches:
                bands, used = np.zeros((len(BANDS), PATCH_PIXELS, PATCH_PIXELS), np.uint16), {}
                square, done = outline(patch), set()
                for tile in tiles:
                    if (
                        bands[-1].all()
                        or tile.ground in done
                        or not tile.footprint.intersects(square)
                    ):
                        continue
                    done.add(tile.ground)
                    more = tile.read(patch)
                    if (gaps := (bands[-1] == 0) & (more[-1] > 0)).any():
                        np.copyto(bands, more, where=gaps)
                        used[tile.item["id"]] = tile.offset
                yield bands, {"vidi:offsets_removed": used}


def offset_of(item: dict[str, Any]) -> int | None:
    """What to subtract from an item's pixels; None if only they can tell.

    The offset that items declare is no guide: it stays after the pixels have been corrected.
    """
    facts = item["properties"]
    if (
        facts.get("earthsearch:boa_offset_applied")
        or facts.get("s2:processing_baseline", "9") < "04.00"
    ):
        return 0
    return _OFFSET if item.get("collection") == "sentinel-2-c1-l2a" else None


def _version(item: dict[str, Any]) -> tuple[str, int, str]:
    facts = item["properties"]
    return facts.get("s2:processing_baseline", ""), int(facts.get("s2:sequence", 0)), item["id"]


class _Tile:
    """One item, whose files stay open so that GDAL keeps the blocks that it has read."""

    def __init__(self, item: dict[str, Any], pool: Executor, files: ExitStack) -> None:
        self.item, self._pool, self._files = item, pool, files
        self.footprint = shapely.make_valid(shapely.geometry.shape(item["geometry"]))
        # A tile that a pass covers in two strips has two items, with different footprints.
        self.ground = item["properties"].get("grid:code"), *np.round(self.footprint.bounds, 1)

    @cached_property
    def _bands(self) -> list[Any]:
        links = [self.item["assets"].get(name, {}).get("href", "") for name in _ASSETS.split()]
        if not all(link.startswith(("https://", "http://")) for link in links):
            raise VidiError(
                f"{self.item['id']} lacks a web link to a band. Use a catalogue like Earth Search."
            )
        # GDAL remembers a failure for as long as Python runs, so each try goes by a new name.
        links = [f"/vsicurl/{link}#{uuid.uuid4()}" for link in links]
        opened = list(
            self._pool.map(partial(_with_gdal, partial(rasterio.open, driver="GTiff")), links)
        )
        for file in opened:
            self._files.callback(file.close)
        return opened

    @cached_property
    def offset(self) -> int:
        """Dark ground and water lie well under the offset, unless it is still in the pixels."""
        if (known := offset_of(self.item)) is not None:
            return known
        darkest = (self._bands[BANDS.index(name)] for name in ("B01", "B12"))
        pixels = np.stack(
            [_with_gdal(partial(file.read, out_shape=(256, 256)), 1) for file in darkest]
        )
        dark = np.count_nonzero((pixels > 0) & (pixels < 0.9 * _OFFSET))
        return _OFFSET if dark < 0.001 * np.count_nonzero(pixels) else 0

    def read(self, patch: Patch) -> Raster:
        """The tile's nearest pixel to each of the patch's."""
        steps = (np.arange(PATCH_PIXELS) + 0.5) * PIXEL_METRES
        x, y = (patch.x + steps)[None], (patch.bounds[3] - steps)[:, None]
        if (crs := self._bands[0].crs) != patch.crs:
            mover = Transformer.from_crs(patch.crs, crs, always_xy=True)
            x, y = mover.transform(x.repeat(PATCH_PIXELS, 0), y.repeat(PATCH_PIXELS, 1))
        bands = np.stack(
            list(self._pool.map(partial(_with_gdal, partial(_sample, x, y)), self._bands))
        )
        bands[:-1] -= np.minimum(bands[:-1], self.offset)
        return bands


def _with_gdal(work: Any, argument: Any) -> Any:
    with rasterio.Env(**_GDAL):  # Settings hold for one thread.
        return work(argument)


def _sample(x: Raster, y: Raster, file: Any) -> Raster:
    to = file.transform
    columns, rows = np.floor((x - to.c) / to.a).astype(int), np.floor((y - to.f) / to.e).astype(int)
    top, bottom = max(rows.min(), 0), min(rows.max() + 1, file.height)
    left, right = max(columns.min(), 0), min(columns.max() + 1, file.width)
    if top >= bottom or left >= right:
        return np.zeros((PATCH_PIXELS, PATCH_PIXELS), np.uint16)
    # A rim of zeros stands for all that lies outside the tile.
    window = np.pad(file.read(1, window=((top, bottom), (left, right)), out_dtype=np.uint16), 1)
    return np.asarray(
        window[rows.clip(top - 1, bottom) - top + 1, columns.clip(left - 1, right) - left + 1]
    )
