"""The folder of each patch, under sequences/: a GeoTIFF and a STAC item for each scene."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from vidi_tools.corpus.store.text_files import read_json
from vidi_tools.records.patches import SCENE_WINDOW, Patch

SEQUENCES_FOLDER = "sequences"

MASK_FILE = "flood.tif"  # 1 is flood, 0 is dry, and 255 was not mapped

SCENE_TIME_FORMAT = "%Y%m%dT%H%M"


@dataclass(frozen=True)
class Scene:
    """One acquisition of a patch. The shares run from 0 to 1."""

    path: Path
    time: datetime
    cloud: float  # of the pixels that have data
    black: float


def patch_folder(root: Path, patch: Patch) -> Path:
    """Where a patch's files are."""
    return root / SEQUENCES_FOLDER / patch.id


def scenes_of(root: Path, patch: Patch) -> list[Scene]:
    """The scenes that are on disk and whole, in time order."""
    scenes = []
    for item in sorted(patch_folder(root, patch).glob("[0-9]*.json")):
        facts, path = read_json(item)["properties"], item.with_suffix(".tif")
        time = datetime.fromisoformat(facts["datetime"])
        is_whole = path.exists() and path.stat().st_size == facts["vidi:bytes"]
        if (
            is_whole and abs(time.date() - patch.day) <= SCENE_WINDOW
        ):  # The date may have been corrected.
            scenes.append(Scene(path, time, facts["vidi:cloud"], facts["vidi:black"]))
    return scenes
