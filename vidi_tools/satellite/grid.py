"""Lay the fixed grid over an area, and label each patch from the map."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import product

import numpy as np
import shapely
from rasterio.features import rasterize

from vidi_tools.errors import UsageError
from vidi_tools.media.rasters import Raster, patch_transform
from vidi_tools.records.patches import FLOODED, PATCH_METRES, PATCH_PIXELS, Patch
from vidi_tools.records.taxonomy import NEGATIVE
from vidi_tools.satellite.maps import FloodMap, Shape, reproject

MAX_PATCHES = 20_000
NEARLY_ALL = 0.95  # of a patch must have been mapped, for it to be a negative
UNMAPPED = 255
DEGREES = "EPSG:4326"


@dataclass(frozen=True)
class Grid:
    """A map in the metres of one UTM zone."""

    crs: str
    area: Shape
    known: Shape
    floods: shapely.STRtree

    @classmethod
    def over(cls, chart: FloodMap, crs: str | None) -> Grid:
        """In `crs`, or else in the zone of the area's middle."""
        west, south, east, north = chart.area.bounds
        if east - west > 12 or north - south > 12:
            raise UsageError(
                "the area spans over 12 degrees, which one UTM zone cannot hold. Use --bbox."
            )
        zone = int((west + east + 360) / 12) % 60 + 1
        crs = crs or f"EPSG:{(32600 if south + north >= 0 else 32700) + zone}"
        # Long straight sides bend in another projection.
        area, known, flood = (
            shapely.make_valid(reproject(shapely.segmentize(shape, 0.01), DEGREES, crs))
            for shape in (chart.area, chart.known, chart.flood)
        )
        return cls(crs, area, known, shapely.STRtree(shapely.get_parts(flood)))

    def patches(self, event: str, day: date) -> list[Patch]:
        """Those that the area reaches into, row by row from the north."""
        west, south, east, north = (int(edge // PATCH_METRES) for edge in self.area.bounds)
        shapely.prepare(self.area)
        cells = [
            (column, row, square)
            for row, column in product(range(north, south - 1, -1), range(west, east + 1))
            if self.area.intersects(
                square := shapely.box(*np.array([column, row, column + 1, row + 1]) * PATCH_METRES)
            )
        ]
        if len(cells) > MAX_PATCHES:
            raise UsageError(
                f"that is {len(cells):,} patches, and the limit is {MAX_PATCHES:,}. Use --bbox."
            )
        patches = []
        for column, row, square in cells:
            flooded = shapely.area(shapely.intersection(self._floods_in(square), square)).sum()
            mapped = self.known.intersection(square).area / square.area
            patches.append(
                Patch(
                    id=f"{event}-{column}-{row}",
                    event=event,
                    date=day.isoformat(),
                    crs=self.crs,
                    x=column * PATCH_METRES,
                    y=row * PATCH_METRES,
                    labels=(FLOODED,) if flooded else (NEGATIVE,) * (mapped >= NEARLY_ALL),
                    flood_fraction=max(round(flooded / square.area, 6), 1e-6) if flooded else 0,
                    mapped_fraction=round(mapped, 3),
                )
            )
        return patches

    def mask(self, patch: Patch) -> Raster:
        """1 for flood, 0 for dry and 255 for ground that was not mapped."""
        shapes = [
            (self.known, 0),
            *((each, 1) for each in self._floods_in(shapely.box(*patch.bounds))),
        ]
        mask = np.full((PATCH_PIXELS, PATCH_PIXELS), UNMAPPED, np.uint8)
        if drawn := [entry for entry in shapes if not entry[0].is_empty]:
            rasterize(drawn, out=mask, transform=patch_transform(patch))
        return mask

    def _floods_in(self, square: Shape) -> Shape:
        return self.floods.geometries[self.floods.query(square, "intersects")]


def outline(patch: Patch) -> Shape:
    """A patch in degrees."""
    return reproject(shapely.box(*patch.bounds), patch.crs, DEGREES)


def balanced(patches: Sequence[Patch]) -> list[Patch]:
    """As many flooded patches as dry ones, always the same."""
    shuffled = sorted(patches, key=lambda patch: hashlib.sha256(patch.id.encode()).digest())
    wet, dry = ([p.id for p in shuffled if p.labels == (label,)] for label in (FLOODED, NEGATIVE))
    if not (wet and dry):
        raise UsageError(
            f"--balance needs both labels, and there are {len(wet)} flooded and {len(dry)} none."
        )
    kept = {*wet[: len(dry)], *dry[: len(wet)]}
    return [patch for patch in patches if patch.id in kept]
