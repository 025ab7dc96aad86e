"""Sentinel Hub's credentials go only to the service that the user chose.

The tests that name a real host only read the configuration, and send nothing.
"""

import pytest
import sentinelhub

from tests.satellite.world import X, Y, fetch, scenes
from tests.standin.sentinel import TOKEN_PATH, Tile
from vidi_tools.errors import UsageError
from vidi_tools.satellite.hub_config import load_hub_config

COMMERCIAL = "https://services.sentinel-hub.com"
US_WEST = "https://services-uswest2.sentinel-hub.com"
COMMERCIAL_LOGIN = COMMERCIAL + TOKEN_PATH
DATA_SPACE = "https://sh.dataspace.copernicus.eu"
DATA_SPACE_LOGIN = (
    "https://identity.dataspace.copernicus.eu/auth/realms/CDSE/protocol/openid-connect/token"
)
OWN = "http://127.0.0.1:1"


@pytest.fixture
def configure(tmp_path, monkeypatch):
    """Return a function that writes the library's own configuration file."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setenv("SH_CLIENT_ID", "id")
    monkeypatch.setenv("SH_CLIENT_SECRET", "SECRETWORD")
    monkeypatch.delenv("SH_PROFILE", raising=False)
    (tmp_path / "sentinelhub").mkdir()

    def write(**settings):
        lines = [f'{key} = "{value}"' for key, value in settings.items() if value]
        (tmp_path / "sentinelhub/config.toml").write_text("\n".join(["[default-profile]", *lines]))

    return write


@pytest.mark.parametrize(
    ("given", "used"),
    [
        ((None, None), (COMMERCIAL, COMMERCIAL_LOGIN)),
        ((US_WEST, None), (US_WEST, COMMERCIAL_LOGIN)),
        ((DATA_SPACE, None), (DATA_SPACE, DATA_SPACE_LOGIN)),
        ((f"{DATA_SPACE}/", f"{COMMERCIAL}/oauth/token"), (DATA_SPACE, DATA_SPACE_LOGIN)),
        ((None, DATA_SPACE_LOGIN), (DATA_SPACE, DATA_SPACE_LOGIN)),
        ((DATA_SPACE, DATA_SPACE_LOGIN), (DATA_SPACE, DATA_SPACE_LOGIN)),
        ((OWN, None), (OWN, OWN + TOKEN_PATH)),
        ((OWN, f"{OWN}/token"), (OWN, f"{OWN}/token")),
    ],
)
def test_each_address_follows_from_the_other(configure, given, used):
    configure(sh_base_url=given[0], sh_token_url=given[1])
    config = load_hub_config()
    assert (config.sh_base_url, config.sh_token_url) == used


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"sh_base_url": US_WEST, "sh_token_url": DATA_SPACE_LOGIN}, "Delete the wrong one"),
        ({"sh_base_url": "sh.dataspace.copernicus.eu"}, "no web address"),
        ({"sh_baseurl": OWN}, "cannot be read"),
    ],
)
def test_a_faulty_configuration_is_named(configure, settings, said):
    configure(**settings)
    with pytest.raises(UsageError, match=f"config.toml .*{said}"):
        load_hub_config()


def test_a_fetch_logs_in_at_the_server_of_its_base_url(
    vidi, server, product, configure, monkeypatch
):
    configure(sh_base_url=server.url)
    # This comes first, so that a fault cannot send the fetch to a real host.
    assert load_hub_config().sh_token_url == server.url + TOKEN_PATH
    monkeypatch.setenv("OAUTHLIB_INSECURE_TRANSPORT", "1")
    sentinelhub.SentinelHubDownloadClient.clear_cache()
    server.tiles = [Tile("2022-03-02T10:00:00Z", X + 60, Y + 600, side=480)]
    fetch(vidi, server, product, "--backend", "sentinelhub")
    assert server.log[0][0] == TOKEN_PATH and len(scenes(vidi)) == 1
