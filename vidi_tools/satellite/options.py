"""The options of a satellite fetch. This module imports without the `satellite` extra."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

EARTH_SEARCH_URL = "https://earth-search.aws.element84.com/v1"


@dataclass(frozen=True)
class SatelliteOptions:
    """The options of `vidi satellite fetch`. At least one of `event` and `bbox` is needed.

    Attributes:
        event: The flood's map: a Copernicus EMS product (zip, folder or file), or GeoJSON.
        mapped: A vector file of the ground that was mapped, which plain GeoJSON does not state.
        bbox: West, south, east and north in degrees: the place, or a part of the map.
        date: The flood's day. By default, the day of the map's first image.
        name: The event's name. By default, the EMS activation code or the map's file name.
        balance: Whether to keep as many flooded patches as dry ones.
        backend: The service that the scenes come from. "stac" needs no key.
        catalogue: The URL of the STAC API that the "stac" back end searches.
        collection: The id of the Sentinel-2 L2A collection in that API.
        min_flood: The least share of a patch, from 0 to 1, that must be flood for it to be
            labelled flooded. A patch with less gets no label. Giving it also relabels the event's
            stored patches. By default any flood counts, and stored labels stay.
        relabel: Whether to cover only the patches that are stored, and to replace their labels and
            masks with those of this map. By default a map only adds to what earlier ones showed.
    """

    event: Path | None = None
    mapped: Path | None = None
    bbox: tuple[float, float, float, float] | None = None
    date: str | None = None
    name: str | None = None
    balance: bool = False
    backend: Literal["stac", "sentinelhub"] = "stac"
    catalogue: str = EARTH_SEARCH_URL
    collection: str = "sentinel-2-l2a"
    min_flood: float | None = None
    relabel: bool = False
