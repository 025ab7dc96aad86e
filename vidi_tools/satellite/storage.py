"""Store what a fetch gives: scenes and flood masks under sequences/, and the patches' rows."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.scenes import (
    MASK_FILE,
    SCENE_TIME_FORMAT,
    Scene,
    patch_folder,
    scenes_of,
)
from vidi_tools.media.rasters import Raster, read_bands, write_raster
from vidi_tools.records.patches import BANDS, CLOUD_CLASSES, Patch
from vidi_tools.satellite import catalogue
from vidi_tools.satellite.backend import SCL_BAND, Overpass, SceneData
from vidi_tools.satellite.grid import MASK_FLOOD, MASK_UNMAPPED
from vidi_tools.satellite.plan import merge_patch, with_labels_of

# A file with this suffix records that an overpass had no data for a patch, so no run asks again.
_EMPTY_SUFFIX = ".empty"
_MIN_CLEAR_FRACTION = 0.8  # of a clear scene is neither cloud nor missing


def write_scene(root: Path, patch: Patch, overpass: Overpass, scene: SceneData) -> bool:
    """Write a scene's GeoTIFF and STAC item, and return True.

    If the scene has no data at all, write only a marker and return False.
    """
    path = patch_folder(root, patch) / f"{overpass.time:{SCENE_TIME_FORMAT}}.tif"
    classification: Raster = scene.bands[SCL_BAND]
    data_pixels = np.count_nonzero(classification)
    if not data_pixels:
        path.with_suffix(_EMPTY_SUFFIX).touch()
        return False

    file_size = write_raster(path, patch, scene.bands, BANDS, nodata=0)
    is_cloud = np.isin(classification, CLOUD_CLASSES)
    cloud_pixels = np.count_nonzero(is_cloud)
    properties = {
        "vidi:bytes": file_size,
        "vidi:cloud": round(cloud_pixels / data_pixels, 4),
        "vidi:black": round(1 - data_pixels / classification.size, 4),
        "vidi:items": sorted(item["id"] for item in overpass.items),
        **scene.properties,
    }
    catalogue.write_item(path, patch, overpass.time, properties)
    return True


def fetched_times(root: Path, patch: Patch) -> list[datetime]:
    """Return the times of the overpasses already fetched for a patch, empty ones included."""
    times = [scene.time for scene in scenes_of(root, patch)]
    for marker in patch_folder(root, patch).glob(f"*{_EMPTY_SUFFIX}"):
        time = datetime.strptime(marker.stem, SCENE_TIME_FORMAT)
        times.append(time.replace(tzinfo=UTC))
    return times


def write_mask(root: Path, patch: Patch, mask: Raster, replace: bool = False) -> None:
    """Write a patch's (512, 512) flood mask, merged with any that another area's map left.

    The stored mask keeps its floods, and fills in the ground that the new one has not mapped. With
    `replace`, nothing of it is kept.
    """
    path = patch_folder(root, patch) / MASK_FILE
    if path.exists() and not replace:
        stored: Raster = read_bands(path)[0]
        is_unmapped: Raster = mask == MASK_UNMAPPED
        was_flooded: Raster = stored == MASK_FLOOD
        mask = np.where(is_unmapped | was_flooded, stored, mask)
    write_raster(path, patch, mask[np.newaxis], ["flood"], nodata=MASK_UNMAPPED)


def store_patches(
    corpus: Corpus, patches: Sequence[Patch], relabelled: Sequence[Patch] = ()
) -> list[Patch]:
    """Update the patches' rows and the STAC catalogue from the scenes on disk; return the rows.

    In the same write, the labels of `relabelled` replace the stored ones.
    """
    scenes = {patch.id: scenes_of(corpus.root, patch) for patch in patches}
    with corpus.edit() as edit:
        stored = edit.table(Patch)
        for patch in patches:
            edit.put(_updated_row(stored.get(patch.id), patch, scenes[patch.id]))
        for patch in relabelled:
            edit.put(with_labels_of(patch, stored.get(patch.id, patch)))
    for patch in patches:
        catalogue.write_collection(corpus.root, patch, scenes[patch.id])
    catalogue.write_catalogue(corpus.root, stored.values())
    return [stored[patch.id] for patch in patches]


def _updated_row(stored: Patch | None, patch: Patch, scenes: Sequence[Scene]) -> Patch:
    """Return a patch merged with its stored row, and with the counts of its scenes on disk."""
    row = merge_patch(stored, patch).replace(date=patch.date)
    if not scenes:  # The stored counts stay: the scenes may be on someone else's machine.
        return row
    return row.replace(scenes=len(scenes), days_to_clear=_days_to_clear(patch, scenes))


def _days_to_clear(patch: Patch, scenes: Sequence[Scene]) -> int | None:
    """Return the days from the event to the first clear scene on or after it, if there is one."""
    days = [(scene.time.date() - patch.day).days for scene in scenes if _is_clear(scene)]
    return min((day for day in days if day >= 0), default=None)


def _is_clear(scene: Scene) -> bool:
    clear_fraction = (1 - scene.cloud) * (1 - scene.black)
    return clear_fraction >= _MIN_CLEAR_FRACTION
