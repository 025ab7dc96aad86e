"""Reproject and combine shapely geometries. A CRS is a coordinate reference system."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import shapely
from pyproj import Transformer

from vidi_tools.records.patches import Patch

type Geometry = Any  # a shapely geometry, or an array of them; shapely has no type hints

WGS84 = "EPSG:4326"  # longitude and latitude, in degrees


def reproject(geometry: Geometry, source_crs: str, target_crs: str) -> Geometry:
    """Return a geometry, or an array of them, with its coordinates converted to another CRS."""
    transformer = _transformer(source_crs, target_crs)
    return shapely.transform(geometry, transformer.transform, interleaved=False)


def patch_outline(patch: Patch) -> Geometry:
    """Return a patch's square as a polygon in degrees."""
    return reproject(shapely.box(*patch.bounds), patch.crs, WGS84)


def union_of_polygons(geometries: Iterable[Geometry]) -> Geometry:
    """Return the union of the polygons in some geometries. Points and lines are left out."""
    members = shapely.get_parts(list(geometries) or [None])
    parts = shapely.get_parts(members)  # A geometry collection can hold multipolygons.
    polygons = parts[shapely.area(parts) > 0]
    return shapely.union_all(polygons)


def from_geojson(geojson: dict[str, Any]) -> Geometry:
    """Return a parsed GeoJSON geometry as a shapely one, repaired if it is invalid."""
    return shapely.make_valid(shapely.geometry.shape(geojson))


@cache
def _transformer(source_crs: str, target_crs: str) -> Transformer:
    return Transformer.from_crs(source_crs, target_crs, always_xy=True)
