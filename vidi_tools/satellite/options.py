"""What to fetch."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

EARTH_SEARCH = "https://earth-search.aws.element84.com/v1"


@dataclass(frozen=True)
class SatelliteOptions:
    """The options of `vidi satellite fetch`."""

    event: Path | None = None
    mapped: Path | None = None
    bbox: tuple[float, float, float, float] | None = None
    date: str | None = None
    name: str | None = None
    balance: bool = False
    backend: Literal["stac", "sentinelhub"] = "stac"
    catalogue: str = EARTH_SEARCH
    collection: str = "sentinel-2-l2a"
