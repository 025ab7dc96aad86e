"""The satellite sequences as a STAC catalogue whose items carry their label and part."""

from typing import Any

from vidi_tools.corpus.local.scenes import MASK_FILE, SEQUENCES_FOLDER, patch_folder, scenes_of
from vidi_tools.corpus.splits.sequences import placed_patches
from vidi_tools.corpus.store.text_files import read_json
from vidi_tools.export.bundle import Bundle, as_json
from vidi_tools.records.patches import Patch


def stac(bundle: Bundle) -> None:
    """With no media there is no scene to describe, so only sequences.jsonl is written."""
    root, rows, children = bundle.corpus.root, [], set()
    parts = placed_patches(bundle.corpus, bundle.split)
    for patch in sorted(bundle.corpus.rows(Patch), key=lambda patch: patch.id):
        facts: dict[str, Any] = patch.values() | {"split": parts.get(patch.id)}
        rows.append(facts | {"bounds": patch.bounds})
        if not bundle.media:
            continue
        if not (scenes := scenes_of(root, patch)):
            bundle.lacking[patch.id] = "is listed, but is not on disk"
            continue
        added = {
            f"vidi:{key}": facts[key] for key in ("event", "labels", "flood_fraction", "split")
        }
        folder = patch_folder(root, patch)
        collection = read_json(folder / "collection.json") | added
        items = [{"rel": "item", "href": f"./{scene.path.stem}.json"} for scene in scenes]
        collection["links"] = [
            link for link in collection["links"] if link["rel"] != "item"
        ] + items
        bundle.files |= {
            f"{patch.id}/collection.json": as_json(collection),
            f"{patch.id}/{MASK_FILE}": folder / MASK_FILE,
        }
        for scene in scenes:
            item = read_json(scene.path.with_suffix(".json"))
            item["properties"] |= added
            bundle.files |= {
                f"{patch.id}/{scene.path.stem}.json": as_json(item),
                f"{patch.id}/{scene.path.name}": scene.path,
            }
        children.add(f"./{patch.id}/collection.json")
    bundle.files["sequences.jsonl"], bundle.count = as_json(*rows), len(rows)
    if children:
        catalogue = read_json(root / SEQUENCES_FOLDER / "catalog.json")
        catalogue["links"] = [
            link
            for link in catalogue["links"]
            if link["rel"] != "child" or link["href"] in children
        ]
        bundle.files["catalog.json"] = as_json(catalogue)
