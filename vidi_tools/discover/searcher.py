"""Run searches, and store single shots of the videos that they find as proposed clips."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from vidi_tools.corpus import Corpus
from vidi_tools.discover.plan import VIDEOS_PER_QUERY, Search
from vidi_tools.discover.scanner import ScannedVideo, VideoScanner
from vidi_tools.errors import VidiError
from vidi_tools.jobs import Progress
from vidi_tools.records.clips import Clip
from vidi_tools.records.times import USUAL_LENGTH
from vidi_tools.records.videos import short_name
from vidi_tools.sources.failures import SourceError
from vidi_tools.sources.metadata import SourceFields, gone_today, needs_recheck, update_source_rows
from vidi_tools.sources.streaks import FailureStreak
from vidi_tools.sources.youtube import SearchResult, YouTube
from vidi_tools.spans.proposals import store_proposals

_SHORTEST_VIDEO_SECONDS = min(USUAL_LENGTH)  # the length of the shortest clip
_LONGEST_VIDEO_SECONDS = 3600  # Longer ones are streams and compilations, and slow to scan.
_MAX_FRUITLESS_QUERIES = 3  # A search ends when this many in a row bring no new result.


@dataclass
class SearchSummary:
    """What the searches of a run found."""

    videos: int = 0  # from which clips were proposed
    clips: int = 0
    skipped: Counter[str] = field(default_factory=Counter)  # videos, by reason
    failed: int = 0  # those of the skipped videos that a new run may get
    exhausted: list[str] = field(default_factory=list)  # the searches that ran out of videos


class _Hit(NamedTuple):
    """A search result, and the query that found it."""

    query: str
    result: SearchResult


class Searcher:
    """Runs the searches of one run, and counts what they find in `summary`."""

    def __init__(
        self, corpus: Corpus, youtube: YouTube, scanner: VideoScanner, progress: Progress
    ) -> None:
        self.summary = SearchSummary()
        self._corpus = corpus
        self._youtube = youtube
        self._scanner = scanner
        self._progress = progress
        self._known_videos: set[str] = set()  # in the corpus, or already looked at in this run
        self._streak = FailureStreak()

    def propose_clips(self, search: Search) -> Iterator[list[Clip]]:
        """Store proposed clips of up to `search.wanted` new videos, and yield those of each video.

        Fetch a video's clips before taking the next: its extraction is then still cached.
        """
        self._known_videos.update(clip.video for clip in self._corpus.clips())
        rows = self._corpus.sources().values()
        self._known_videos.update(row.video for row in rows if not needs_recheck(row))
        still_wanted = search.wanted
        for clips in islice(self._propose_from_all_queries(search), search.wanted):
            yield clips
            self._progress.advance()
            still_wanted -= 1
        if still_wanted:
            self.summary.exhausted.append("; ".join(search.labels) or search.queries[0])
            self._progress.advance(still_wanted)

    def _propose_from_all_queries(self, search: Search) -> Iterator[list[Clip]]:
        """Yield the clips of a few videos from each query, and then of the results passed over."""
        passed_over: list[_Hit] = []
        for hits in self._run_queries(search):
            videos_taken = 0
            for hit in hits:
                if videos_taken >= VIDEOS_PER_QUERY:
                    passed_over.append(hit)
                elif clips := self._propose_from_video(search, hit):
                    videos_taken += 1
                    yield clips
        for hit in passed_over:
            if clips := self._propose_from_video(search, hit):
                yield clips

    def _run_queries(self, search: Search) -> Iterator[list[_Hit]]:
        """Yield, for one query after another, the results that no earlier query gave."""
        seen_videos: set[str] = set()
        fruitless_in_a_row = 0
        for query in search.queries:
            try:
                results = self._youtube.search(
                    query, search.lang, creative_commons=search.creative_commons
                )
            except SourceError as error:
                message = f"the search for {query!r} failed: {error}\nRun it again to go on."
                raise VidiError(message) from None
            hits = [_Hit(query, result) for result in results if result.video not in seen_videos]
            seen_videos.update(result.video for result in results)
            fruitless_in_a_row = 0 if hits else fruitless_in_a_row + 1
            if fruitless_in_a_row >= _MAX_FRUITLESS_QUERIES:
                return
            yield hits

    def _propose_from_video(self, search: Search, hit: _Hit) -> list[Clip]:
        """Scan one result, and return the clips that were stored: none if it is skipped."""
        video = hit.result.video
        if video in self._known_videos:
            return []
        self._known_videos.add(video)
        if reason := _reason_to_skip(hit.result):
            self.summary.skipped[reason] += 1
            return []

        try:
            scanned = self._scan_if_licensed(search, video)
        except SourceError as failure:
            self._record_failure(video, failure)
            self._streak.note_failure(video, failure)
            return []
        self._streak.note_success()
        if not scanned:
            # It gets no row, which would hide it from a later search that takes any licence.
            self.summary.skipped["not Creative Commons"] += 1
            return []

        clips = self._store_proposals(search, hit, scanned)
        if clips:
            self.summary.videos += 1
            self.summary.clips += len(clips)
        else:
            self.summary.skipped["no usable shot"] += 1
        return clips

    def _scan_if_licensed(self, search: Search, video: str) -> ScannedVideo | None:
        """Scan a video, or return None if its page does not state the licence that is wanted."""
        if search.creative_commons and not self._youtube.licence_of(video).is_creative_commons:
            return None
        return self._scanner.scan(video, search.labels)

    def _store_proposals(self, search: Search, hit: _Hit, scanned: ScannedVideo) -> list[Clip]:
        video = hit.result.video
        proposals = [
            Clip.of(
                video,
                span.start,
                span.end,
                status="proposed",
                labels=search.labels,
                lang=search.lang,
                query=hit.query,
            )
            for span in scanned.spans
        ]
        fields: SourceFields = {**scanned.metadata, "gone": "", "since": ""}
        with self._corpus.edit() as edit:
            # A video with no usable shot gets a row too, so that it is not scanned again.
            update_source_rows(edit, {video: fields})
            return store_proposals(edit, proposals)

    def _record_failure(self, video: str, failure: SourceError) -> None:
        self.summary.skipped[failure.reason] += 1
        if failure.is_gone:
            with self._corpus.edit() as edit:
                update_source_rows(edit, {video: gone_today(failure)})
        elif failure.reason not in ("live", "upcoming"):
            self.summary.failed += 1
            self._progress.say(f"{short_name(video)}: {failure}")


def _reason_to_skip(result: SearchResult) -> str | None:
    """Return why a result is not worth scanning, if the page of results already shows that."""
    if result.is_live:
        return "live"
    if result.duration and not _SHORTEST_VIDEO_SECONDS <= result.duration <= _LONGEST_VIDEO_SECONDS:
        return "too long or short"
    return None
