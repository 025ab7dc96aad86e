"""Read the features of a shapefile, a GeoJSON file or a lone .dbf table, and unzip such files."""

import zipfile
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import pyogrio
import shapely

from vidi_tools.errors import VidiError
from vidi_tools.satellite.geometry import WGS84, Geometry, reproject

_VECTOR_SUFFIXES = (".shp", ".shx", ".dbf", ".prj", ".cpg", ".json", ".geojson")
_MAX_UNZIPPED_BYTES = 2**30
_MAX_LONGITUDE_LATITUDE = (180, 90)


@dataclass(frozen=True)
class Feature:
    """One row of a vector layer."""

    geometry: Geometry | None  # in degrees; None in a table that has no geometries
    fields: dict[str, object]  # by lower-case name

    def text(self, field: str) -> str:
        """Return a field's value as text. A field that is missing or null gives "None"."""
        return str(self.fields.get(field))


def read_features(path: Path) -> list[Feature]:
    """Return the features of a vector file, with their geometries repaired and in degrees."""
    try:
        metadata, _, wkb, columns = pyogrio.raw.read(path, force_2d=True)
    except pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError:
        raise VidiError(f"{path} is no shapefile or GeoJSON, or lacks one of its parts.") from None

    if wkb is None:
        row_count = max(map(len, columns), default=0)
        geometries = [None] * row_count
    else:
        stored = shapely.from_wkb(wkb, on_invalid="fix")
        geometries = _in_degrees(stored, metadata["crs"] or WGS84, path)

    names = [name.lower() for name in metadata["fields"]]
    features = []
    for geometry, *values in zip(geometries, *columns, strict=True):
        features.append(Feature(geometry, dict(zip(names, values, strict=True))))
    return features


def unzip_vector_files(zip_path: Path, folder: Path) -> None:
    """Extract a zip's shapefiles and GeoJSON files, and nothing else, into `folder`."""
    try:
        with zipfile.ZipFile(zip_path) as archive:
            members = [member for member in archive.infolist() if _is_vector_file(member)]
            if sum(member.file_size for member in members) > _MAX_UNZIPPED_BYTES:
                raise VidiError(
                    f"{zip_path} unpacks to more than the limit of 1 GiB. Give one area."
                )
            archive.extractall(folder, members)
    except zipfile.BadZipFile, RuntimeError:  # A zip with a password raises the second.
        raise VidiError(f"{zip_path} is a damaged or locked zip. Download it again.") from None


def _is_vector_file(member: zipfile.ZipInfo) -> bool:
    return PurePosixPath(member.filename).suffix.lower() in _VECTOR_SUFFIXES


def _in_degrees(geometries: Geometry, crs: str, path: Path) -> Geometry:
    """Return an array of geometries, valid and in degrees. `path` names their file in errors."""
    geometries = reproject(geometries, crs, WGS84)
    coordinates = shapely.get_coordinates(geometries)
    is_on_earth = abs(coordinates) <= _MAX_LONGITUDE_LATITUDE
    if not is_on_earth.all():
        raise VidiError(f"{path} is not in degrees and states no CRS. Save it in WGS 84.")
    return shapely.make_valid(geometries, method="structure", keep_collapsed=False)
