"""The Sentinel Hub back end, which needs credentials and cuts out each scene on the server.

`hub_config` chooses between the Copernicus Data Space and the commercial service.
"""

import json
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from http import HTTPStatus

import numpy as np
import requests
import sentinelhub as sh
from oauthlib.oauth2 import OAuth2Error
from sentinelhub.exceptions import (
    DownloadFailedException,
    OutOfRequestsException,
    SHRateLimitWarning,
)

from vidi_tools.errors import RateLimitError, UsageError, VidiError
from vidi_tools.media.rasters import Raster
from vidi_tools.records.patches import BANDS, PATCH_PIXELS, Patch
from vidi_tools.satellite.backend import OVERPASS_DURATION, SCL_BAND, Overpass, SceneData, StacItem
from vidi_tools.satellite.hub_config import CREDENTIALS_HINT, load_hub_config

# The server runs this on each pixel. It returns every band as stored, in digital numbers (DN).
_EVALSCRIPT = f"""//VERSION=3
const bands = {json.dumps(BANDS)};
function setup() {{
  return {{input: [{{bands, units: "DN"}}], output: {{bands: bands.length, sampleType: "UINT16"}}}};
}}
function evaluatePixel(sample) {{
  return bands.map(band => sample[band]);
}}
"""
_QUOTA_STATUSES = (HTTPStatus.PAYMENT_REQUIRED, HTTPStatus.FORBIDDEN)
_QUOTA_WORDS = ("insufficient", "quota", "processing unit")
_LIBRARY_ERRORS = (
    OAuth2Error,
    DownloadFailedException,
    OutOfRequestsException,
    requests.RequestException,
)


class SentinelHubBackend:
    """A `Backend` that sends one Process API request for each patch and overpass."""

    def __init__(self) -> None:
        self._config = load_hub_config()
        self._collection = _l2a_collection(self._config.sh_base_url)

    @contextmanager
    def session(self) -> Iterator[None]:
        """Silence the library's rate-limit warnings, and raise its errors as `VidiError`s."""
        try:
            with warnings.catch_warnings(action="ignore", category=SHRateLimitWarning):
                yield
        except _LIBRARY_ERRORS as error:
            raise _to_vidi_error(error) from None

    def search(self, bbox: Sequence[float], start: datetime, end: datetime) -> list[StacItem]:
        """Return the L2A items that intersect `bbox` between `start` and `end`."""
        catalogue = sh.SentinelHubCatalog(self._config)
        area = sh.BBox(tuple(bbox), sh.CRS.WGS84)
        return list(catalogue.search(self._collection, bbox=area, time=(start, end)))

    def can_read(self, item: StacItem) -> bool:
        """Return True: the server reads the tiles itself, and uses no item's links."""
        return True

    def read(self, overpass: Overpass, patches: Sequence[Patch]) -> Iterator[SceneData]:
        """Yield each patch's scene, which the server joins from the overpass's tiles."""
        start = overpass.time - OVERPASS_DURATION / 2
        end = overpass.time + OVERPASS_DURATION
        input_data = sh.SentinelHubRequest.input_data(
            self._collection,
            time_interval=(start, end),
            # `harmonizeValues` has the server remove the BOA offset.
            other_args={"processing": {"harmonizeValues": True, "upsampling": "NEAREST"}},
        )
        response = sh.SentinelHubRequest.output_response("default", sh.MimeType.TIFF)
        for patch in patches:
            request = sh.SentinelHubRequest(
                evalscript=_EVALSCRIPT,
                input_data=[input_data],
                responses=[response],
                bbox=sh.BBox(patch.bounds, sh.CRS(patch.crs)),
                size=(PATCH_PIXELS, PATCH_PIXELS),
                config=self._config,
            )
            image = request.get_data()[0]
            yield SceneData(_to_bands(image))


def _l2a_collection(base_url: str) -> sh.DataCollection:
    """Return the Sentinel-2 L2A collection of the service at `base_url`."""
    # A collection's host overrides the configuration's, and is the commercial one until redefined.
    commercial = sh.DataCollection.SENTINEL2_L2A
    if base_url == commercial.service_url:
        return commercial
    return commercial.define_from(f"vidi {base_url}", service_url=base_url)


def _to_bands(image: Raster) -> Raster:
    """Return a (512, 512, 13) image as (13, 512, 512) uint16, with 0 where there is no data."""
    bands: Raster = np.ascontiguousarray(image.transpose(2, 0, 1), np.uint16)
    has_no_data: Raster = bands[SCL_BAND] == 0
    np.copyto(bands, 0, where=has_no_data)
    return bands


def _to_vidi_error(error: Exception) -> VidiError:
    """Return the error to show for the library's one, whose own message quotes the request."""
    request_error = getattr(error, "request_exception", error)
    response = getattr(request_error, "response", None)
    status = None if response is None else response.status_code
    body = "" if response is None else response.text.lower()

    if status in _QUOTA_STATUSES and any(word in body for word in _QUOTA_WORDS):
        return RateLimitError(
            "the Sentinel Hub quota is spent. Progress is saved: go on next month, or with "
            "the default back end."
        )
    if isinstance(error, OutOfRequestsException) or status == HTTPStatus.TOO_MANY_REQUESTS:
        return RateLimitError("Sentinel Hub is limiting us. Progress is saved: run again later.")
    if isinstance(error, OAuth2Error) or status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        return UsageError(f"Sentinel Hub refused the credentials. {CREDENTIALS_HINT}")
    cause = f"HTTP {status}" if status else "no answer"
    return VidiError(f"Sentinel Hub failed ({cause}). Progress is saved: run it again.")
