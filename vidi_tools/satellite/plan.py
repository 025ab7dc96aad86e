"""From a map or a box to patches, with no network."""

from dataclasses import dataclass, replace
from datetime import date

import shapely

from vidi_tools.corpus import Corpus
from vidi_tools.errors import InvalidError, UsageError
from vidi_tools.records.cells import parse_day, parse_event
from vidi_tools.records.patches import BANDS, FLOODED, Patch
from vidi_tools.satellite.grid import Grid, balanced
from vidi_tools.satellite.maps import FloodMap, read_map
from vidi_tools.satellite.options import SatelliteOptions

USUAL_SCENES = 18  # one every five days; twice as many where orbits overlap
_SCENE_BYTES = 3_000_000  # its 13 bands at their own resolutions, uncompressed


@dataclass(frozen=True)
class SatellitePlan:
    """The patches of a run, and roughly what they cost."""

    patches: list[Patch]
    grid: Grid

    @property
    def bytes(self) -> int:
        """To download."""
        return len(self.patches) * USUAL_SCENES * _SCENE_BYTES

    @property
    def processing_units(self) -> int:
        """On Sentinel Hub, where one is three bands of a patch."""
        return round(len(self.patches) * USUAL_SCENES * len(BANDS) / 3)


def plan_sequences(corpus: Corpus, options: SatelliteOptions) -> SatellitePlan:
    """What `fetch_sequences` would fetch. A stored patch keeps its date, unless one is given."""
    chart = _chart(options)
    try:
        day = date.fromisoformat(parse_day(options.date)) if options.date else chart.day
    except InvalidError as error:
        raise UsageError(f"--date: {error}") from None
    if not day:
        raise UsageError("the flood's day is not stated. Give it with --date YYYY-MM-DD.")
    event = parse_event(options.name or chart.name or f"box-{day}")
    known = {patch.id: patch for patch in corpus.rows(Patch) if patch.event == event}
    grid = Grid.over(chart, next((patch.crs for patch in known.values()), None))
    patches = [joined(known.get(patch.id), patch) for patch in grid.patches(event, day)]
    patches = [p.replace(date=day.isoformat()) if options.date else p for p in patches]
    return SatellitePlan(balanced(patches) if options.balance else patches, grid)


def joined(known: Patch | None, new: Patch) -> Patch:
    """A patch that two maps reach. Only a map that shows more changes its label."""
    if not known:
        return new
    shown = new.flood_fraction or 0, new.mapped_fraction or 0
    before = known.flood_fraction or 0, known.mapped_fraction or 0
    if shown <= before:
        return known
    labels = known.labels if FLOODED in known.labels else new.labels or known.labels
    return known.replace(
        labels=labels, flood_fraction=shown[0], mapped_fraction=max(shown[1], before[1])
    )


def _chart(options: SatelliteOptions) -> FloodMap:
    if not options.event and not options.bbox:
        raise UsageError("give a map with --event, or a place with --bbox.")
    nothing = shapely.Polygon()
    chart = (
        read_map(options.event, options.mapped)
        if options.event
        else FloodMap("", None, nothing, nothing, nothing)
    )
    if not options.bbox:
        return chart
    west, south, east, north = options.bbox
    if not (-180 <= west < east <= 180 and -80 <= south < north <= 84):
        raise UsageError(
            "--bbox takes WEST,SOUTH,EAST,NORTH in degrees, from 80 south to 84 north."
        )
    box = shapely.box(*options.bbox)
    if options.event and (box := box.intersection(chart.area)).is_empty:
        raise UsageError("--bbox lies outside the map. It takes WEST,SOUTH,EAST,NORTH.")
    return replace(chart, area=box)
