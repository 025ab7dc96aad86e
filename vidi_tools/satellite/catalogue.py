"""Write the STAC catalogue of sequences/: a collection for each patch, an item for each scene.

Each file is written alone, with relative links that are never resolved. So pystac reads no other
file and uses no network, and workers can write items side by side.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from pathlib import Path

import pystac
import shapely
from pystac import MediaType, RelType

from vidi_tools.corpus.local.scenes import MASK_FILE, SEQUENCES_FOLDER, Scene, patch_folder
from vidi_tools.fileio.atomic import write_atomically
from vidi_tools.records.patches import BANDS, Patch
from vidi_tools.satellite.geometry import patch_outline

_CATALOGUE_FILE = "catalog.json"
_COLLECTION_FILE = "collection.json"
_CREDIT = "Contains modified Copernicus Sentinel data."


def write_item(
    geotiff: Path, patch: Patch, time: datetime, properties: Mapping[str, object]
) -> None:
    """Write a scene's STAC item beside its GeoTIFF. That also marks the scene as complete."""
    outline = patch_outline(patch)
    bands = pystac.Asset(
        href=f"./{geotiff.name}",
        media_type=MediaType.GEOTIFF,
        roles=["data"],
        extra_fields={"bands": [{"name": band} for band in BANDS]},
    )
    item = pystac.Item(
        id=f"{patch.id}-{geotiff.stem}",
        collection=patch.id,
        geometry=shapely.geometry.mapping(outline),
        bbox=list(outline.bounds),
        datetime=time,
        properties={"proj:code": patch.crs, **properties},
        assets={"bands": bands},
    )
    links = [
        _link(RelType.ROOT, f"../{_CATALOGUE_FILE}"),
        _link(RelType.PARENT, f"./{_COLLECTION_FILE}"),
        _link(RelType.COLLECTION, f"./{_COLLECTION_FILE}"),
    ]
    _save(item, links, geotiff.with_suffix(".json"))


def write_collection(root: Path, patch: Patch, scenes: Sequence[Scene]) -> None:
    """Write a patch's STAC collection, which lists its flood mask and `scenes`, in time order."""
    first_time = scenes[0].time if scenes else None
    last_time = scenes[-1].time if scenes else None
    extent = pystac.Extent(
        spatial=pystac.SpatialExtent([list(patch_outline(patch).bounds)]),
        temporal=pystac.TemporalExtent([[first_time, last_time]]),
    )
    mask = pystac.Asset(href=f"./{MASK_FILE}", media_type=MediaType.GEOTIFF, roles=["labels"])
    collection = pystac.Collection(
        id=patch.id,
        description=f"Sentinel-2 L2A around {patch.event} on {patch.date}. {_CREDIT}",
        license="other",
        extent=extent,
        assets={"flood": mask},
    )
    links = [
        _link(RelType.ROOT, f"../{_CATALOGUE_FILE}"),
        _link(RelType.PARENT, f"../{_CATALOGUE_FILE}"),
        *(_link(RelType.ITEM, f"./{scene.path.stem}.json") for scene in scenes),
    ]
    _save(collection, links, patch_folder(root, patch) / _COLLECTION_FILE)


def write_catalogue(root: Path, patches: Iterable[Patch]) -> None:
    """Write the root STAC catalogue, which lists the patches that have a collection on disk."""
    links = [_link(RelType.ROOT, f"./{_CATALOGUE_FILE}")]
    for patch in patches:
        if (patch_folder(root, patch) / _COLLECTION_FILE).exists():
            links.append(_link(RelType.CHILD, f"./{patch.id}/{_COLLECTION_FILE}"))
    catalogue = pystac.Catalog(id=SEQUENCES_FOLDER, description=_CREDIT)
    _save(catalogue, links, root / SEQUENCES_FOLDER / _CATALOGUE_FILE)


def _link(relation: RelType, href: str) -> pystac.Link:
    return pystac.Link(relation, href, media_type=MediaType.JSON)


def _save(stac_object: pystac.STACObject, links: list[pystac.Link], path: Path) -> None:
    """Write a STAC object to `path` atomically, with exactly these links."""
    stac_object.clear_links()  # pystac makes a new catalogue or collection its own root.
    stac_object.add_links(links)
    document = stac_object.to_dict(transform_hrefs=False)
    document.pop("stac_extensions", None)  # pystac gives every item an empty list.
    write_atomically(path, json.dumps(document, indent=1).encode())
