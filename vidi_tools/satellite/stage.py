"""Fetch every pass over each patch, and store the patches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, time
from functools import partial
from pathlib import Path

import numpy as np
import shapely

from vidi_tools import jobs
from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.scenes import (
    MASK_FILE,
    SCENE_TIME_FORMAT,
    Scene,
    patch_folder,
    scenes_of,
)
from vidi_tools.errors import VidiError
from vidi_tools.media.rasters import read_bands, write_raster
from vidi_tools.records.patches import BANDS, CLOUD_CLASSES, SCENE_WINDOW, Patch
from vidi_tools.satellite import catalogue
from vidi_tools.satellite.backend import ONE_PASS, Backend, Pass, passes_of
from vidi_tools.satellite.grid import UNMAPPED, Grid, outline
from vidi_tools.satellite.options import SatelliteOptions
from vidi_tools.satellite.plan import joined, plan_sequences

_PASSES_AT_ONCE, _COLUMNS_AT_ONCE = 3, 18  # Blocks are kept for a row of patches of each pass.
_CLEAR = 0.2  # the most of a clear scene that is cloud or black


@dataclass(frozen=True)
class SatelliteResult:
    """The run's patches as they are now stored."""

    patches: list[Patch]
    fetched: int  # scenes


def fetch_sequences(
    corpus: Corpus, options: SatelliteOptions, progress: jobs.Progress | None = None
) -> SatelliteResult:
    """Fetch what is not on disk. After an error, what had arrived is kept."""
    plan, progress = plan_sequences(corpus, options), progress or jobs.Progress()
    backend, root, fetched = _backend(options), corpus.root, 0
    with backend.session():
        tasks = _tasks(backend, root, plan.patches)
        for patch in plan.patches:
            _write_mask(root, plan.grid, patch)
        patches = _store(corpus, plan.patches)
        progress.start("fetching", sum(len(patches) for _, patches in tasks), "scene")
        at_once = min(max(_COLUMNS_AT_ONCE // len({p.x for p in patches}), 1), _PASSES_AT_ONCE)
        work: Callable[..., Iterable[bool]] = partial(_fetch, backend, root)
        engine = jobs.current_engine()
        # Sentinel Hub does its own computing, and its credentials and pace stay here.
        if not engine.is_local and options.backend != "sentinelhub":
            work, at_once = engine.offload(partial(_in_session, backend, root)), engine.workers
        try:
            for batch in jobs.stream_events(work, tasks, at_once):
                fetched += sum(batch)
                progress.advance(len(batch))
        finally:
            patches = _store(corpus, patches)
    return SatelliteResult(patches, fetched)


def _backend(options: SatelliteOptions) -> Backend:
    if options.backend == "sentinelhub":
        from vidi_tools.satellite.hub import Hub

        return Hub()
    from vidi_tools.satellite.cogs import Cogs

    return Cogs(options.catalogue, options.collection)


def _tasks(
    backend: Backend, root: Path, patches: Sequence[Patch]
) -> list[tuple[Pass, list[Patch]]]:
    """Each pass, with the patches that it covers and that lack it."""
    squares = [outline(patch) for patch in patches]
    first = datetime.combine(min(patch.day for patch in patches) - SCENE_WINDOW, time.min, UTC)
    last = datetime.combine(
        max(patch.day for patch in patches) + SCENE_WINDOW, time(23, 59, 59), UTC
    )
    if not (
        passes := passes_of(backend.search(shapely.total_bounds(squares).tolist(), first, last))
    ):
        raise VidiError(
            f"there is no Sentinel-2 L2A scene of this place from {first.date()} to {last.date()}. "
            "Check the date: most of the world has none before 2017."
        )
    done, tasks = [_times_on_disk(root, patch) for patch in patches], []
    for one in passes:
        shapes = [item.get("geometry") for item in one.items]
        footprints = [shapely.make_valid(shapely.geometry.shape(s)) for s in shapes if s]
        lacking = [
            patch
            for patch, square, times in zip(patches, squares, done, strict=True)
            if abs(one.time.date() - patch.day) <= SCENE_WINDOW
            and all(abs(one.time - each) > ONE_PASS for each in times)
            and (not footprints or shapely.intersects(footprints, square).any())
        ]
        tasks += [(one, lacking)] * bool(lacking)
    return tasks


def _times_on_disk(root: Path, patch: Patch) -> list[datetime]:
    empty = (
        datetime.strptime(path.stem, SCENE_TIME_FORMAT)
        for path in patch_folder(root, patch).glob("*.empty")
    )
    return [scene.time for scene in scenes_of(root, patch)] + [
        each.replace(tzinfo=UTC) for each in empty
    ]


def _fetch(backend: Backend, root: Path, task: tuple[Pass, list[Patch]]) -> Iterator[bool]:
    """Write each patch's scene, and say whether the pass had any of it."""
    one, patches = task
    for (bands, notes), patch in zip(backend.read(one, patches), patches, strict=True):
        path = patch_folder(root, patch) / f"{one.time:{SCENE_TIME_FORMAT}}.tif"
        if valid := np.count_nonzero(bands[-1]):
            facts = {
                "vidi:bytes": write_raster(path, patch, bands, BANDS, 0),
                "vidi:cloud": round(np.isin(bands[-1], CLOUD_CLASSES).sum() / valid, 4),
                "vidi:black": round(1 - valid / bands[-1].size, 4),
                "vidi:items": sorted(item["id"] for item in one.items),
            }
            catalogue.write_item(path, patch, one.time, facts | notes)
        else:
            path.with_suffix(".empty").touch()
        yield bool(valid)


def _in_session(backend: Backend, root: Path, task: tuple[Pass, list[Patch]]) -> list[bool]:
    with backend.session():
        return list(_fetch(backend, root, task))


def _write_mask(root: Path, grid: Grid, patch: Patch) -> None:
    mask, path = grid.mask(patch)[None], patch_folder(root, patch) / MASK_FILE
    if path.exists():  # from another area's map
        before = read_bands(path)
        mask = np.where((mask == UNMAPPED) | (before == 1), before, mask)
    write_raster(path, patch, mask, ["flood"], UNMAPPED)


def _store(corpus: Corpus, patches: Sequence[Patch]) -> list[Patch]:
    scenes = {patch.id: scenes_of(corpus.root, patch) for patch in patches}
    with corpus.edit() as edit:
        table = edit.table(Patch)
        for patch in patches:
            found = {
                "scenes": len(scenes[patch.id]),
                "days_to_clear": _days_to_clear(patch, scenes[patch.id]),
            }
            edit.put(
                joined(table.get(patch.id), patch).replace(
                    date=patch.date, **found if scenes[patch.id] else {}
                )
            )
    for patch in patches:
        catalogue.write_collection(corpus.root, patch, scenes[patch.id])
    catalogue.write_catalogue(corpus.root, table.values())
    return [table[patch.id] for patch in patches]


def _days_to_clear(patch: Patch, scenes: Sequence[Scene]) -> int | None:
    clear = (s.time.date() for s in scenes if (1 - s.cloud) * (1 - s.black) >= 1 - _CLEAR)
    return min(((day - patch.day).days for day in clear if day >= patch.day), default=None)
