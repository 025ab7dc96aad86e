"""Run a satellite fetch: plan the patches, download their missing scenes, and store them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from vidi_tools import jobs
from vidi_tools.corpus import Corpus
from vidi_tools.errors import VidiError
from vidi_tools.records.patches import Patch
from vidi_tools.satellite.backend import Backend, MissingFile
from vidi_tools.satellite.downloads import (
    Download,
    SceneOutcome,
    find_downloads,
    run_download,
    run_download_on_worker,
)
from vidi_tools.satellite.options import SatelliteOptions
from vidi_tools.satellite.plan import plan_sequences
from vidi_tools.satellite.storage import store_patches, write_mask

_MAX_THREADS = 3  # each downloads one overpass
# GDAL's cache keeps the blocks of one row of patches for each thread, and has room for this many.
_MAX_CACHED_PATCHES = 18


@dataclass(frozen=True)
class SatelliteResult:
    """The outcome of a satellite fetch."""

    patches: list[Patch]  # the run's patches, as they are now stored
    fetched: int  # the scenes that this run downloaded
    # The ids of the catalogue's items that were left out, as they lack a band's GeoTIFF.
    skipped_items: list[str] = field(default_factory=list)
    # The stored patches of the event whose label `min_flood` or `relabel` changed.
    relabelled: list[Patch] = field(default_factory=list)

    @property
    def without_clear_scene(self) -> int:
        """The number of patches that have no clear scene on or after the event's day."""
        return sum(patch.days_to_clear is None for patch in self.patches)


def fetch_sequences(
    corpus: Corpus, options: SatelliteOptions, progress: jobs.Progress | None = None
) -> SatelliteResult:
    """Fetch the scenes around a flood that are not yet on disk, and store their patches.

    After an error the scenes that had arrived are kept, so the next call resumes.
    """
    progress = progress or jobs.Progress()
    plan = plan_sequences(corpus, options)
    backend = _create_backend(options)
    with backend.session():
        found = find_downloads(backend, corpus.root, plan.patches)
        downloads = found.downloads
        for patch in plan.patches:
            write_mask(corpus.root, patch, plan.grid.mask(patch), replace=options.relabel)
        replaced = plan.patches if options.relabel else []
        patches = store_patches(corpus, plan.patches, [*plan.relabelled, *replaced])

        progress.start("fetching", sum(len(download.patches) for download in downloads), "scene")
        # Sentinel Hub does its own computing, and its credentials and pace stay on this machine.
        if jobs.current_engine().is_local or options.backend == "sentinelhub":
            batches = _download_on_threads(backend, corpus.root, downloads, patches)
        else:
            batches = _download_on_cluster(backend, corpus.root, downloads)
        outcomes: list[SceneOutcome] = []
        try:
            for batch in batches:
                outcomes += batch
                progress.advance(len(batch))
        finally:
            patches = store_patches(corpus, patches)
    _report_missing_files(outcomes)
    return SatelliteResult(patches, outcomes.count(True), found.skipped_items, plan.relabelled)


def _report_missing_files(outcomes: Sequence[SceneOutcome]) -> None:
    """Raise a `VidiError` if a scene is left because the server lacks one of its files."""
    missing = [outcome for outcome in outcomes if isinstance(outcome, MissingFile)]
    if missing:
        raise VidiError(
            f"a band could not be read: the server lacks a file of {missing[0].item_id}. Scenes "
            f"left: {len(missing):,}. All others are stored, and a later run tries these again."
        )


def _create_backend(options: SatelliteOptions) -> Backend:
    """Return the chosen back end. Only its own libraries, which load slowly, are imported."""
    if options.backend == "sentinelhub":
        from vidi_tools.satellite.sentinel_hub import SentinelHubBackend

        return SentinelHubBackend()

    from vidi_tools.satellite.earth_search import EarthSearchBackend

    return EarthSearchBackend(options.catalogue, options.collection)


def _download_on_threads(
    backend: Backend, root: Path, downloads: Sequence[Download], patches: Sequence[Patch]
) -> Iterator[list[SceneOutcome]]:
    """Run the downloads here, and yield the outcomes of each batch of finished scenes."""
    patches_per_row = len({patch.x for patch in patches})
    rows_that_fit = max(_MAX_CACHED_PATCHES // patches_per_row, 1)
    threads = min(rows_that_fit, _MAX_THREADS)
    return jobs.stream_events(partial(run_download, backend, root), downloads, threads)


def _download_on_cluster(
    backend: Backend, root: Path, downloads: Sequence[Download]
) -> Iterator[list[SceneOutcome]]:
    """Run the downloads on a cluster, and yield the outcomes of each batch of finished scenes."""
    engine = jobs.current_engine()
    work = engine.offload(partial(run_download_on_worker, backend, root))
    return jobs.stream_events(work, downloads, engine.workers)
