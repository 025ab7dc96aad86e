"""The interface of a back end: a service that searches for Sentinel-2 data and gives its pixels.

Both back ends describe their data in STAC (SpatioTemporal Asset Catalog), where an *item* is one
tile of one overpass in one processing version.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, Protocol, TypedDict

from vidi_tools.media.rasters import Raster
from vidi_tools.records.patches import BANDS, Patch

# The tiles of an overpass are seconds apart, and the next orbit comes 100 minutes later.
OVERPASS_DURATION = timedelta(minutes=20)

# The index of the scene classification layer (SCL), the last band. It is 0 where there is no data.
SCL_BAND = BANDS.index("SCL")


class StacItem(TypedDict):
    """The parts of a service's STAC item that vidi reads."""

    id: str
    collection: str
    geometry: dict[str, Any]  # GeoJSON, in degrees
    properties: dict[str, Any]
    assets: dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Overpass:
    """One acquisition, with the items of all its tiles and their reprocessed versions."""

    time: datetime  # of its earliest item
    items: list[StacItem]


@dataclass(frozen=True)
class SceneData:
    """What a back end has read of one patch in one overpass."""

    bands: Raster  # (13, 512, 512) uint16, in the order of `BANDS`
    properties: dict[str, object] = field(default_factory=dict)  # to add to the scene's STAC item


@dataclass(frozen=True)
class MissingFile:
    """Stands for a scene that cannot be read, because the server lacks a file of one item."""

    item_id: str


class Backend(Protocol):
    """A source of Sentinel-2 L2A scenes.

    Every back end gives the same pixels: reflectance times 10,000 with no offset, resampled by
    nearest neighbour, and 0 in every band where there is no data.
    """

    def session(self) -> AbstractContextManager[object]:
        """Return the context to search and read in. It raises library errors as `VidiError`s."""

    def search(self, bbox: Sequence[float], start: datetime, end: datetime) -> list[StacItem]:
        """Return the items of a period that intersect `bbox`: west, south, east, north degrees."""

    def can_read(self, item: StacItem) -> bool:
        """Return whether an item describes all that `read` needs of it."""

    def read(
        self, overpass: Overpass, patches: Sequence[Patch]
    ) -> Iterator[SceneData | MissingFile]:
        """Yield the scene of each patch in one overpass, in the order of `patches`."""


def group_by_overpass(items: Iterable[StacItem]) -> list[Overpass]:
    """Return the overpasses that some items belong to, in time order."""
    overpasses: list[Overpass] = []
    for item in sorted(items, key=_acquisition_time):
        time = _acquisition_time(item)
        if not overpasses or time - overpasses[-1].time > OVERPASS_DURATION:
            overpasses.append(Overpass(time, items=[]))
        overpasses[-1].items.append(item)
    return overpasses


def _acquisition_time(item: StacItem) -> datetime:
    return datetime.fromisoformat(item["properties"]["datetime"])
