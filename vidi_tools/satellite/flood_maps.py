"""Read a flood's map from a Copernicus EMS vector product or from plain GeoJSON.

The Emergency Management Service (EMS) names each disaster with an *activation* code, such as
EMSR332, and publishes a *product* for each area that it maps. A product has these layers:

- observed event: the polygons of the flood;
- area of interest: the ground that the product covers;
- image footprint: the ground that each satellite image shows, and any that was "Not Analysed";
- not analysed: in later products, the ground that could not be mapped, as under cloud;
- source: a table of those images, with their dates and whether they are from after the event.

Plain GeoJSON is read as a product that has only the first layer. None of its ground then counts as
mapped, so it gives no negatives unless a file of the mapped area comes with it.
"""

import tempfile
import zipfile
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from pathlib import Path

from vidi_tools.errors import VidiError
from vidi_tools.satellite.ems_layers import ACTIVATION_CODE, Layer, layer_file, observed_event_files
from vidi_tools.satellite.geometry import Geometry, union_of_polygons
from vidi_tools.satellite.vector_files import Feature, read_features, unzip_vector_files


@dataclass(frozen=True)
class FloodMap:
    """Where a flood was, and where it was looked for. The geometries are in degrees."""

    name: str  # the activation code, or else the file's name
    day: date | None  # of the first image that the map was drawn from
    area: Geometry  # the ground to cover with patches
    known: Geometry  # the ground that was mapped; the rest is unknown rather than dry
    flood: Geometry


def read_flood_map(path: Path, mapped_path: Path | None = None) -> FloodMap:
    """Return the map in a zip, a folder or one observed-event file, with its products merged.

    `mapped_path` is a vector file of the ground that was mapped. It overrides the map's own layers.
    """
    flood_map = _merge_products(_read_products(path), path)
    if not mapped_path:
        return flood_map
    mapped = _union(read_features(mapped_path))
    if mapped.is_empty:
        raise VidiError(f"{mapped_path} has no polygon. Give the outline of the mapped area.")
    return replace(flood_map, area=mapped, known=mapped)


def _read_products(path: Path) -> list[FloodMap]:
    """Return a map for each product in a zip, a folder or one observed-event file."""
    if path.is_file() and zipfile.is_zipfile(path):
        with tempfile.TemporaryDirectory() as folder:
            unzip_vector_files(path, Path(folder))
            return _read_products(Path(folder))
    if path.is_dir():
        return [_read_product(file) for file in observed_event_files(path)]
    if _is_another_layer(path):
        raise VidiError(f"{path} is another layer than the observed event. Give its folder.")
    return [_read_product(path)]


def _is_another_layer(path: Path) -> bool:
    """Return whether a file is named as a layer of an EMS product, but not as its flood."""
    is_from_ems = path.name.startswith("EMS") and ACTIVATION_CODE.match(path.name)
    return bool(is_from_ems) and not Layer.OBSERVED_EVENT.is_in_name(path)


def _merge_products(products: Sequence[FloodMap], path: Path) -> FloodMap:
    """Return the products of one event as one map. `path` names their zip or folder in errors."""
    if not products:
        raise VidiError(
            f"{path} has no observed-event layer. Give an EMS vector product or GeoJSON."
        )
    names = sorted({product.name for product in products})
    if len(names) > 1:
        raise VidiError(f"{path} holds several events: {', '.join(names)}. Fetch one at a time.")
    return FloodMap(
        name=names[0],
        day=min((product.day for product in products if product.day), default=None),
        area=union_of_polygons(product.area for product in products),
        known=union_of_polygons(product.known for product in products),
        flood=union_of_polygons(product.flood for product in products),
    )


def _read_product(observed_event: Path) -> FloodMap:
    """Return the map of one product, from its observed-event file and the layers beside it."""
    floods = _read_flood_features(observed_event)
    flood = _union(floods)
    area = _union(_read_layer(observed_event, Layer.AREA_OF_INTEREST))
    if area.is_empty and flood.is_empty:
        raise VidiError(f"{observed_event} has no polygon. Give the flood's outline.")

    post_event_images = {
        image.text("src_id"): image
        for image in _read_layer(observed_event, Layer.SOURCE)
        if "post" in image.text("eventphase").lower()
    }
    flood_image_ids = {feature.text("dmg_src_id") for feature in floods}
    footprints = _read_layer(observed_event, Layer.IMAGE_FOOTPRINT)
    imaged = _known_ground(area, footprints, post_event_images or flood_image_ids)
    not_analysed = _union(_read_layer(observed_event, Layer.NOT_ANALYSED))
    activation = ACTIVATION_CODE.match(observed_event.name)
    return FloodMap(
        name=activation[0] if activation else observed_event.stem,
        day=_first_image_day(post_event_images, flood_image_ids),
        area=flood if area.is_empty else area,
        known=imaged.difference(not_analysed),
        flood=flood,
    )


def _read_flood_features(path: Path) -> list[Feature]:
    """Return the floods in an observed-event file. A map of another disaster is refused."""
    features = read_features(path)
    floods = [feature for feature in features if _is_flood(feature)]
    if features and not floods:
        kinds = {each.text("event_type") for each in features if each.fields.get("event_type")}
        listed = ", ".join(sorted(kinds)) or "something else"
        raise VidiError(f"{path.name} maps no flood, but {listed}.")
    return floods


def _is_flood(feature: Feature) -> bool:
    is_plain_geojson = "event_type" not in feature.fields
    return is_plain_geojson or "flood" in feature.text("event_type").lower()


def _read_layer(observed_event: Path, layer: Layer) -> list[Feature]:
    """Return the features of another layer of the same product, or [] if it has no such layer."""
    path = layer_file(observed_event, layer)
    return read_features(path) if path else []


def _known_ground(
    area: Geometry, footprints: Sequence[Feature], post_event_ids: Container[str]
) -> Geometry:
    """Return the part of `area` that an image from after the event shows and that was analysed."""
    if not footprints:
        return area
    not_analysed = [footprint for footprint in footprints if _is_not_analysed(footprint)]
    images = [footprint for footprint in footprints if not _is_not_analysed(footprint)]
    # Images from before the event show no flood. If the product does not tell which, all count.
    post_event = [image for image in images if image.text("or_src_id") in post_event_ids]
    imaged = _union(post_event or images) if images else area
    return area.intersection(imaged).difference(_union(not_analysed))


def _is_not_analysed(footprint: Feature) -> bool:
    return "not analy" in footprint.text("obj_type").lower()


def _first_image_day(images: Mapping[str, Feature], flood_image_ids: set[str]) -> date | None:
    """Return the earliest day of the images that the flood was drawn from, or else of them all."""
    image_ids = (flood_image_ids & images.keys()) or images.keys()
    days = [_image_day(images[image_id]) for image_id in image_ids]
    return min((day for day in days if day), default=None)


def _image_day(image: Feature) -> date | None:
    try:
        return datetime.strptime(image.text("src_date").strip(), "%d/%m/%Y").date()
    except ValueError:  # Some rows hold only a year, or "Not Applicable".
        return None


def _union(features: Iterable[Feature]) -> Geometry:
    return union_of_polygons(feature.geometry for feature in features)
