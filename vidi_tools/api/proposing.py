"""`vidi propose`: find incidents in files and links, and store them as clips for review.

This module joins three stages. `propose` finds the spans, `fetch` cuts them into a scratch folder,
and `dedup` tells which of those files are copies. Only then does a clip enter the corpus.
"""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import override

from vidi_tools import jobs
from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.cache import Cache
from vidi_tools.corpus.local.clip_files import clip_file_name
from vidi_tools.corpus.local.content import content_key
from vidi_tools.corpus.local.settings import remember_folders
from vidi_tools.corpus.local.suggestions import store_suggestions
from vidi_tools.dedup.inventory import PLAIN, Inventory
from vidi_tools.dedup.screening import CopyScreen
from vidi_tools.dedup.stage import available_method
from vidi_tools.errors import VidiError
from vidi_tools.fetch.events import ClipFailed, ClipMade, Event, SourceOpened
from vidi_tools.fetch.fetcher import Fetcher
from vidi_tools.fetch.recorder import DownloadSummary, Recorder
from vidi_tools.fetch.scratch import locked_scratch_folder
from vidi_tools.propose.inputs import read_inputs
from vidi_tools.propose.options import Proposal, ProposeOptions, ProposeResult
from vidi_tools.propose.recordings import RecordCache
from vidi_tools.propose.stage import Proposer
from vidi_tools.records.clips import Clip
from vidi_tools.records.videos import short_name
from vidi_tools.sources.network import Client, Network
from vidi_tools.sources.registry import ProviderRegistry
from vidi_tools.spans.proposals import ALREADY_THERE, store_proposals
from vidi_tools.withdraw.stage import finish_if_pending

_COPY = "copy of a clip"
# The search for copies reads the whole corpus, so stores are spaced to take a tenth of the time.
_STORE_INTERVAL_FACTOR = 10


def propose(
    corpus: Corpus,
    inputs: str | Path | Iterable[str | Path],
    options: ProposeOptions | None = None,
    network: Network | None = None,
    progress: jobs.Progress | None = None,
) -> ProposeResult:
    """Find incidents in videos, and store them as proposed clips, on disk and with suggestions.

    An input is a video, a folder, a text file of links, or a link to a video, a playlist or a
    channel. Footage that the corpus has, or has rejected, is not proposed. An error that ends the
    work early is not raised, but returned in `ProposeResult.stopped_by`.
    """
    options = options or ProposeOptions()
    progress = progress or jobs.Progress()
    given = read_inputs([inputs] if isinstance(inputs, str | Path) else inputs, corpus.root)
    with (
        locked_scratch_folder(corpus.root, progress) as scratch,
        Client(corpus.root, network or Network(), progress) as client,
    ):
        proposer = Proposer(corpus, options, progress)
        recordings = proposer.describe_files(given.files)
        files = {each.video: each.path for each in recordings if each.path}
        providers = ProviderRegistry(corpus, client, local_files=files)
        held = _HeldClips(corpus, progress, client.access_profile)
        fetcher = Fetcher(providers, held, scratch, earlier_failures={})
        intake = _Intake(corpus, proposer.result, files, progress, dry_run=options.dry_run)

        def batches() -> Iterator[list[Proposal]]:
            yield from proposer.propose_from_files(recordings)
            yield from proposer.propose_from_links(given.links, client, providers, scratch)

        try:
            for proposals in batches():
                fetcher.fetch(_by_source(intake.admit(proposals)))
                if intake.is_due:
                    intake.store(held)
        except VidiError as error:
            proposer.result.stopped_by = error
        intake.store(held)
        if not options.dry_run:
            finish_if_pending(corpus, progress)  # A source may have been withdrawn meanwhile.
    return proposer.result


def _by_source(clips: Iterable[Clip]) -> list[list[Clip]]:
    clips_by_video = defaultdict(list)
    for clip in clips:
        clips_by_video[clip.video].append(clip)
    return list(clips_by_video.values())


class _HeldClips(Recorder):
    """A recorder that leaves a fetch's files in the scratch folder until they are released."""

    def __init__(self, corpus: Corpus, progress: jobs.Progress, access_profile: str) -> None:
        super().__init__(corpus, DownloadSummary(), progress, access_profile)
        self._events: list[Event] = []

    @override
    def record(self, events: Sequence[Event]) -> None:
        self._events += events

    def take(self) -> list[Event]:
        """Return the events since the last call."""
        events = self._events
        self._events = []
        return events

    def release(self, events: Sequence[Event]) -> None:
        """Store some of those events as a fetch does, which moves their files into clips/."""
        super().record(events)
        self.save_source_rows()


