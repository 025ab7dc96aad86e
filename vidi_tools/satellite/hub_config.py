"""Load the Sentinel Hub configuration, so that its two addresses belong to one service.

The Copernicus Data Space and the commercial Sentinel Hub have separate accounts. The `sentinelhub`
library sends the client secret to `sh_token_url`, and the token that it gets to `sh_base_url`. Each
of them defaults to the commercial service, whatever the other says.
"""

from urllib.parse import urlsplit

import sentinelhub as sh

from vidi_tools.errors import UsageError

CREDENTIALS_HINT = "Set SH_CLIENT_ID and SH_CLIENT_SECRET, or run `sentinelhub.config`."

_DATA_SPACE_DOMAINS = ("dataspace.copernicus.eu",)
_DATA_SPACE_BASE_URL = "https://sh.dataspace.copernicus.eu"
_DATA_SPACE_TOKEN_URL = (
    "https://identity.dataspace.copernicus.eu/auth/realms/CDSE/protocol/openid-connect/token"
)
# The commercial service has several deployments, which all take the main one's tokens.
_COMMERCIAL_DOMAINS = ("sentinel-hub.com", "mundiwebservices.com")
_TOKEN_PATH = "/auth/realms/main/protocol/openid-connect/token"
_MAX_RATE_LIMIT_RETRIES = 8  # By default the library would try for ever.


def load_hub_config() -> sh.SHConfig:
    """Return the user's configuration, with an address that was left out derived from the other."""
    try:
        config = sh.SHConfig()
    except KeyError, TypeError, ValueError:  # Their messages could quote a secret.
        raise _config_error("cannot be read. Check its syntax and keys, and SH_PROFILE") from None
    if not (config.sh_client_id and config.sh_client_secret):
        raise UsageError(f"Sentinel Hub needs credentials. {CREDENTIALS_HINT}")
    config.sh_base_url = _base_url(config)
    config.sh_token_url = _token_url(config)
    config.max_retries = config.max_retries or _MAX_RATE_LIMIT_RETRIES
    return config


def _base_url(config: sh.SHConfig) -> str:
    """Return the address to ask for data. A Data Space token never goes to the commercial one."""
    base_url: str = config.sh_base_url.rstrip("/")
    if not base_url.startswith(("https://", "http://")):
        raise _config_error("has an sh_base_url that is no web address. Start it with https://")
    has_data_space_token = _is_in_domains(config.sh_token_url, _DATA_SPACE_DOMAINS)
    if not (has_data_space_token and _is_in_domains(base_url, _COMMERCIAL_DOMAINS)):
        return base_url
    if base_url != sh.ServiceUrl.MAIN:
        raise _config_error(
            "has a commercial sh_base_url and the Data Space's sh_token_url. Delete the wrong one"
        )
    return _DATA_SPACE_BASE_URL


def _token_url(config: sh.SHConfig) -> str:
    """Return the address to log in at. Only the commercial service's secret goes to its login."""
    token_url: str = config.sh_token_url
    has_commercial_login = _is_in_domains(token_url, _COMMERCIAL_DOMAINS)
    if not has_commercial_login or _is_in_domains(config.sh_base_url, _COMMERCIAL_DOMAINS):
        return token_url
    if _is_in_domains(config.sh_base_url, _DATA_SPACE_DOMAINS):
        return _DATA_SPACE_TOKEN_URL
    return f"{config.sh_base_url}{_TOKEN_PATH}"


def _is_in_domains(url: str, domains: tuple[str, ...]) -> bool:
    host = urlsplit(url).hostname or ""
    return any(host == domain or host.endswith(f".{domain}") for domain in domains)


def _config_error(fault: str) -> UsageError:
    return UsageError(f"{sh.SHConfig.get_config_location()} {fault}.")
