"""What a source of Sentinel-2 scenes must do."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Protocol

from vidi_tools.media.rasters import Raster
from vidi_tools.records.patches import Patch

ONE_PASS = timedelta(minutes=20)  # Its tiles are seconds apart, and the next orbit 100 minutes.


@dataclass(frozen=True)
class Pass:
    """One acquisition, with every tile and reprocessing that holds it, as STAC items."""

    time: datetime
    items: list[dict[str, Any]]


class Backend(Protocol):
    """Both give reflectance times 10,000, with no offset, at the nearest pixel."""

    def session(self) -> AbstractContextManager[object]:
        """Holds for the whole run, and turns the library's errors into ours."""

    def search(
        self, box: Sequence[float], first: datetime, last: datetime
    ) -> Iterable[dict[str, Any]]:
        """The items that meet a box of degrees."""

    def read(self, one: Pass, patches: Sequence[Patch]) -> Iterator[tuple[Raster, dict[str, Any]]]:
        """For each patch in turn, its 13 bands, and what to note of their making."""


def passes_of(items: Iterable[dict[str, Any]]) -> list[Pass]:
    """Items, gathered by acquisition."""
    timed = ((datetime.fromisoformat(item["properties"]["datetime"]), item) for item in items)
    passes: list[Pass] = []
    for time, item in sorted(timed, key=lambda entry: entry[0]):
        if not passes or time - passes[-1].time > ONE_PASS:
            passes.append(Pass(time, []))
        passes[-1].items.append(item)
    return passes
