"""Decide which clips to fetch, run the work, and store what comes of it."""

import contextlib
import shutil
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vidi_tools import jobs
from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.clip_files import (
    CLIPS_FOLDER,
    clip_file_name,
    fetch_failures,
    files_on_disk,
)
from vidi_tools.corpus.local.settings import local_folders
from vidi_tools.errors import InvalidError, VidiError
from vidi_tools.records.clips import Clip
from vidi_tools.records.videos import short_name, youtube_id
from vidi_tools.sources.failures import GONE_FROM_HERE, SourceError
from vidi_tools.sources.local import LocalFiles
from vidi_tools.sources.notes import gone_facts, note_sources
from vidi_tools.sources.youtube import Sites

if TYPE_CHECKING:
    from vidi_tools.fetch.work import Event, Outcome, Worker

_RESULTS = ("short", "empty")  # reasons that, like a dead video, a new run would not change
_GIVE_UP_AFTER = 10  # videos in a row that the network fails


@dataclass
class Downloads:
    """What became of the clips of a run. The counters are by reason."""

    fetched: int = 0
    already: int = 0
    gone: Counter[str] = field(default_factory=Counter)
    left: Counter[str] = field(default_factory=Counter)  # a new run may get these


@dataclass(frozen=True)
class Plan:
    """The clips to fetch, a list for each source."""

    sources: list[list[Clip]]
    already: int
    gone: Counter[str]

    @property
    def clips(self) -> int:
        """How many clips."""
        return sum(map(len, self.sources))

    @property
    def requests(self) -> int:
        """How many paced requests they take."""
        return sum(bool(youtube_id(clips[0].video)) for clips in self.sources)


def plan(corpus: Corpus, clips: Sequence[Clip], vantage: str, retry: bool) -> Plan:
    """Leave out what is on disk and, unless `retry`, what is known to be gone."""
    files = files_on_disk(corpus, clips)
    missing = sorted((clip for clip in clips if clip.id not in files), key=lambda clip: clip.order)
    reasons, sources = fetch_failures(corpus, missing), corpus.sources()
    tried = corpus.index.state("failures")
    wanted, gone = defaultdict(list), Counter[str]()
    for clip in missing:
        reason = reasons.get(clip.id, "")
        if reason in GONE_FROM_HERE:
            settled = f"{clip.video} {vantage}" in tried
        else:
            settled = reason in _RESULTS or (
                clip.video in sources and bool(sources[clip.video].gone)
            )
        if settled and not retry:
            gone[reason] += 1
        else:
            wanted[clip.video if clip.start is not None else clip.id].append(clip)
    # What failed before goes last, so that it never holds up the rest.
    ordered = sorted(wanted.values(), key=lambda clips: clips[0].id in reasons)
    return Plan(ordered, len(files), gone)


@contextlib.contextmanager
def workspace(corpus: Corpus, progress: jobs.Progress) -> Iterator[Path]:
    """A folder for unfinished files, held by one run at a time: two would double the pace."""
    import filelock

    (corpus.root / CLIPS_FOLDER).mkdir(exist_ok=True)
    (corpus.root / ".vidi").mkdir(exist_ok=True)
    lock = filelock.FileLock(corpus.root / ".vidi/fetch.lock")
    try:
        lock.acquire(timeout=0)
    except filelock.Timeout:
        progress.say("Another fetch is running in this corpus. Waiting for it to end.")
        lock.acquire()
    scratch = (
        corpus.root / CLIPS_FOLDER / ".partial"
    )  # on the clips' own disk, so that a rename works
    try:
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir(exist_ok=True)
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        lock.release()


