"""Run searches, and propose single shots of the videos that they find."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.store.new_clips import new_clip
from vidi_tools.discover.plan import VIDEOS_A_QUERY, Search
from vidi_tools.errors import VidiError
from vidi_tools.jobs import Progress
from vidi_tools.records.clips import Clip
from vidi_tools.records.times import USUAL_LENGTH, floor_time
from vidi_tools.records.videos import short_name
from vidi_tools.sources.failures import SourceError
from vidi_tools.sources.notes import gone_facts, note_sources
from vidi_tools.sources.streams import Stream
from vidi_tools.sources.youtube import Hit, Sites

LONGEST_VIDEO = 3600  # seconds; longer ones are streams and compilations, and slow to scan
type Span = tuple[float, float]
_PROPOSED, _JUDGED = 3, 16  # shots of a video
_DRY_QUERIES = 3  # in a row with no new result end a class's search


@dataclass
class Finds:
    """What the searches of a run gave."""

    videos: int = 0
    clips: int = 0
    skipped: Counter[str] = field(default_factory=Counter)  # videos, by reason
    failed: int = 0  # videos that a new run may get
    exhausted: list[str] = field(default_factory=list)  # searches that ran out of videos


@dataclass
class Searcher:
    """Searches, and hands each video's proposals to `fetch` while its extraction is fresh."""

    corpus: Corpus
    sites: Sites
    scratch: Path
    progress: Progress
    fetch: Callable[[list[Clip]], None]
    # From a video, its spans and the labels that are sought, the spans to propose, best first.
    judge: Callable[[Path, Sequence[Span], Sequence[str]], list[Span]] | None = None
    finds: Finds = field(default_factory=Finds)
    _known: set[str] = field(default_factory=set)

    def run(self, search: Search) -> None:
        """Propose clips from as many new videos as `search` wants."""
        self._known |= {clip.video for clip in self.corpus.clips()} | set(self.corpus.sources())
        found = self._propose_each(search)
        got = sum(1 for _ in zip(range(search.wanted), found, strict=False))
        if got < search.wanted:
            self.finds.exhausted.append("; ".join(search.labels) or search.queries[0])
            self.progress.advance(search.wanted - got)

    def _propose_each(self, search: Search) -> Iterator[str]:
        """Each video that gave proposals: a few from each query, and then from all the rest."""
        spare: list[tuple[str, Hit]] = []
        for query, hits in self._results(search):
            taken = 0
            for hit in hits:
                if taken >= VIDEOS_A_QUERY:
                    spare.append((query, hit))
                elif self._propose(search, query, hit):
                    taken += 1
                    yield hit.video
        yield from (hit.video for query, hit in spare if self._propose(search, query, hit))

    def _results(self, search: Search) -> Iterator[tuple[str, list[Hit]]]:
        seen: set[str] = set()
        dry = 0
        for query in search.queries:
            try:
                hits = [h for h in self.sites.search(query, search.lang) if h.video not in seen]
            except SourceError as error:
                message = f"the search for {query!r} failed: {error}\nRun it again to go on."
                raise VidiError(message) from None
            seen.update(hit.video for hit in hits)
            dry = 0 if hits else dry + 1
            if dry >= _DRY_QUERIES:
                return
            yield query, hits

    def _propose(self, search: Search, query: str, hit: Hit) -> bool:
        if hit.video in self._known:
            return False
        self._known.add(hit.video)
        if hit.is_live or not USUAL_LENGTH[0] <= (hit.seconds or LONGEST_VIDEO) <= LONGEST_VIDEO:
            self.finds.skipped["live" if hit.is_live else "too long or short"] += 1
            return False
        try:
            facts, spans = self._scan(hit.video, search.labels)
        except SourceError as failure:
            self.finds.skipped[failure.reason] += 1
            if failure.is_gone:
                with self.corpus.edit() as edit:
                    note_sources(edit, {hit.video: gone_facts(failure)})
            elif failure.reason not in ("live", "upcoming"):
                self.finds.failed += 1
                self.progress.say(f"{short_name(hit.video)}: {failure}")
            return False
        with self.corpus.edit() as edit:
            # A video with no usable shot is noted too, so that it is not scanned again.
            note_sources(edit, {hit.video: facts})
            fields = {"labels": search.labels, "lang": search.lang, "query": query}
            clips = [
                new_clip(edit, Clip.of(hit.video, start, end, status="proposed", **fields))
                for start, end in spans
            ]
        if not clips:
            self.finds.skipped["no usable shot"] += 1
            return False
        self.finds.videos += 1
        self.finds.clips += len(clips)
        self.fetch(clips)
        self.progress.advance()
        return True

    def _scan(self, video: str, labels: Sequence[str]) -> tuple[dict[str, Any], list[Span]]:
        """What a video is, and its best single shots, from its smallest stream."""
        from vidi_tools.discover.spans import pick_spans
        from vidi_tools.media.probe import MediaError, probe
        from vidi_tools.media.shots import find_shots

        found = self.sites.video(video)
        preview = self.scratch / f"preview{len(self._known)}"
        try:
            try:
                Stream(self.sites.client, found.preview).save_whole(preview)
            except SourceError as failure:
                if failure.reason != "forbidden":
                    raise
                found = self.sites.video(video, fresh=True)
                Stream(self.sites.client, found.preview).save_whole(preview)
            facts = {**found.facts, "duration": floor_time(probe(preview).duration)}
            spans = pick_spans(find_shots(preview), _JUDGED if self.judge else _PROPOSED)
            ranked = self.judge(preview, spans, labels) if self.judge else spans
            return facts, sorted(ranked[:_PROPOSED])
        except MediaError as error:
            raise SourceError("damaged", str(error)) from None
        finally:
            preview.unlink(missing_ok=True)