class _Intake:
    """Takes proposals into the corpus once they are cut, unless they are copies."""

    def __init__(
        self,
        corpus: Corpus,
        result: ProposeResult,
        local_files: Mapping[str, Path],
        progress: jobs.Progress,
        *,
        dry_run: bool,
    ) -> None:
        self._corpus = corpus
        self._result = result
        self._local_files = local_files
        self._progress = progress
        self._dry_run = dry_run
        self._waiting: dict[str, Proposal] = {}  # by clip id
        self._next_store_at = 0.0  # on the clock of `time.monotonic`
        method = available_method(Inventory.take(corpus), default=PLAIN)
        self._screen = CopyScreen(corpus, method, progress)
        # The file of each copy's original, so that no later run downloads the copy again.
        self._originals = RecordCache(Cache.for_method(corpus.root, "originals", 1), str)

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._next_store_at

    def admit(self, proposals: Iterable[Proposal]) -> list[Clip]:
        """Queue the proposals that are not known to be copies, and return their clips, to cut."""
        clips = []
        for proposal in proposals:
            original = self._originals.load(clip_file_name(proposal.clip), proposal.clip.video)
            if original and self._screen.has_original(original):
                self._result.dropped[_COPY] += 1
            else:
                self._waiting[proposal.clip.id] = proposal
                clips.append(proposal.clip)
        return clips

    def store(self, held: _HeldClips) -> None:
        """Store the queued proposals that have been cut and are no copies."""
        started_at = time.monotonic()
        events = held.take()
        self._report_failures([event for event in events if isinstance(event, ClipFailed)])
        made = self._without_copies([event for event in events if isinstance(event, ClipMade)])
        proposals = [self._with_content(event) for event in made]
        self._waiting.clear()
        if proposals and not self._dry_run:
            videos = {event.clip.video for event in made}
            opened = [e for e in events if isinstance(e, SourceOpened) and e.video in videos]
            held.release([*opened, *made])
            proposals = self._store_rows(proposals)
        if self._dry_run:
            for event in made:
                event.staged_file.unlink()
        self._result.proposals += proposals
        seconds = time.monotonic() - started_at
        self._next_store_at = started_at + _STORE_INTERVAL_FACTOR * seconds

    def _report_failures(self, failures: Sequence[ClipFailed]) -> None:
        self._result.dropped.update(failure.error.reason for failure in failures)
        self._result.failed += sum(not failure.error.is_permanent for failure in failures)
        messages = (f"{short_name(failure.clip.video)}: {failure.error}" for failure in failures)
        for message in dict.fromkeys(messages):
            self._progress.say(message)

    def _without_copies(self, made: Sequence[ClipMade]) -> list[ClipMade]:
        """Delete the files that are copies, and return the others in the order of the queue."""
        by_id = {event.clip.id: event for event in made}
        queued = [by_id[clip_id] for clip_id in self._waiting if clip_id in by_id]
        original_of = self._screen.screen([event.staged_file for event in queued])
        kept = []
        for event in queued:
            if original := original_of.get(event.staged_file.name):
                self._originals.save(event.staged_file.name, event.clip.video, original)
                event.staged_file.unlink()
                self._result.dropped[_COPY] += 1
            else:
                kept.append(event)
        return kept

    def _with_content(self, made: ClipMade) -> Proposal:
        """Return a clip's proposal, with the suggestion tied to the clip's file."""
        proposal = self._waiting[made.clip.id]
        if proposal.suggestion is None:
            return proposal
        suggestion = replace(proposal.suggestion, content=content_key(made.staged_file))
        return Proposal(proposal.clip, suggestion)

    def _store_rows(self, proposals: Sequence[Proposal]) -> list[Proposal]:
        """Store the clips last of all, so that a kill leaves none without its file."""
        suggestions = {
            each.clip.media_key: each.suggestion for each in proposals if each.suggestion
        }
        store_suggestions(self._corpus, suggestions)
        with self._corpus.edit() as edit:
            clips = store_proposals(edit, [proposal.clip for proposal in proposals])
            paths = [self._local_files.get(clip.video) for clip in clips]
            remember_folders(edit, self._corpus.root, {path.parent for path in paths if path})
        if lost := len(proposals) - len(clips):  # Someone added them during the run.
            self._result.dropped[ALREADY_THERE] += lost
        return [Proposal(clip, suggestions.get(clip.media_key)) for clip in clips]
