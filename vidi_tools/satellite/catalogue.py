"""The STAC catalogue of sequences/: a collection for each patch, and an item for each scene."""

import json
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import shapely

from vidi_tools.corpus.local.scenes import MASK_FILE, SEQUENCES_FOLDER, Scene, patch_folder
from vidi_tools.fileio.atomic import write_atomically
from vidi_tools.records.patches import BANDS, Patch
from vidi_tools.satellite.grid import outline

_TIFF, _JSON = "image/tiff; application=geotiff", "application/json"
_CREDIT = "Contains modified Copernicus Sentinel data."


def write_item(path: Path, patch: Patch, time: datetime, facts: dict[str, Any]) -> None:
    """Describe the GeoTIFF at `path`. That also marks it as whole."""
    square = outline(patch)
    asset = {
        "href": f"./{path.name}",
        "type": _TIFF,
        "roles": ["data"],
        "bands": [{"name": name} for name in BANDS],
    }
    _write(
        path.with_suffix(".json"),
        "Feature",
        f"{patch.id}-{path.stem}",
        [
            ("root", "../catalog.json"),
            ("parent", "./collection.json"),
            ("collection", "./collection.json"),
        ],
        collection=patch.id,
        geometry=shapely.geometry.mapping(square),
        bbox=square.bounds,
        properties={"datetime": _stamp(time), "proj:code": patch.crs, **facts},
        assets={"bands": asset},
    )


def write_collection(root: Path, patch: Patch, scenes: Sequence[Scene]) -> None:
    """List a patch's scenes."""
    items = [("item", f"./{scene.path.stem}.json") for scene in scenes]
    times = [_stamp(scene.time) for scene in (scenes[0], scenes[-1])] if scenes else [None, None]
    _write(
        patch_folder(root, patch) / "collection.json",
        "Collection",
        patch.id,
        [("root", "../catalog.json"), ("parent", "../catalog.json"), *items],
        description=f"Sentinel-2 L2A around {patch.event} on {patch.date}. {_CREDIT}",
        license="other",
        extent={"spatial": {"bbox": [outline(patch).bounds]}, "temporal": {"interval": [times]}},
        assets={"flood": {"href": f"./{MASK_FILE}", "type": _TIFF, "roles": ["labels"]}},
    )


def write_catalogue(root: Path, patches: Iterable[Patch]) -> None:
    """List the patches that are on disk."""
    paths = (f"./{patch.id}/collection.json" for patch in patches)
    children = [("child", path) for path in paths if (root / SEQUENCES_FOLDER / path).exists()]
    links = [("root", "./catalog.json"), *children]
    _write(
        root / SEQUENCES_FOLDER / "catalog.json",
        "Catalog",
        SEQUENCES_FOLDER,
        links,
        description=_CREDIT,
    )


def _write(path: Path, kind: str, name: str, links: list[tuple[str, str]], **fields: Any) -> None:
    linked = [{"rel": rel, "href": href, "type": _JSON} for rel, href in links]
    document = {"type": kind, "stac_version": "1.1.0", "id": name, **fields, "links": linked}
    write_atomically(path, json.dumps(document, indent=1).encode())


def _stamp(time: datetime) -> str:
    return time.isoformat().replace("+00:00", "Z")
