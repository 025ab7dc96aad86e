"""Scan recordings on the current engine, a section at a time, and keep each section's scan."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from vidi_tools import jobs
from vidi_tools.corpus.local.cache import Cache
from vidi_tools.media.errors import MediaError
from vidi_tools.media.timing import TimeSpan
from vidi_tools.propose.recordings import RecordCache, Recording, describe_file, duration_of
from vidi_tools.records.videos import is_local
from vidi_tools.sources.failures import SourceError
from vidi_tools.sources.registry import ProviderRegistry
from vidi_tools.spans.scan import VERSION, Scan, divide_into_sections, join_scans, scan_section

if TYPE_CHECKING:
    from vidi_tools.spans.judge import Judge


class _Section(NamedTuple):
    recording: Recording
    span: TimeSpan

    @property
    def key(self) -> str:
        return f"{self.recording.identity} {self.span.start} {self.span.end}"


class Scanner:
    """Scans recordings with one judge, or with none. A section is never scanned twice."""

    def __init__(self, root: Path, judge: Judge | None) -> None:
        mark = judge.mark if judge else "plain"
        self._scans = RecordCache(Cache.for_method(root, "scans", VERSION, mark), Scan)
        self._recordings = RecordCache(Cache.for_method(root, "recordings", VERSION), Recording)
        self._files = RecordCache(Cache.for_method(root, "file hashes", VERSION), Recording)
        self._engine = jobs.current_engine()
        self._scan_section = self._engine.offload(partial(scan_section, judge=judge))

    def describe_files(
        self, paths: Sequence[Path], progress: jobs.Progress
    ) -> dict[Path, Recording | SourceError]:
        """Return the recording in each file, or the reason why it has none."""

        def describe(path: Path) -> list[tuple[Path, Recording | SourceError]]:
            try:
                return [(path, describe_file(path, self._files))]
            except SourceError as error:
                return [(path, error)]

        progress.start("reading", len(paths), "file")
        described: dict[Path, Recording | SourceError] = {}
        for finished in jobs.stream_events(describe, paths, jobs.available_cores()):
            described.update(finished)
            progress.advance(len(finished))
        return {path: described[path] for path in paths}

    @contextmanager
    def open_online(
        self, video: str, providers: ProviderRegistry, scratch: Path
    ) -> Iterator[Recording]:
        """Yield an online video, with a preview unless it has been scanned. Raise `SourceError`."""
        known = self._recordings.load(video, video)
        if known and not self._unscanned(known):
            yield known
            return
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            preview = Path(folder, "preview")
            providers.download_preview(video, preview)
            duration = duration_of(preview)
            self._recordings.save(video, video, Recording(video, duration))
            yield Recording(video, duration, preview)

    def scan(self, recordings: Sequence[Recording], progress: jobs.Progress) -> None:
        """Scan the sections that have not been. `progress` advances by the seconds of video."""
        sections = [section for each in recordings for section in self._unscanned(each)]
        for seconds in jobs.stream_events(self._scan_and_save, sections, self._engine.workers):
            progress.advance(sum(seconds))

    def seconds_left(self, recordings: Sequence[Recording]) -> int:
        """Return how much video `scan` has yet to go through."""
        return sum(_seconds(section) for each in recordings for section in self._unscanned(each))

    def result(self, recording: Recording) -> Scan:
        """Return the whole scan of a recording. Raise `SourceError` if a section has failed."""
        scans = [self._load(section) for section in _sections(recording)]
        if None in scans:
            raise SourceError("unreadable", "it could not be decoded. Check that it plays")
        return join_scans([scan for scan in scans if scan])

    def _unscanned(self, recording: Recording) -> list[_Section]:
        return [section for section in _sections(recording) if not self._load(section)]

    def _load(self, section: _Section) -> Scan | None:
        return self._scans.load(section.key, section.recording.video)

    def _scan_and_save(self, section: _Section) -> Iterator[int]:
        recording = section.recording
        assert recording.path, "a recording with sections to scan has a file"
        try:
            scan = self._scan_section(
                recording.path, section.span, is_preview=not is_local(recording.video)
            )
        except MediaError:
            pass  # `result` reports it, and the next run tries again.
        else:
            self._scans.save(section.key, recording.video, scan)
        yield _seconds(section)


def _sections(recording: Recording) -> list[_Section]:
    return [_Section(recording, span) for span in divide_into_sections(recording.duration)]


def _seconds(section: _Section) -> int:
    return round(section.span.end - section.span.start)
