"""Work out which patches a fetch covers and what they cost, with no network and no writing."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import NamedTuple, Self

import shapely

from vidi_tools.corpus import Corpus
from vidi_tools.errors import InvalidError, UsageError
from vidi_tools.records.cells import parse_day, parse_event
from vidi_tools.records.patches import BANDS, FLOODED, Patch
from vidi_tools.records.taxonomy import NEGATIVE
from vidi_tools.satellite.flood_maps import FloodMap, read_flood_map
from vidi_tools.satellite.geometry import Geometry
from vidi_tools.satellite.grid import Grid
from vidi_tools.satellite.labels import apply_min_flood, refuse_to_relabel_frozen
from vidi_tools.satellite.options import SatelliteOptions

_SCENES_PER_PATCH = 18  # one every five days; twice as many where orbits overlap
_BYTES_PER_SCENE = 3_000_000  # its 13 bands at their own resolutions, uncompressed
_BANDS_PER_PROCESSING_UNIT = 3  # of one 512x512 scene

# The latitudes, in degrees, between which UTM is defined.
_UTM_SOUTH_LIMIT = -80
_UTM_NORTH_LIMIT = 84


@dataclass(frozen=True)
class SatellitePlan:
    """The patches that a fetch would cover, with estimates of their cost."""

    patches: list[Patch]
    grid: Grid  # the projected map, from which the patches' flood masks are drawn
    # The stored patches of the event whose label `min_flood` or `relabel` changes, as they will be.
    relabelled: list[Patch] = field(default_factory=list)

    @property
    def bytes(self) -> int:
        """The estimated size of the download."""
        return len(self.patches) * _SCENES_PER_PATCH * _BYTES_PER_SCENE

    @property
    def processing_units(self) -> int:
        """The estimated cost on Sentinel Hub, in the units by which it counts a quota."""
        bands = len(self.patches) * _SCENES_PER_PATCH * len(BANDS)
        return round(bands / _BANDS_PER_PROCESSING_UNIT)


def plan_sequences(corpus: Corpus, options: SatelliteOptions) -> SatellitePlan:
    """Return the patches that `fetch_sequences` would fetch, without using the network.

    A patch that the corpus already has keeps its date, unless `options.date` is given.
    """
    _check_label_options(options)
    flood_map = _chosen_map(options)
    day = _event_day(options, flood_map)
    event = parse_event(options.name or flood_map.name or f"box-{day}")

    stored = {patch.id: patch for patch in corpus.rows(Patch) if patch.event == event}
    # All the areas of an event share one UTM zone, so that their patches line up.
    stored_crs = next((patch.crs for patch in stored.values()), None)
    grid = Grid.from_map(flood_map, stored_crs)

    mapped = grid.patches(event, day)
    if options.relabel:
        patches = _replace_stored(stored, mapped, event)
    else:
        patches = [merge_patch(stored.get(patch.id), patch) for patch in mapped]
    patches = [apply_min_flood(patch, options.min_flood) for patch in patches]
    relabelled = _relabelled(stored, patches, options)
    refuse_to_relabel_frozen(corpus, relabelled)
    if options.date:
        patches = [patch.replace(date=day.isoformat()) for patch in patches]
    if options.balance:
        patches = _balance_labels(patches)
    return SatellitePlan(patches, grid, relabelled)


def _check_label_options(options: SatelliteOptions) -> None:
    if options.min_flood is not None and not 0 <= options.min_flood <= 1:
        raise UsageError("--min-flood takes a fraction from 0 to 1, such as 0.01 for 1%.")
    if options.relabel and (options.balance or not options.event):
        raise UsageError("--relabel needs a map in --event, and does not go with --balance.")


def _replace_stored(
    stored: Mapping[str, Patch], mapped: Sequence[Patch], event: str
) -> list[Patch]:
    """Return the stored patches that a map covers, labelled from that map alone."""
    patches = [with_labels_of(patch, stored[patch.id]) for patch in mapped if patch.id in stored]
    if not patches:
        raise UsageError(f"no stored patch of {event} lies in this map. Leave out --relabel.")
    return patches


def _relabelled(
    stored: Mapping[str, Patch], planned: Sequence[Patch], options: SatelliteOptions
) -> list[Patch]:
    """Return the stored patches whose label the options change, with their new labels."""
    if options.min_flood is None and not options.relabel:
        return []
    # One event has one threshold, so it holds outside this map too.
    after = {patch.id: apply_min_flood(patch, options.min_flood) for patch in stored.values()}
    after |= {patch.id: patch for patch in planned if patch.id in stored}
    return [patch for patch in after.values() if patch.labels != stored[patch.id].labels]


def with_labels_of(source: Patch, patch: Patch) -> Patch:
    """Return `patch` with the labels of `source`, and the fractions that they follow from."""
    return patch.replace(**source.values("labels", "flood_fraction", "mapped_fraction"))


class _Coverage(NamedTuple):
    """How much of a patch a map shows. More flood ranks higher, and then more mapped ground."""

    flood_fraction: float
    mapped_fraction: float

    @classmethod
    def of(cls, patch: Patch) -> Self:
        return cls(patch.flood_fraction or 0, patch.mapped_fraction or 0)


def merge_patch(stored: Patch | None, new: Patch) -> Patch:
    """Return a stored patch updated from another map of its ground, or `new` if none is stored.

    Only a map that shows more of the patch changes it, and a flooded patch stays flooded.
    """
    if not stored:
        return new
    stored_coverage = _Coverage.of(stored)
    new_coverage = _Coverage.of(new)
    if new_coverage <= stored_coverage:
        return stored
    # A new map that has neither a label nor a flood here has mapped too little to say anything.
    keeps_labels = FLOODED in stored.labels or not (new.labels or new.flood_fraction)
    return stored.replace(
        labels=stored.labels if keeps_labels else new.labels,
        flood_fraction=new_coverage.flood_fraction,
        mapped_fraction=max(new_coverage.mapped_fraction, stored_coverage.mapped_fraction),
    )


def _chosen_map(options: SatelliteOptions) -> FloodMap:
    """Return the event's map, cut to the bounding box. A box alone is a map with nothing mapped."""
    if not options.event:
        if not options.bbox:
            raise UsageError("give a map with --event, or a place with --bbox.")
        empty = shapely.Polygon()
        return FloodMap(name="", day=None, area=_box(*options.bbox), known=empty, flood=empty)

    flood_map = read_flood_map(options.event, options.mapped)
    if not options.bbox:
        return flood_map
    area = _box(*options.bbox).intersection(flood_map.area)
    if area.is_empty:
        raise UsageError("--bbox lies outside the map. It takes WEST,SOUTH,EAST,NORTH.")
    return replace(flood_map, area=area)


