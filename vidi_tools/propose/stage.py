"""Scan files and links, and make a proposal of each span that the corpus does not cover yet."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from vidi_tools import extras, jobs
from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.suggestions import Suggestion
from vidi_tools.errors import UsageError
from vidi_tools.propose.options import Proposal, ProposeOptions, ProposeResult
from vidi_tools.propose.recordings import Recording
from vidi_tools.propose.scanning import Scanner
from vidi_tools.records.arguments import one_or_many
from vidi_tools.records.cells import one_line, parse_lang
from vidi_tools.records.clips import Clip, check_labels
from vidi_tools.records.taxonomy import NEGATIVE
from vidi_tools.records.videos import short_name
from vidi_tools.records.withdrawals import WITHDRAWN
from vidi_tools.sources.failures import GONE_FROM_HERE, SourceError
from vidi_tools.sources.metadata import gone_today, needs_recheck, update_source_rows
from vidi_tools.sources.network import Client
from vidi_tools.sources.playlists import list_videos
from vidi_tools.sources.registry import ProviderRegistry
from vidi_tools.sources.streaks import FailureStreak
from vidi_tools.spans.choice import NO_INCIDENT, Candidate, choose_incidents, choose_usable_shots
from vidi_tools.spans.proposals import KnownFootage

if TYPE_CHECKING:
    from vidi_tools.spans.judge import Judge

OVER_THE_LIMIT = "over --per-video"
_BATCH_SECONDS_PER_WORKER = 900  # Local files are scanned together until they are this long.
_NOT_A_FAULT = ("live", "upcoming", "image")


class Proposer:
    """Finds the proposals of one run, and counts in `result` all that it leaves out.

    It stores no clip. Creating it checks the options, and raises `UsageError` for wrong ones.
    """

    def __init__(self, corpus: Corpus, options: ProposeOptions, progress: jobs.Progress) -> None:
        self.result = ProposeResult()
        self._corpus = corpus
        self._options = options
        self._progress = progress
        self._labels = sorted(set(map(corpus.taxonomy.resolve, one_or_many(options.labels))))
        self._query = one_line(options.query or "")
        self._lang = parse_lang(options.lang or "")
        check_labels(self._labels)
        _check_options(options)
        self._judge = self._create_judge()
        self._scanner = Scanner(corpus.root, self._judge)
        self._known = KnownFootage(corpus.clips())
        self._streak = FailureStreak()

    def describe_files(self, paths: Sequence[Path]) -> list[Recording]:
        """Return the recordings in some files, each once, under the corpus's names for them."""
        recordings: dict[str, Recording] = {}
        described = self._scanner.describe_files(list(dict.fromkeys(paths)), self._progress)
        for path, found in described.items():
            if isinstance(found, SourceError):
                self.report_failure(path.name, found)
            elif found.identity in recordings:
                self.result.skipped["given twice"] += 1
            elif not self._skip_if_gone(video := self._known.name_of(found.video)):
                recordings[found.identity] = Recording(video, found.duration, path)
        return list(recordings.values())

    def propose_from_files(self, recordings: Sequence[Recording]) -> Iterator[list[Proposal]]:
        """Scan local recordings, and yield the proposals of a few of them at a time."""
        self._progress.start("scanning", self._scanner.seconds_left(recordings), "s")
        for batch in _batches(recordings):
            with self._one_thread_for_each_section():
                self._scanner.scan(batch, self._progress)
            yield [proposal for each in batch for proposal in self._proposals(each)]

    def propose_from_links(
        self, links: Sequence[str], client: Client, providers: ProviderRegistry, scratch: Path
    ) -> Iterator[list[Proposal]]:
        """Scan the videos at some links, and yield the proposals of each.

        Cut a video's clips before taking the next: its extraction is then still cached.
        """
        videos = self._list_videos(links, client)
        self._progress.start("scanning", len(videos), "video")
        for video in videos:
            if not self._skip_if_gone(video):
                yield self._propose_from_link(video, providers, scratch)
            self._progress.advance()

    def report_failure(self, name: str, failure: SourceError) -> None:
        """Count a video or a list that could not be scanned, and tell the user why."""
        self.result.skipped[failure.reason] += 1
        self._progress.say(f"{name}: {failure}")
        if not failure.is_gone and failure.reason not in _NOT_A_FAULT:
            self.result.failed += 1

    def _create_judge(self) -> Judge | None:
        if self._options.plain:
            return None
        from vidi_tools.spans.judge import Judge

        judge = Judge(self._corpus, self._options.weights, self._options.device)
        return judge.seeking(self._labels, self._query)

    @contextmanager
    def _one_thread_for_each_section(self) -> Iterator[None]:
        with ExitStack() as stack:
            if self._judge:
                from vidi_tools.models.devices import single_threaded_torch

                stack.enter_context(single_threaded_torch())
            yield

    def _list_videos(self, links: Sequence[str], client: Client) -> list[str]:
        videos = []
        for link in dict.fromkeys(links):
            try:
                videos += list_videos(client, link)
            except SourceError as failure:
                self.report_failure(link, SourceError("unreadable link", str(failure)))
        return list(dict.fromkeys(videos))

    def _skip_if_gone(self, video: str) -> bool:
        """Count a video as skipped, and return True, if it is withdrawn or known to be gone."""
        if self._corpus.withdrawals.covers(video):
            self.result.skipped[WITHDRAWN] += 1
            return True
        row = self._corpus.sources([video]).get(video)
        if not row or not row.gone or row.gone in GONE_FROM_HERE or needs_recheck(row):
            return False
        self.result.skipped[row.gone] += 1
        return True

    def _propose_from_link(
        self, video: str, providers: ProviderRegistry, scratch: Path
    ) -> list[Proposal]:
        try:
            with (
                self._scanner.open_online(video, providers, scratch) as recording,
                self._one_thread_for_each_section(),
            ):
                self._scanner.scan([recording], jobs.Progress())
        except SourceError as failure:
            self.report_failure(short_name(video), failure)
            if failure.is_gone and not self._options.dry_run:
                with self._corpus.edit() as edit:
                    update_source_rows(edit, {video: gone_today(failure)})
            if providers.provider_for(video).is_always_online:
                self._streak.note_failure(video, failure)
            return []
        self._streak.note_success()
        return self._proposals(recording)

    def _proposals(self, recording: Recording) -> list[Proposal]:
        """Return the proposals of a scanned recording, in order of time."""
        name = short_name(recording.video)
        try:
            scan = self._scanner.result(recording)
        except SourceError as failure:
            self.report_failure(name, failure)
            return []
        if scan.is_damaged:
            self._progress.say(f"warning: {name} is damaged in places, which were left out.")
        self.result.videos += 1
        self.result.seconds += recording.duration

        choice = choose_incidents(scan) if self._judge else choose_usable_shots(scan)
        if self._labels or self._query:
            choice.dropped["not what is sought"] = choice.dropped.pop(NO_INCIDENT, 0)
        # The limit comes before the corpus is asked, so that a second run adds nothing.
        best = choice.candidates[: self._options.per_video]
        choice.dropped[OVER_THE_LIMIT] = len(choice.candidates) - len(best)
        self.result.dropped += choice.dropped

        proposals = []
        for candidate in sorted(best, key=lambda candidate: candidate.span):
            proposal = self._proposal(recording.video, candidate)
            if objection := self._known.objection_to(proposal.clip):
                self.result.dropped[objection] += 1
            else:
                proposals.append(proposal)
        return proposals

    def _proposal(self, video: str, candidate: Candidate) -> Proposal:
        suggestion = None
        labels = self._labels
        if self._judge:
            scores = dict(zip(self._judge.classes, candidate.scores, strict=True))
            ranking = sorted(scores, key=scores.__getitem__, reverse=True)
            ranked_scores = {name: round(scores[name], 4) for name in ranking}
            suggestion = Suggestion(f"{self._judge.model_name}, 0 labelled clips", ranked_scores)
            labels = self._likeliest_labels(ranking)
        start, end = candidate.span
        clip = Clip.of(
            video,
            start,
            end,
            status="proposed",
            labels=tuple(labels),
            lang=self._lang,
            query=self._query,
        )
        return Proposal(clip, suggestion)

    def _likeliest_labels(self, ranking: Sequence[str]) -> list[str]:
        """Return the labels for a clip whose classes the model ranks so, the likeliest first."""
        if self._query:  # What a query finds need not be an incident.
            return self._labels or [name for name in ranking[:1] if name != NEGATIVE]
        sought = self._labels or set(ranking) - {NEGATIVE}
        return [name for name in ranking if name in sought][:1]


def _check_options(options: ProposeOptions) -> None:
    if options.per_video is not None and options.per_video < 1:
        raise UsageError("--per-video must be at least 1.")
    if options.plain and options.query:
        raise UsageError("--query needs the model, which --plain turns off. Leave one of them out.")
    if not options.plain and not extras.is_installed("models"):
        raise UsageError(
            f"Finding incidents needs the `models` extra. {extras.how_to_install('models')}\n"
            "Or give --plain, which proposes every usable shot."
        )


def _batches(recordings: Sequence[Recording]) -> Iterator[list[Recording]]:
    """Yield the recordings in groups that are long enough to keep the engine busy."""
    wanted_seconds = _BATCH_SECONDS_PER_WORKER * jobs.current_engine().workers
    batch: list[Recording] = []
    seconds = 0.0
    for recording in recordings:
        batch.append(recording)
        seconds += recording.duration
        if seconds >= wanted_seconds:
            yield batch
            batch = []
            seconds = 0
    if batch:
        yield batch
