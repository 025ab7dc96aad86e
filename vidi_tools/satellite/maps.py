"""Read a flood's map: a Copernicus EMS product of either generation, or plain GeoJSON."""

import re
import tempfile
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

import pyogrio
import shapely
from pyproj import Transformer

from vidi_tools.errors import VidiError
from vidi_tools.sources.local import files_under

type Shape = Any  # shapely's
_MAX_UNPACKED = 2**30
_PARTS = (".shp", ".shx", ".dbf", ".prj", ".cpg", ".json", ".geojson")
_OBSERVED = re.compile(r"observed_event_a|observedEventA", re.IGNORECASE)
_LAYERS = {  # their names in 2018, and later
    "area": ("area_of_interest_a", "areaOfInterestA"),
    "footprint": ("image_footprint_a", "imageFootprintA"),
    "source": ("source", "source"),
}


@dataclass(frozen=True)
class FloodMap:
    """Shapes are in degrees. Outside `known`, ground is unknown rather than dry."""

    name: str
    day: date | None
    area: Shape
    known: Shape
    flood: Shape


def read_map(path: Path, mapped: Path | None = None) -> FloodMap:
    """A zip, a folder, or one observed-event file. `mapped` says what ground it covers."""
    if path.is_file() and zipfile.is_zipfile(path):
        with tempfile.TemporaryDirectory() as folder:
            return _read(path, _observed(_unpack(path, Path(folder))), mapped)
    if path.is_dir():
        return _read(path, _observed(files_under(path)), mapped)
    if re.match(r"EMS[RN]\d", path.name) and not _OBSERVED.search(path.name):
        raise VidiError(f"{path} is another layer than the observed event. Give its folder.")
    return _read(path, [path], mapped)


def reproject(shape: Shape, source: str, target: str) -> Shape:
    """A shape in another CRS."""
    return shapely.transform(shape, _mover(source, target).transform, interleaved=False)


@cache
def _mover(source: str, target: str) -> Transformer:
    return Transformer.from_crs(source, target, always_xy=True)


def _unpack(path: Path, folder: Path) -> list[Path]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = [
                m for m in archive.infolist() if PurePosixPath(m.filename).suffix.lower() in _PARTS
            ]
            if sum(member.file_size for member in members) > _MAX_UNPACKED:
                raise VidiError(f"{path} unpacks to more than the limit of 1 GiB. Give one area.")
            archive.extractall(folder, members)
    except zipfile.BadZipFile, RuntimeError:
        raise VidiError(f"{path} is a damaged or locked zip. Download it again.") from None
    return files_under(folder)


def _observed(files: Iterable[Path]) -> list[Path]:
    """One file for each product; of a shapefile and its GeoJSON twin, the shapefile."""
    layers = (
        f
        for f in files
        if _OBSERVED.search(f.name) and f.suffix.lower() in (".shp", ".json", ".geojson")
    )
    return list({file.with_suffix(""): file for file in sorted(layers)}.values())


def _read(given: Path, files: Sequence[Path], mapped: Path | None) -> FloodMap:
    if not files:
        raise VidiError(
            f"{given} has no observed-event layer. Give an EMS vector product or GeoJSON."
        )
    maps = [_product(file) for file in files]
    if len(names := sorted({each.name for each in maps})) > 1:
        raise VidiError(f"{given} holds several events: {', '.join(names)}. Fetch one at a time.")
    area, known, flood = (
        _union(getattr(m, part) for m in maps) for part in ("area", "known", "flood")
    )
    if mapped:
        area = known = _union(row["shape"] for row in _rows(mapped))
    days = [each.day for each in maps if each.day]
    return FloodMap(names[0], min(days, default=None), area, known, flood)


def _product(path: Path) -> FloodMap:
    features = _rows(path)
    kinds = {str(row["event_type"]) for row in features if row.get("event_type")}
    floods = [row for row in features if "flood" in str(row.get("event_type", "flood")).lower()]
    if features and not floods:
        raise VidiError(
            f"{path.name} maps no flood, but {', '.join(sorted(kinds)) or 'something else'}."
        )
    flood, layers = (
        _union(row["shape"] for row in floods),
        {name: _layer(path, name) for name in _LAYERS},
    )
    area = known = _union(row["shape"] for row in layers["area"])
    if area.is_empty and flood.is_empty:
        raise VidiError(f"{path} has no polygon. Give the flood's outline.")
    after = {
        str(r.get("src_id")): r
        for r in layers["source"]
        if "post" in str(r.get("eventphase")).lower()
    }
    used = {str(row.get("dmg_src_id")) for row in floods}
    if footprints := layers["footprint"]:
        gaps = [row for row in footprints if "not analy" in str(row.get("obj_type")).lower()]
        # Images from before the event show no flood.
        seen = [
            r for r in footprints if r not in gaps and str(r.get("or_src_id")) in (after or used)
        ]
        seen = seen or [row for row in footprints if row not in gaps]
        covered = _union(row["shape"] for row in seen) if seen else area
        known = area.intersection(covered).difference(_union(row["shape"] for row in gaps))
    days = [
        day for key in used & after.keys() or after if (day := _day(after[key].get("src_date")))
    ]
    name = found[0] if (found := re.match(r"EMS[RN]\d+", path.name, re.IGNORECASE)) else path.stem
    return FloodMap(name, min(days, default=None), flood if area.is_empty else area, known, flood)


def _layer(observed: Path, name: str) -> list[dict[str, Any]]:
    for spelling in _LAYERS[name] if _OBSERVED.search(observed.name) else ():
        for suffix in ".shp", ".json", ".geojson", ".dbf":
            if (
                path := observed.with_name(_OBSERVED.sub(spelling, observed.stem) + suffix)
            ).exists():
                return _rows(path)
    return []


def _rows(path: Path) -> list[dict[str, Any]]:
    """Each feature's fields, and as `shape` its polygons in degrees."""
    try:
        about, _, shapes, columns = pyogrio.raw.read(path, force_2d=True)
    except pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError:
        raise VidiError(f"{path} is no shapefile or GeoJSON, or lacks one of its parts.") from None
    fields = dict(zip(map(str.lower, about["fields"]), columns, strict=True))
    if shapes is not None:
        shapes = shapely.from_wkb(shapes, on_invalid="fix")
        shapes = reproject(shapes, about["crs"] or "EPSG:4326", "EPSG:4326")
        if not (abs(shapely.get_coordinates(shapes)) <= (180, 90)).all():
            raise VidiError(f"{path} is not in degrees and states no CRS. Save it in WGS 84.")
        fields["shape"] = shapely.make_valid(shapes, method="structure", keep_collapsed=False)
    return [dict(zip(fields, row, strict=True)) for row in zip(*fields.values(), strict=True)]


def _union(shapes: Iterable[Shape]) -> Shape:
    parts = shapely.get_parts(shapely.get_parts(list(shapes) or [None]))
    return shapely.union_all(parts[shapely.area(parts) > 0])


def _day(text: object) -> date | None:
    try:
        return datetime.strptime(str(text).strip(), "%d/%m/%Y").date()
    except ValueError:
        return None