def _box(west: float, south: float, east: float, north: float) -> Geometry:
    """Return a bounding box in degrees as a polygon, or refuse one that UTM cannot hold."""
    if not (-180 <= west < east <= 180 and _UTM_SOUTH_LIMIT <= south < north <= _UTM_NORTH_LIMIT):
        raise UsageError(
            "--bbox takes WEST,SOUTH,EAST,NORTH in degrees, from 80 south to 84 north."
        )
    return shapely.box(west, south, east, north)


def _event_day(options: SatelliteOptions, flood_map: FloodMap) -> date:
    """Return the day that the user gave, or else the one that the map states."""
    try:
        day = date.fromisoformat(parse_day(options.date)) if options.date else flood_map.day
    except InvalidError as error:
        raise UsageError(f"--date: {error}") from None
    if not day:
        raise UsageError("the flood's day is not stated. Give it with --date YYYY-MM-DD.")
    return day


def _balance_labels(patches: Sequence[Patch]) -> list[Patch]:
    """Return as many flooded patches as dry ones, in their given order, and no unlabelled one."""
    # Sorting by a hash is a shuffle that picks the same patches on every run.
    shuffled = sorted(patches, key=lambda patch: hashlib.sha256(patch.id.encode()).digest())
    flooded_ids = [patch.id for patch in shuffled if patch.labels == (FLOODED,)]
    dry_ids = [patch.id for patch in shuffled if patch.labels == (NEGATIVE,)]
    per_label = min(len(flooded_ids), len(dry_ids))
    if not per_label:
        raise UsageError(
            f"--balance needs both labels, and there are {len(flooded_ids)} flooded and "
            f"{len(dry_ids)} none."
        )
    kept_ids = {*flooded_ids[:per_label], *dry_ids[:per_label]}
    return [patch for patch in patches if patch.id in kept_ids]