class Fetcher:
    """The one writer of a run."""

    def __init__(
        self, corpus: Corpus, sites: Sites, scratch: Path, progress: jobs.Progress, cutters: int
    ) -> None:
        self.corpus, self.downloads = corpus, Downloads()
        self._sites, self._scratch, self._progress = sites, scratch, progress
        self._cutters = cutters
        self._facts: dict[str, dict[str, Any]] = defaultdict(dict)
        self._next_save = 0.0
        self._unreachable: set[str] = set()
        self._last_reported: SourceError | None = None

    def run(
        self,
        sources: Sequence[list[Clip]],
        advance: Callable[[], None] = lambda: None,
        work: Callable[[Worker, list[Clip]], Iterable[Event]] | None = None,
    ) -> None:
        """Fetch the clips of each source, or give them to another kind of `work`."""
        from vidi_tools.fetch.work import Outcome, Worker
        from vidi_tools.media.cut import cut_clip

        files = LocalFiles(local_folders(self.corpus.root))
        cutters = ThreadPoolExecutor(self._cutters)
        worker = Worker(
            self._sites, files, cutters, self._scratch, jobs.current_engine().offload(cut_clip)
        )
        try:
            # More sources under way than cutters, so that none waits for the network.
            each = (lambda clips: work(worker, clips)) if work else worker
            for events in jobs.stream_events(each, sources, self._cutters + 2):
                outcomes = []
                for event in events:
                    if isinstance(event, Outcome):
                        outcomes.append(event)
                    else:
                        self._facts[event.video].update(event.facts)
                self._store(outcomes, advance)
        finally:
            cutters.shutdown(wait=False, cancel_futures=True)
            self._save_facts()

    def _store(self, outcomes: list[Outcome], advance: Callable[[], None]) -> None:
        sizes: dict[str, int] = {}
        reasons: dict[str, str | None] = {}
        for outcome in outcomes:
            if isinstance(outcome.result, SourceError):
                reasons |= self._note_failure(outcome.clip, outcome.result)
        # Titles go first: a clip on disk is never asked about again. On a large corpus, saves are
        # spaced to take a tenth of the time.
        if (began := time.monotonic()) >= self._next_save:
            # A file that someone is halfway through editing must not end a run of hours.
            with contextlib.suppress(InvalidError):
                self._save_facts()
            spent = time.monotonic() - began
            self._next_save = began + 10 * spent if spent > 0.1 else 0
        for outcome in outcomes:
            if isinstance(outcome.result, Path):
                name = clip_file_name(outcome.clip)
                sizes[name], reasons[outcome.clip.media_key] = outcome.result.stat().st_size, None
                outcome.result.replace(self.corpus.root / CLIPS_FOLDER / name)
                self.downloads.fetched += 1
                self._unreachable.clear()
            advance()
        with self.corpus.index.locked():
            self.corpus.index.set_state("downloads", sizes)
            self.corpus.index.set_state("failures", reasons)
        if len(self._unreachable) >= _GIVE_UP_AFTER:
            raise VidiError(
                f"the network failed for {_GIVE_UP_AFTER} videos in a row. "
                "Progress is saved: check the connection and run it again."
            )

    def _note_failure(self, clip: Clip, failure: SourceError) -> dict[str, str | None]:
        """Count and report a failure, and return what to remember of it on this machine."""
        settled = failure.is_gone or failure.reason in _RESULTS
        (self.downloads.gone if settled else self.downloads.left)[failure.reason] += 1
        if not settled and failure is not self._last_reported:
            self._progress.say(f"{short_name(clip.video)}: {failure}")
        self._last_reported = failure
        if failure.reason == "network" and youtube_id(clip.video):
            self._unreachable.add(clip.video)
        if failure.is_gone:
            self._facts[clip.video].update(gone_facts(failure))
            return {f"{clip.video} {self._sites.client.vantage}": failure.reason}
        # `short` follows from the duration in sources.csv.
        return {clip.media_key: None if failure.reason == "short" else failure.reason}

    def _save_facts(self) -> None:
        if self._facts:
            with self.corpus.edit() as edit:
                note_sources(edit, self._facts)
            self._facts.clear()
