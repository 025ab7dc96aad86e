"""A flood map, and stand-ins for both back ends."""

import pytest
import sentinelhub

from tests.satellite.world import SIDE, geojson
from tests.standin.sentinel import Sentinel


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
