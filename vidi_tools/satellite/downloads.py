"""Find which overpasses the patches still lack, and download them.

A download touches no database, so it can run on a thread or on a cluster.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, time
from pathlib import Path

import shapely

from vidi_tools.errors import VidiError
from vidi_tools.records.patches import SCENE_WINDOW, Patch
from vidi_tools.satellite.backend import (
    OVERPASS_DURATION,
    Backend,
    MissingFile,
    Overpass,
    StacItem,
    group_by_overpass,
)
from vidi_tools.satellite.geometry import Geometry, from_geojson, patch_outline
from vidi_tools.satellite.storage import fetched_times, write_scene

_END_OF_DAY = time(23, 59, 59)

# Whether the overpass had data for a patch, or else the file that kept its scene from being read.
type SceneOutcome = bool | MissingFile


@dataclass(frozen=True)
class Download:
    """One unit of work: an overpass, and the patches that it covers and that lack it."""

    overpass: Overpass
    patches: list[Patch]


@dataclass(frozen=True)
class SearchResult:
    """What a search has found for some patches."""

    downloads: list[Download]  # one for each overpass that some patch still lacks
    skipped_items: list[str]  # the ids of the items that the back end cannot read


@dataclass(frozen=True)
class _PatchState:
    """A patch, with what is needed to tell which overpasses it lacks."""

    patch: Patch
    outline: Geometry  # in degrees
    fetched_times: list[datetime]

    def lacks(self, overpass: Overpass) -> bool:
        """Return whether an overpass is within 45 days of the event and is not yet fetched."""
        if abs(overpass.time.date() - self.patch.day) > SCENE_WINDOW:
            return False
        return all(abs(overpass.time - each) > OVERPASS_DURATION for each in self.fetched_times)

    def is_covered_by(self, footprints: Sequence[Geometry]) -> bool:
        """Return whether a footprint reaches the patch. With none to go by, assume so."""
        return not footprints or bool(shapely.intersects(footprints, self.outline).any())


def find_downloads(backend: Backend, root: Path, patches: Sequence[Patch]) -> SearchResult:
    """Search a back end for the overpasses that some patch still lacks.

    An item that cannot be read is left out, so that another tile or version takes its place.
    """
    states = [
        _PatchState(patch, patch_outline(patch), fetched_times(root, patch)) for patch in patches
    ]
    items = _search(backend, states)
    skipped_items = sorted(item["id"] for item in items if not backend.can_read(item))
    if len(skipped_items) == len(items):
        raise VidiError(
            f"every item found, such as {skipped_items[0]}, lacks a web link to a band's GeoTIFF. "
            "Use a catalogue and a collection like Earth Search's sentinel-2-l2a."
        )
    downloads = []
    for overpass in group_by_overpass(filter(backend.can_read, items)):
        footprints = [
            from_geojson(item["geometry"]) for item in overpass.items if item.get("geometry")
        ]
        lacking = [
            state.patch
            for state in states
            if state.lacks(overpass) and state.is_covered_by(footprints)
        ]
        if lacking:
            downloads.append(Download(overpass, lacking))
    return SearchResult(downloads, skipped_items)


def run_download(backend: Backend, root: Path, download: Download) -> Iterator[SceneOutcome]:
    """Fetch and write each patch's scene, and yield the outcome of each."""
    scenes = backend.read(download.overpass, download.patches)
    for scene, patch in zip(scenes, download.patches, strict=True):
        if isinstance(scene, MissingFile):
            yield scene
        else:
            yield write_scene(root, patch, download.overpass, scene)


def run_download_on_worker(backend: Backend, root: Path, download: Download) -> list[SceneOutcome]:
    """Do `run_download` in another process, which needs a back-end session of its own."""
    with backend.session():
        return list(run_download(backend, root, download))


def _search(backend: Backend, states: Sequence[_PatchState]) -> list[StacItem]:
    """Return the items over the patches, from 45 days before their event to 45 days after."""
    event_days = [state.patch.day for state in states]
    first_day = min(event_days) - SCENE_WINDOW
    last_day = max(event_days) + SCENE_WINDOW
    bbox = shapely.total_bounds([state.outline for state in states]).tolist()
    items = backend.search(
        bbox,
        start=datetime.combine(first_day, time.min, UTC),
        end=datetime.combine(last_day, _END_OF_DAY, UTC),
    )
    if not items:
        raise VidiError(
            f"there is no Sentinel-2 L2A scene of this place from {first_day} to {last_day}. "
            "Check the date: most of the world has none before 2017."
        )
    return items
