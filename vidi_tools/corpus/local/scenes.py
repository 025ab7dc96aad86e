"""Find the satellite scenes that are on disk.

Each patch has a folder under sequences/. Each scene in it is a GeoTIFF with the pixels and a STAC
item, a JSON file with the metadata. Both are named after the time of the scene.
"""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from vidi_tools.corpus.store.text_files import read_json
from vidi_tools.records.patches import SCENE_WINDOW, Patch

SEQUENCES_FOLDER = "sequences"
MASK_FILE = "flood.tif"  # A patch's flood mask: 1 is flooded, 0 is dry, and 255 was not mapped.
SCENE_TIME_FORMAT = "%Y%m%dT%H%M"  # the stem of a scene's two files


@dataclass(frozen=True)
class Scene:
    """One satellite acquisition of a patch."""

    path: Path  # of the GeoTIFF
    time: datetime
    cloud: float  # the share of the pixels with data that are cloudy, from 0 to 1
    black: float  # the share of all pixels that have no data, from 0 to 1


def patch_folder(root: Path, patch: Patch) -> Path:
    """Return the folder of a patch's scenes and mask, in the corpus at `root`."""
    return root / SEQUENCES_FOLDER / patch.id


def scenes_of(root: Path, patch: Patch) -> list[Scene]:
    """Return the complete scenes on disk that lie within a patch's time window, in time order."""
    scenes = []
    for item_path in sorted(patch_folder(root, patch).glob("[0-9]*.json")):
        properties = read_json(item_path)["properties"]
        raster_path = item_path.with_suffix(".tif")
        time = datetime.fromisoformat(properties["datetime"])
        if not raster_path.exists() or raster_path.stat().st_size != properties["vidi:bytes"]:
            continue
        # The event's date may have been corrected since the scene was fetched.
        if abs(time.date() - patch.day) > SCENE_WINDOW:
            continue
        scenes.append(
            Scene(raster_path, time, cloud=properties["vidi:cloud"], black=properties["vidi:black"])
        )
    return scenes
