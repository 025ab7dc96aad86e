"""Sentinel Hub, on the Copernicus Data Space or commercial, as its own config says."""

import json
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any

import numpy as np
import requests
import sentinelhub as sh
from oauthlib.oauth2 import OAuth2Error
from sentinelhub.exceptions import DownloadFailedException, OutOfRequestsException

from vidi_tools.errors import RateLimitError, UsageError, VidiError
from vidi_tools.media.rasters import Raster
from vidi_tools.records.patches import BANDS, PATCH_PIXELS, Patch
from vidi_tools.satellite.backend import ONE_PASS, Pass

_SCRIPT = f"""//VERSION=3
const bands = {json.dumps(BANDS)};
function setup() {{
  return {{input: [{{bands, units: "DN"}}], output: {{bands: bands.length, sampleType: "UINT16"}}}};
}}
function evaluatePixel(sample) {{
  return bands.map(band => sample[band]);
}}
"""
_CREDENTIALS = "Set SH_CLIENT_ID and SH_CLIENT_SECRET, or run `sentinelhub.config`."


class Hub:
    """One Process request for each patch and pass."""

    def __init__(self) -> None:
        self._config = config = sh.SHConfig()
        if not (config.sh_client_id and config.sh_client_secret):
            raise UsageError(f"Sentinel Hub needs credentials. {_CREDENTIALS}")
        config.max_retries = config.max_retries or 8  # The library would try for ever.
        # The collection's host beats the config's, and is the commercial one until redefined.
        url, usual = config.sh_base_url, sh.DataCollection.SENTINEL2_L2A
        self._collection = (
            usual if url == usual.service_url else usual.define_from(f"vidi {url}", service_url=url)
        )

    @contextmanager
    def session(self) -> Iterator[None]:
        try:
            with warnings.catch_warnings(
                action="ignore", category=sh.exceptions.SHRateLimitWarning
            ):
                yield
        except (
            OAuth2Error,
            DownloadFailedException,
            OutOfRequestsException,
            requests.RequestException,
        ) as error:
            raise _explain(error) from None

    def search(
        self, box: Sequence[float], first: datetime, last: datetime
    ) -> Iterable[dict[str, Any]]:
        catalogue = sh.SentinelHubCatalog(self._config)
        return list(
            catalogue.search(
                self._collection, bbox=sh.BBox(tuple(box), sh.CRS.WGS84), time=(first, last)
            )
        )

    def read(self, one: Pass, patches: Sequence[Patch]) -> Iterator[tuple[Raster, dict[str, Any]]]:
        source = sh.SentinelHubRequest.input_data(
            self._collection,
            time_interval=(one.time - ONE_PASS / 2, one.time + ONE_PASS),
            other_args={"processing": {"harmonizeValues": True, "upsampling": "NEAREST"}},
        )
        answer = [sh.SentinelHubRequest.output_response("default", sh.MimeType.TIFF)]
        for patch in patches:
            box, size = sh.BBox(patch.bounds, sh.CRS(patch.crs)), (PATCH_PIXELS, PATCH_PIXELS)
            request = sh.SentinelHubRequest(
                _SCRIPT, [source], answer, box, size=size, config=self._config
            )
            bands = np.ascontiguousarray(request.get_data()[0].transpose(2, 0, 1), np.uint16)
            yield bands * (bands[-1] > 0), {}


def _explain(error: Exception) -> VidiError:
    """In our own words: the library's quote the request."""
    response = getattr(getattr(error, "request_exception", error), "response", None)
    status, text = (None, "") if response is None else (response.status_code, response.text.lower())
    if status in (402, 403) and any(
        word in text for word in ("insufficient", "quota", "processing unit")
    ):
        return RateLimitError(
            "the Sentinel Hub quota is spent. Progress is saved: go on next month, or with "
            "the default back end."
        )
    if isinstance(error, OutOfRequestsException) or status == 429:
        return RateLimitError("Sentinel Hub is limiting us. Progress is saved: run again later.")
    if isinstance(error, OAuth2Error) or status in (401, 403):
        return UsageError(f"Sentinel Hub refused the credentials. {_CREDENTIALS}")
    return VidiError(
        f"Sentinel Hub failed ({f'HTTP {status}' if status else 'no answer'}). Progress is "
        "saved: run it again."
    )
