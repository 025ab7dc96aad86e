"""Copy the corpus's STAC catalogue into an export, with each patch's labels and part added.

This module needs pystac, of the `satellite` extra. Each file is parsed alone and no link is
resolved, so pystac uses no network.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pystac
from pystac import RelType

from vidi_tools.corpus.local.scenes import MASK_FILE, SEQUENCES_FOLDER, Scene, patch_folder
from vidi_tools.corpus.store.text_files import read_json
from vidi_tools.export.bundle import Bundle, json_line
from vidi_tools.export.contents import MediaFile
from vidi_tools.records.patches import Patch

_CATALOGUE_FILE = "catalog.json"
_COLLECTION_FILE = "collection.json"


def add_sequence(bundle: Bundle, patch: Patch, scenes: Sequence[Scene], part: str | None) -> None:
    """Add a patch's folder: its collection, its flood mask, and each scene's item and GeoTIFF."""
    annotations = {
        "vidi:event": patch.event,
        "vidi:labels": patch.labels,
        "vidi:flood_fraction": patch.flood_fraction,
        "vidi:split": part,
    }
    folder = patch_folder(bundle.corpus.root, patch)
    collection = _load(pystac.Collection, folder / _COLLECTION_FILE)
    collection.extra_fields |= annotations
    collection.remove_links(RelType.ITEM)  # The stored links may name scenes that are now gone.

    for scene in scenes:
        item_path = scene.path.with_suffix(".json")
        item = _load(pystac.Item, item_path)
        item.properties |= annotations
        collection.add_link(pystac.Link(RelType.ITEM, f"./{item_path.name}"))
        bundle.files[f"{patch.id}/{item_path.name}"] = _dump(item)
        bundle.files[f"{patch.id}/{scene.path.name}"] = MediaFile(scene.path, keeps_metadata=True)

    bundle.files[f"{patch.id}/{_COLLECTION_FILE}"] = _dump(collection)
    bundle.files[f"{patch.id}/{MASK_FILE}"] = MediaFile(folder / MASK_FILE, keeps_metadata=True)


def add_root(bundle: Bundle, patches: Iterable[Patch]) -> None:
    """Add the root catalogue, without its links to any patches but these."""
    exported = {f"./{patch.id}/{_COLLECTION_FILE}" for patch in patches}
    catalogue = _load(pystac.Catalog, bundle.corpus.root / SEQUENCES_FOLDER / _CATALOGUE_FILE)
    catalogue.links = [
        link
        for link in catalogue.links
        if link.rel != RelType.CHILD or link.get_href(transform_href=False) in exported
    ]
    bundle.files[_CATALOGUE_FILE] = _dump(catalogue)


def _load[Kind: pystac.STACObject](kind: type[Kind], path: Path) -> Kind:
    """Return the STAC object in a file, with its fields and relative links as they are stored."""
    return kind.from_dict(read_json(path), migrate=False, preserve_dict=False)


def _dump(stac_object: pystac.STACObject) -> bytes:
    document = stac_object.to_dict(transform_hrefs=False)
    if document.get("stac_extensions") == []:  # pystac gives every item such a list.
        del document["stac_extensions"]
    return json_line(document)
