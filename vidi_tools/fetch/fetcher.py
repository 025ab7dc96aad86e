"""Run a fetch: make clips on many threads, and record the results on the calling thread."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from vidi_tools import jobs
from vidi_tools.corpus.local.receipts import Receipt
from vidi_tools.errors import VidiError
from vidi_tools.fetch.events import ClipFailed, ClipMade, Event, SourceOpened
from vidi_tools.fetch.recorder import Recorder
from vidi_tools.records.clips import Clip
from vidi_tools.sources.registry import ProviderRegistry

_MAX_DEFAULT_PARALLEL_CUTS = 4  # on this machine, to keep memory under 500 MB
_EXTRA_OPEN_SOURCES = 2  # beyond the number of parallel cuts, so that no cut waits for the network
_MAX_UNREACHABLE_VIDEOS = 10


class Fetcher:
    """Fetches clips into a corpus. `parallel_cuts` is by default what suits the engine in use."""

    def __init__(
        self,
        providers: ProviderRegistry,
        recorder: Recorder,
        scratch: Path,
        parallel_cuts: int | None = None,
    ) -> None:
        self._providers = providers
        self._recorder = recorder
        self._scratch = scratch
        self._parallel_cuts = parallel_cuts or _default_parallel_cuts()
        self._unreachable_videos: set[str] = set()  # since the last clip that was made

    def fetch(
        self,
        sources: Sequence[list[Clip]],
        progress: jobs.Progress | None = None,
        upgrades: Mapping[str, Receipt] | None = None,
    ) -> None:
        """Fetch clips, given as one list for each source. `progress` advances once a clip."""
        from vidi_tools.fetch.clip_maker import ClipMaker

        progress = progress or jobs.Progress()
        open_sources = self._parallel_cuts + _EXTRA_OPEN_SOURCES
        try:
            with ClipMaker(
                self._providers, self._scratch, self._parallel_cuts, upgrades or {}
            ) as maker:
                for events in jobs.stream_events(maker.make_clips, sources, open_sources):
                    self._recorder.record(events)
                    for event in events:
                        if not isinstance(event, SourceOpened):
                            progress.advance()
                    self._stop_if_offline(events)
        finally:
            self._recorder.save_source_rows()

    def _stop_if_offline(self, events: Sequence[Event]) -> None:
        """Raise an error once the network has failed for too many videos in a row."""
        if any(isinstance(event, ClipMade) for event in events):
            self._unreachable_videos.clear()
            return
        for event in events:
            if isinstance(event, ClipFailed) and event.error.reason == "network":
                video = event.clip.video
                if self._providers.provider_for(video).is_always_online:
                    self._unreachable_videos.add(video)
        if len(self._unreachable_videos) >= _MAX_UNREACHABLE_VIDEOS:
            raise VidiError(
                f"the network failed for {_MAX_UNREACHABLE_VIDEOS} videos in a row. "
                "Progress is saved: check the connection and run it again."
            )


def _default_parallel_cuts() -> int:
    engine = jobs.current_engine()
    if engine.is_local:
        return min(engine.workers, _MAX_DEFAULT_PARALLEL_CUTS)
    return engine.workers
