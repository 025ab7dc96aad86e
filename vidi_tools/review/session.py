"""Answer the review page's requests from the corpus. Nothing here knows about HTTP."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.clip_files import files_on_disk
from vidi_tools.corpus.query.filters import Filter
from vidi_tools.corpus.splits.groups import find_groups
from vidi_tools.errors import UsageError, VidiError
from vidi_tools.records.clips import Clip
from vidi_tools.records.mistakes import Mistake
from vidi_tools.records.pairs import Pair, Verdict
from vidi_tools.records.reviews import Review, independent_reviews
from vidi_tools.records.taxonomy import NEGATIVE
from vidi_tools.review.decisions import find_pair, pair_changes, retiming_changes, verdict_changes
from vidi_tools.review.history import ClipWriter, History, RowChange
from vidi_tools.review.messages import (
    BlindClipView,
    ClipVerdict,
    ItemContext,
    Outcome,
    Queue,
    Retiming,
    SessionInfo,
)
from vidi_tools.review.queues import Queues
from vidi_tools.review.second_pass import second_verdict_changes
from vidi_tools.review.views import blind_clip_views, clip_views, pair_view, second_verdict_view

_STILL_JOINED = (
    "That pair is denied, but its clips stay in one group: "
    "another pair, their video or an event joins them."
)


@dataclass(frozen=True)
class _AwaitedFile:
    """The file of a retimed clip, while it is being cut or downloaded."""

    decision_key: str
    outcome: Future[None]


class ReviewSession:
    """One person's review of a corpus.

    `queue` must always be called from one thread, and all other methods from one thread. These may
    differ, so that ordering a long queue holds up no decision.

    Args:
        corpus: The corpus under review.
        reviewer: The name that is stored with each decision.
        only: The filter that limits every queue.
        is_second_pass: Whether the reviewer is judging other people's decisions again, blind.
        write_clips: Checks and stores changed clips, as `vidi label` does.
        make_file: Starts getting the file of a retimed clip, given the clip before and after.
        mistakes: Those of a benchmark run, the most confident first, or None if none was given.
    """

    def __init__(
        self,
        corpus: Corpus,
        *,
        reviewer: str,
        only: Filter,
        is_second_pass: bool,
        write_clips: ClipWriter,
        make_file: Callable[[Clip, Clip], Future[None]],
        mistakes: Sequence[Mistake] | None = None,
    ) -> None:
        self.corpus = Corpus(corpus.root)  # A `Corpus` belongs to one thread.
        self._queues = Queues(Corpus(corpus.root), reviewer, only, is_second_pass, mistakes or ())
        self.reviewer = reviewer
        self.only = only
        self.is_second_pass = is_second_pass
        self._make_file = make_file
        self._history = History(self.corpus, write_clips, self._await_file)
        self._has_run = mistakes is not None
        # By clip id.
        self._predictions = {each.id: (each.predicted, each.score) for each in mistakes or ()}
        self._awaited_files: dict[str, _AwaitedFile] = {}
        self._notices: dict[str, str] = {}
        self._widening_keys: set[str] = set()

    def info(self) -> SessionInfo:
        """Return who is reviewing what, and the classes to choose from."""
        classes = self.corpus.taxonomy.classes
        descriptions = {name: entry.description for name, entry in classes.items()}
        return SessionInfo(
            corpus=self.corpus.root.name,
            reviewer=self.reviewer,
            second=self.is_second_pass,
            filtered=self.only != Filter(),
            has_run=self._has_run,
            classes=descriptions | {NEGATIVE: "No incident is in view."},
            aliases={name: list(entry.aliases) for name, entry in classes.items()},
        )

    def queue(self, name: str, label: str = "") -> Queue:
        """Return the items of a queue that are on disk, narrowed to the class `label` if given."""
        return self._queues.queue(name, label)

    def clips(self, ids: Sequence[str]) -> Mapping[str, BlindClipView]:
        """Return the view of each clip that still exists, by id. A second pass gets blind ones."""
        self._take_back_failed_widenings()
        clips = self.corpus.rows(Clip, ids)
        if self.is_second_pass:
            return blind_clip_views(self.corpus, clips, self.reviewer)
        views = clip_views(self.corpus, clips)
        for clip_id, view in views.items():
            view["notice"] = self._notices.get(clip_id, "")
            view["prediction"] = self._predictions.get(clip_id)
            if clip_id in self._awaited_files:
                view["failure"] = None
        return views

    def context(self, ids: Sequence[str]) -> ItemContext:
        """Return the stored pair of two clips, or else the second verdicts on the clips."""
        pair = find_pair(self.corpus, ids) if len(ids) == 2 else None
        if pair:
            return ItemContext(pairs=[pair_view(pair)], reviews=[])
        if self.is_second_pass:
            return ItemContext(pairs=[], reviews=[])
        reviews = independent_reviews(self.corpus.rows(Review, ids, "id"))
        return ItemContext(pairs=[], reviews=[second_verdict_view(review) for review in reviews])

    def decide(self, key: str, verdicts: Sequence[ClipVerdict]) -> Outcome:
        """Store verdicts on clips, all or none, as the decision `key`."""
        changes_for = second_verdict_changes if self.is_second_pass else verdict_changes
        by_id = {verdict.id: verdict for verdict in verdicts}

        def plan() -> list[RowChange]:
            return [
                change
                for verdict in by_id.values()
                for change in changes_for(self.corpus, self.reviewer, verdict)
            ]

        self._history.store(key, plan)
        return self._outcome(list(by_id))

    def retime(self, key: str, retiming: Retiming) -> Outcome:
        """Change only a clip's times. That is taken back if the new span cannot be fetched."""
        if self.is_second_pass:
            raise UsageError("a second pass leaves the clips as they are.")
        self._history.store(key, lambda: retiming_changes(self.corpus, retiming))
        self._widening_keys.add(key)
        return self._outcome([retiming.id])

    def judge_pair(self, key: str, ids: Sequence[str], seen: Verdict, verdict: Verdict) -> Outcome:
        """Store a verdict on a pair of clips, unless its verdict is no longer the one `seen`."""
        self._history.store(
            key, lambda: pair_changes(self.corpus, self.reviewer, ids, seen, verdict)
        )
        is_still_joined = verdict == "denied" and self._are_in_one_group(ids)
        return Outcome(clips={}, notice=_STILL_JOINED if is_still_joined else "")

    def undo(self, key: str) -> Outcome:
        """Take back the decision `key`, if it still stands."""
        self._history.undo(key)
        self._widening_keys.discard(key)
        return Outcome(clips={}, notice="")

    def close(self) -> None:
        """Take back each widening whose file has not arrived, so that its clip has the old one."""
        for clip_id, awaited in list(self._awaited_files.items()):
            if not files_on_disk(self.corpus, self.corpus.rows(Clip, [clip_id])):
                self._take_back_if_widening(awaited.decision_key)

    def _outcome(self, ids: Sequence[str]) -> Outcome:
        for clip_id in ids:
            self._notices.pop(clip_id, None)
        return Outcome(clips=self.clips(ids), notice="")

    def _await_file(self, key: str, before: Clip, after: Clip) -> None:
        self._awaited_files[after.id] = _AwaitedFile(key, self._make_file(before, after))

    def _take_back_failed_widenings(self) -> None:
        for clip_id, awaited in list(self._awaited_files.items()):
            if not awaited.outcome.done():
                continue
            del self._awaited_files[clip_id]
            error = awaited.outcome.exception()
            if error and self._take_back_if_widening(awaited.decision_key):
                self._notices[clip_id] = f"The clip keeps its times. {error}"

    def _take_back_if_widening(self, key: str) -> bool:
        """Undo a decision that only changed times, and return whether that was done."""
        if key in self._widening_keys:
            with suppress(VidiError):  # It no longer stands.
                self.undo(key)
                return True
        return False

    def _are_in_one_group(self, ids: Sequence[str]) -> bool:
        groups = find_groups(self.corpus.clips(), self.corpus.rows(Pair))
        clips = self.corpus.rows(Clip, ids)
        return len(clips) > 1 and len({groups[clip.video] for clip in clips}) == 1
