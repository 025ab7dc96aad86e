"""Make the clips of one source: get their footage from its provider, and cut it.

Nothing here reads or writes the corpus. The files stay in the scratch folder, where they do not yet
count as fetched. This module loads PyAV, so it is imported late.
"""

import tempfile
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Self

from vidi_tools import jobs
from vidi_tools.corpus.local.clip_files import clip_file_name
from vidi_tools.corpus.local.receipts import Receipt
from vidi_tools.fetch.events import ClipEvent, ClipFailed, ClipMade, Event, SourceOpened
from vidi_tools.fetch.upgrades import Upgrades
from vidi_tools.fileio.atomic import flush_to_disk
from vidi_tools.media.clip_quality import measure_file
from vidi_tools.media.cut import NoFramesError, cut_clip
from vidi_tools.media.errors import MediaError
from vidi_tools.records.clips import Clip
from vidi_tools.records.stream_quality import Offer
from vidi_tools.sources.failures import SourceError
from vidi_tools.sources.provider import Candidate, OpenSource, TracksToCut
from vidi_tools.sources.registry import ProviderRegistry


class ClipMaker:
    """Downloads footage on the calling thread, while a pool of threads cuts what has arrived.

    Several threads may call `make_clips` at once. Use it as a context manager. `provisional` has
    the receipts, by media key, of the files that only a better stream may replace.
    """

    def __init__(
        self,
        providers: ProviderRegistry,
        scratch: Path,
        parallel_cuts: int,
        provisional: Mapping[str, Receipt],
    ) -> None:
        self._upgrades = Upgrades(provisional)
        self._providers = providers
        self._scratch = scratch
        self._cutting_pool = ThreadPoolExecutor(parallel_cuts)
        # With `--engine ray` this runs on another machine, so its arguments must pickle.
        self._cut_clip = jobs.current_engine().offload(cut_clip)
        self._measure_file = jobs.current_engine().offload(measure_file)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._cutting_pool.shutdown(wait=False, cancel_futures=True)

    def make_clips(self, clips: Sequence[Clip]) -> Iterator[Event]:
        """Make the clips of one source, and yield the events as they happen.

        Those are a `SourceOpened` if the source has metadata, and a `ClipEvent` for each distinct
        span.
        """
        if put_off := self._upgrades.put_off(clips):
            yield from put_off
            return
        for event in self._make_with_fresh_urls(clips):
            yield self._upgrades.settle(event)

    def _make_with_fresh_urls(self, clips: Sequence[Clip]) -> Iterator[Event]:
        remaining = {clip.media_key: clip for clip in clips}
        remaining_at_refresh: int | None = None
        while remaining:
            refresh = remaining_at_refresh is not None
            try:
                for event in self._open_and_cut(list(remaining.values()), refresh=refresh):
                    if not isinstance(event, SourceOpened):
                        del remaining[event.clip.media_key]
                    yield event
            except (SourceError, MediaError) as error:
                failure = _as_source_error(error)
                # Get new URLs for as long as each set of them finishes at least one more clip.
                if failure.may_be_expired_url and remaining_at_refresh != len(remaining):
                    remaining_at_refresh = len(remaining)
                    continue
                for clip in remaining.values():
                    yield ClipFailed(clip, failure)
                return

    def _open_and_cut(self, clips: Sequence[Clip], *, refresh: bool) -> Iterator[Event]:
        """Make one attempt at a source's clips. An error that ends the attempt is raised."""
        video = clips[0].video
        provider = self._providers.provider_for(video)
        with tempfile.TemporaryDirectory(dir=self._scratch) as download_folder:
            source = provider.open(clips, Path(download_folder), refresh=refresh)
            kept = self._upgrades.not_improved_by(source.offer, clips)
            yield from kept.values()
            clips = [clip for clip in clips if clip.media_key not in kept]
            if not clips:
                return
            if metadata := source.metadata():
                yield SourceOpened(video, metadata)
            yield from self._cut_as_footage_arrives(source, clips)

    def _cut_as_footage_arrives(
        self, source: OpenSource, clips: Sequence[Clip]
    ) -> Iterator[ClipEvent]:
        cuts = deque[Future[ClipEvent]]()
        try:
            for clip in clips:
                candidates = source.footage_for(clip)
                # An image is only copied, so it need not queue for the pool.
                if clip.start is None:
                    yield self._make_clip(clip, candidates, source.offer)
                else:
                    cut = self._cutting_pool.submit(self._make_clip, clip, candidates, source.offer)
                    cuts.append(cut)
                while cuts and cuts[0].done():
                    yield cuts.popleft().result()
        finally:
            # This also runs after a failed download, so that what has arrived is not thrown away.
            for cut in cuts:
                yield cut.result()

    def _make_clip(
        self, clip: Clip, candidates: Iterable[Candidate], offer: Offer | None
    ) -> ClipEvent:
        """Make a clip from the first candidate that works, or else report the last one's error."""
        errors = []
        for candidate in candidates:
            if isinstance(candidate, SourceError):
                errors.append(candidate)
                continue
            try:
                staged_file = self._write_staged_file(clip, candidate.content)
            except MediaError as error:
                errors.append(candidate.error_if_damaged or _as_source_error(error))
            else:
                receipt = Receipt.for_file(staged_file)
                if offer and offer.withholds_better:
                    receipt = receipt.provisional(offer.quality)
                is_upgrade = self._upgrades.includes(clip)
                # Measuring adds little to a cut, but would take longer than copying an image.
                quality = None if clip.start is None else self._measure_file(staged_file)
                fields = candidate.fields_if_used
                return ClipMade(clip, staged_file, fields, receipt, is_upgrade, quality)
        return ClipFailed(clip, errors[-1])

    def _write_staged_file(self, clip: Clip, content: TracksToCut | Path) -> Path:
        """Cut or copy a clip into the scratch folder, and return its path once it is on disk."""
        staged_file = self._scratch / clip_file_name(clip)
        if isinstance(content, Path):
            from vidi_tools.media.stills import copy_or_convert

            copy_or_convert(content, staged_file)
        else:
            assert clip.start is not None and clip.end is not None, "an image is never cut"
            self._cut_clip(content.video, content.audio, clip.start, clip.end, staged_file)
        flush_to_disk(staged_file)
        return staged_file


def _as_source_error(error: SourceError | MediaError) -> SourceError:
    if isinstance(error, SourceError):
        return error
    reason = "empty" if isinstance(error, NoFramesError) else "damaged"
    return SourceError(reason, str(error))
