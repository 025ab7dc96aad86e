"""Lay the fixed UTM grid over a flood map, and label each patch and pixel from the map.

A *cell* is a square of that grid. Its column and row count patches east and north from the origin
of the UTM zone, so two maps of the same ground give the same patches.
"""

from dataclasses import dataclass
from datetime import date
from typing import NamedTuple, Self

import numpy as np
import shapely
from rasterio.features import rasterize

from vidi_tools.errors import UsageError
from vidi_tools.media.rasters import Raster, patch_transform
from vidi_tools.records.patches import FLOODED, PATCH_METRES, PATCH_PIXELS, Patch
from vidi_tools.records.taxonomy import NEGATIVE
from vidi_tools.satellite.flood_maps import FloodMap
from vidi_tools.satellite.geometry import WGS84, Geometry, reproject

# The pixel values of a flood mask.
MASK_DRY = 0
MASK_FLOOD = 1
MASK_UNMAPPED = 255

_MAX_PATCHES = 20_000
_MAX_SPAN_DEGREES = 12
_MIN_MAPPED_FRACTION = 0.95  # of a patch with no flood, for it to be a negative
_MIN_FLOOD_FRACTION = 1e-6  # so that a tiny flood is not rounded to none
_MAX_SEGMENT_DEGREES = 0.01

_UTM_ZONES = 60
_UTM_ZONE_DEGREES = 6
_UTM_NORTH_EPSG = 32600  # plus the zone's number
_UTM_SOUTH_EPSG = 32700


class _Cell(NamedTuple):
    column: int
    row: int

    def square(self) -> Geometry:
        west = self.column * PATCH_METRES
        south = self.row * PATCH_METRES
        return shapely.box(west, south, west + PATCH_METRES, south + PATCH_METRES)


@dataclass(frozen=True)
class Grid:
    """A flood map projected into the metres of one UTM zone, ready to be cut into patches."""

    crs: str
    area: Geometry  # the ground to cover with patches
    known: Geometry  # the ground that was mapped
    floods: shapely.STRtree  # a spatial index of the flood's polygons

    @classmethod
    def from_map(cls, flood_map: FloodMap, crs: str | None) -> Self:
        """Project a map into `crs`, or else into the UTM zone of its middle."""
        west, south, east, north = flood_map.area.bounds
        if east - west > _MAX_SPAN_DEGREES or north - south > _MAX_SPAN_DEGREES:
            raise UsageError(
                f"the area spans over {_MAX_SPAN_DEGREES} degrees, which one UTM zone cannot "
                "hold. Use --bbox."
            )
        crs = crs or _utm_crs(longitude=(west + east) / 2, latitude=(south + north) / 2)
        flood_polygons = shapely.get_parts(_project(flood_map.flood, crs))
        return cls(
            crs=crs,
            area=_project(flood_map.area, crs),
            known=_project(flood_map.known, crs),
            floods=shapely.STRtree(flood_polygons),
        )

    def patches(self, event: str, day: date) -> list[Patch]:
        """Return the labelled patches that the area reaches into, row by row from the north."""
        cells = self._cells()
        if len(cells) > _MAX_PATCHES:
            raise UsageError(
                f"that is {len(cells):,} patches, and the limit is {_MAX_PATCHES:,}. Use --bbox."
            )
        return [self._patch(cell, event, day) for cell in cells]

    def mask(self, patch: Patch) -> Raster:
        """Return a patch's flood mask, (512, 512) uint8: 1 is flood, 0 dry and 255 unmapped."""
        mask = np.full((PATCH_PIXELS, PATCH_PIXELS), MASK_UNMAPPED, np.uint8)
        floods = self._floods_in(shapely.box(*patch.bounds))
        # A later shape is drawn over an earlier one.
        shapes = [] if self.known.is_empty else [(self.known, MASK_DRY)]
        shapes += [(polygon, MASK_FLOOD) for polygon in floods]
        if shapes:
            rasterize(shapes, out=mask, transform=patch_transform(patch))
        return mask

    def _cells(self) -> list[_Cell]:
        """Return the cells that the area reaches into, row by row from the north."""
        west, south, east, north = (int(edge // PATCH_METRES) for edge in self.area.bounds)
        shapely.prepare(self.area)  # This speeds up the many intersection tests.
        cells = []
        for row in range(north, south - 1, -1):
            for column in range(west, east + 1):
                cell = _Cell(column, row)
                if self.area.intersects(cell.square()):
                    cells.append(cell)
        return cells

    def _patch(self, cell: _Cell, event: str, day: date) -> Patch:
        """Return a cell as a patch, labelled by how much of it is flooded and was mapped."""
        square = cell.square()
        flooded_parts = shapely.intersection(self._floods_in(square), square)
        flood_fraction = shapely.area(flooded_parts).sum() / square.area
        mapped_fraction = self.known.intersection(square).area / square.area
        if flood_fraction:
            flood_fraction = max(round(flood_fraction, 6), _MIN_FLOOD_FRACTION)
        return Patch(
            id=f"{event}-{cell.column}-{cell.row}",
            event=event,
            date=day.isoformat(),
            crs=self.crs,
            x=cell.column * PATCH_METRES,
            y=cell.row * PATCH_METRES,
            labels=_labels(flood_fraction, mapped_fraction),
            flood_fraction=flood_fraction,
            mapped_fraction=round(mapped_fraction, 3),
        )

    def _floods_in(self, square: Geometry) -> Geometry:
        """Return an array of the flood's polygons that intersect a square."""
        indices = self.floods.query(square, predicate="intersects")
        return self.floods.geometries[indices]


def _labels(flood_fraction: float, mapped_fraction: float) -> tuple[str, ...]:
    """Return a patch's labels. A patch with no flood is a negative only if it was mapped."""
    if flood_fraction:
        return (FLOODED,)
    if mapped_fraction >= _MIN_MAPPED_FRACTION:
        return (NEGATIVE,)
    return ()


def _utm_crs(longitude: float, latitude: float) -> str:
    """Return the CRS of the UTM zone that holds a point, such as "EPSG:32632"."""
    zone = int((longitude + 180) / _UTM_ZONE_DEGREES) % _UTM_ZONES + 1
    hemisphere = _UTM_NORTH_EPSG if latitude >= 0 else _UTM_SOUTH_EPSG
    return f"EPSG:{hemisphere + zone}"


def _project(geometry: Geometry, crs: str) -> Geometry:
    """Return a geometry that is in degrees as a valid one in `crs`."""
    # A long straight side bends in another projection, so it needs vertices along it.
    densified = shapely.segmentize(geometry, _MAX_SEGMENT_DEGREES)
    return shapely.make_valid(reproject(densified, WGS84, crs))
