"""Run a fetch: make clips on many threads, and record the results on the calling thread."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from vidi_tools import jobs
from vidi_tools.corpus.local.receipts import Receipt
from vidi_tools.fetch.events import ClipFailed, ClipMade, Event, SourceOpened
from vidi_tools.fetch.recorder import Recorder
from vidi_tools.records.clips import Clip
from vidi_tools.sources.registry import ProviderRegistry
from vidi_tools.sources.streaks import FailureStreak

_MAX_DEFAULT_PARALLEL_CUTS = 4  # on this machine, to keep memory under 500 MB
_EXTRA_OPEN_SOURCES = 2  # beyond the number of parallel cuts, so that no cut waits for the network


class Fetcher:
    """Fetches clips into a corpus. `parallel_cuts` is by default what suits the engine in use.

    `earlier_failures` holds the reasons for which clips failed in earlier runs, by media key.
    """

    def __init__(
        self,
        providers: ProviderRegistry,
        recorder: Recorder,
        scratch: Path,
        parallel_cuts: int | None = None,
        *,
        earlier_failures: Mapping[str, str],
    ) -> None:
        self._providers = providers
        self._recorder = recorder
        self._scratch = scratch
        self._parallel_cuts = parallel_cuts or _default_parallel_cuts()
        self._earlier_failures = earlier_failures
        self._streak = FailureStreak()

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
                    self._stop_if_all_fail_alike(events)
        finally:
            self._recorder.save_source_rows()

    def _stop_if_all_fail_alike(self, events: Sequence[Event]) -> None:
        """Raise an error once too many videos of a dependable host have failed in the same way."""
        for event in events:
            match event:
                case ClipMade(clip) if self._has_dependable_host(clip):
                    self._streak.note_success()
                case ClipFailed(clip, error) if self._has_dependable_host(clip):
                    earlier_reason = self._earlier_failures.get(clip.media_key, "")
                    self._streak.note_failure(clip.video, error, earlier_reason)

    def _has_dependable_host(self, clip: Clip) -> bool:
        return self._providers.provider_for(clip.video).is_always_online


def _default_parallel_cuts() -> int:
    engine = jobs.current_engine()
    if engine.is_local:
        return min(engine.workers, _MAX_DEFAULT_PARALLEL_CUTS)
    return engine.workers
