"""Find the files of a Copernicus EMS product's layers by their names.

A file's name holds the product, the layer and a version. In 2018 it was written as
`EMSR332_01VERONA_DEL_v1_observed_event_a`, and later as
`EMSR546_AOI01_GRA_MONIT01_observedEventA_r1_v3`. Each layer of a product has its own version.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from vidi_tools.errors import VidiError
from vidi_tools.sources.local import files_under

ACTIVATION_CODE = re.compile(r"EMS[RN]\d+", re.IGNORECASE)

_VERSION = re.compile(r"_[rv](\d+)(?=_|$)", re.IGNORECASE)
# From the least to the most preferred. The source table is a lone .dbf.
_TABLE_SUFFIX = ".dbf"
_SUFFIXES = (_TABLE_SUFFIX, ".geojson", ".json", ".shp")


class Layer(Enum):
    """A layer of a product, with the pattern of its name in both generations."""

    OBSERVED_EVENT = "observed_event_a|observedEventA"
    AREA_OF_INTEREST = "area_of_interest_a|areaOfInterestA"
    IMAGE_FOOTPRINT = "image_footprint_a|imageFootprintA"
    NOT_ANALYSED = "not_analysed_a|notAnalysedA"
    SOURCE = "source"

    def is_in_name(self, path: Path) -> bool:
        """Return whether a file's name holds this layer's."""
        return bool(re.search(self.value, path.stem, re.IGNORECASE))


@dataclass(frozen=True)
class _LayerFile:
    """A file of one layer, with what its name says."""

    path: Path
    product: str  # the name without the layer and the version
    version: tuple[int, ...]

    @property
    def rank(self) -> tuple[tuple[int, ...], int]:
        """A sort key that puts a newer version last, and a shapefile after its GeoJSON twin."""
        return self.version, _SUFFIXES.index(self.path.suffix.lower())


def observed_event_files(folder: Path) -> list[Path]:
    """Return the observed-event file of each product under a folder, in its newest version."""
    files = _layer_files(files_under(folder), Layer.OBSERVED_EVENT)
    with_geometry = [file for file in files if file.path.suffix.lower() != _TABLE_SUFFIX]
    best = {(file.path.parent, file.product): file for file in with_geometry}.values()
    return sorted(file.path for file in best if not any(_supersedes(other, file) for other in best))


def layer_file(observed_event: Path, layer: Layer) -> Path | None:
    """Return the newest file of another layer of the same product, if one lies beside it."""
    if not Layer.OBSERVED_EVENT.is_in_name(observed_event):
        return None
    event = _parse_name(observed_event, Layer.OBSERVED_EVENT)
    beside = list(observed_event.parent.iterdir())
    files = [file for file in _layer_files(beside, layer) if file.product == event.product]
    # An outdated flood goes with the layers of its own time, which may have mapped less ground.
    if any(_supersedes(other, event) for other in _layer_files(beside, Layer.OBSERVED_EVENT)):
        files = [file for file in files if file.version <= event.version] or files
    if not files:
        return None
    newest = files[-1].path
    if newest.suffix.lower() == _TABLE_SUFFIX and layer is not Layer.SOURCE:
        raise VidiError(f"{newest.name} lacks its .shp file. Download the whole product again.")
    return newest


def _layer_files(paths: Iterable[Path], layer: Layer) -> list[_LayerFile]:
    """Return the files of a layer among some paths, with the best one last."""
    files = [
        _parse_name(path, layer)
        for path in paths
        if path.suffix.lower() in _SUFFIXES and layer.is_in_name(path)
    ]
    return sorted(files, key=lambda file: file.rank)


def _parse_name(path: Path, layer: Layer) -> _LayerFile:
    without_layer = re.sub(layer.value, "", path.stem, flags=re.IGNORECASE)
    return _LayerFile(
        path,
        product=_VERSION.sub("", without_layer).lower(),
        version=tuple(int(number) for number in _VERSION.findall(without_layer)),
    )


def _supersedes(newer: _LayerFile, older: _LayerFile) -> bool:
    """Return whether one file is a later version of another's product."""
    # Only an activation code makes a name mean the same product in another folder.
    is_comparable = newer.path.parent == older.path.parent or ACTIVATION_CODE.match(older.product)
    return bool(is_comparable) and newer.product == older.product and newer.version > older.version
