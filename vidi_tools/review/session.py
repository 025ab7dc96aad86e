"""Answer the review page's requests from the corpus. Nothing here knows about HTTP."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.clip_files import files_on_disk
from vidi_tools.corpus.query.filters import Filter
from vidi_tools.errors import StaleError
from vidi_tools.records.clips import Clip
from vidi_tools.records.pairs import Pair, Verdict
from vidi_tools.records.reviews import Review
from vidi_tools.records.taxonomy import NEGATIVE
from vidi_tools.review.agreement import agreement
from vidi_tools.review.messages import BlindClipView, Decision, ItemContext, Queue, SessionInfo
from vidi_tools.review.queues import DISPUTES, SECOND_PASS, QueueScope, queue_items
from vidi_tools.review.second_pass import store_second_verdicts
from vidi_tools.review.views import blind_clip_views, clip_views, pair_view, second_verdict_view


@dataclass(frozen=True, kw_only=True)
class ReviewSession:
    """One person's review of a corpus. Like the corpus, it must be used from one thread.

    Attributes:
        corpus: The corpus under review.
        reviewer: The name that is stored with each decision.
        only: The filter that limits every queue.
        is_second_pass: Whether the reviewer is judging other people's decisions again, blind.
        change_clips: Stores first-pass decisions, all or none, as `vidi label` does.
        refetch: Gets the file of a clip whose span has changed, given the clip before and after.
    """

    corpus: Corpus
    reviewer: str
    only: Filter
    is_second_pass: bool
    change_clips: Callable[[Sequence[Decision]], object]
    refetch: Callable[[Clip, Clip], object]

    def info(self) -> SessionInfo:
        """Return who is reviewing what, and the classes to choose from."""
        classes = self.corpus.taxonomy.classes
        descriptions = {name: entry.description for name, entry in classes.items()}
        return SessionInfo(
            corpus=self.corpus.root.name,
            reviewer=self.reviewer,
            second=self.is_second_pass,
            filtered=self.only != Filter(),
            classes=descriptions | {NEGATIVE: "No incident is in view."},
            aliases={name: list(entry.aliases) for name, entry in classes.items()},
        )

    def queue(self, name: str, label: str = "") -> Queue:
        """Return the items of a queue that are on disk, narrowed to the class `label` if given.

        A second pass has a single queue, and ignores `label`, which would give verdicts away.
        """
        only = self.only
        if self.is_second_pass:
            name = SECOND_PASS
        elif label:
            only = replace(only, labels=[label])
        clips = sorted(only.select(self.corpus), key=lambda clip: clip.sort_key)
        scope = QueueScope(self.corpus, {clip.id: clip for clip in clips}, self.reviewer)
        items = queue_items(name, scope)
        files = files_on_disk(self.corpus, clips)
        fetched = [item for item in items if all(clip_id in files for clip_id in item)]
        shows_agreement = self.is_second_pass or name == DISPUTES
        return Queue(
            items=fetched,
            unfetched=len(items) - len(fetched),
            note=str(agreement(self.corpus)) if shows_agreement else "",
        )

    def clips(self, ids: Sequence[str]) -> Mapping[str, BlindClipView]:
        """Return the view of each clip that still exists, by id. A second pass gets blind ones."""
        clips = self.corpus.rows(Clip, ids)
        if self.is_second_pass:
            return blind_clip_views(self.corpus, clips)
        return clip_views(self.corpus, clips)

    def context(self, ids: Sequence[str]) -> ItemContext:
        """Return the stored pair of two clips, or else the second verdicts on the clips."""
        pair = self._find_pair(ids) if len(ids) == 2 else None
        if pair:
            return ItemContext(pairs=[pair_view(pair)], reviews=[])
        if self.is_second_pass:
            return ItemContext(pairs=[], reviews=[])
        reviews = [review for review in self.corpus.rows(Review) if review.id in ids]
        return ItemContext(pairs=[], reviews=[second_verdict_view(review) for review in reviews])

    def decide(self, decisions: Sequence[Decision]) -> Mapping[str, BlindClipView]:
        """Store all of the decisions or none, and return the views of the clips as they now are."""
        ids = [decision.id for decision in decisions]
        old_clips = {clip.id: clip for clip in self.corpus.rows(Clip, ids)}
        if self.is_second_pass:
            store_second_verdicts(self.corpus, self.reviewer, decisions)
        else:
            self.change_clips([self._with_reviewer(decision) for decision in decisions])
        for clip in self.corpus.rows(Clip, ids):
            if clip.span != old_clips[clip.id].span:
                self.refetch(old_clips[clip.id], clip)
        return self.clips(ids)

    def judge_pair(self, ids: Sequence[str], seen: Verdict, verdict: Verdict) -> None:
        """Store a verdict on a pair of clips, unless its verdict is no longer the one `seen`."""
        with self.corpus.edit() as edit:
            pair = self._find_pair(ids)
            if pair is None or pair.verdict != seen:
                raise StaleError(" and ".join(ids))
            reviewer = self.reviewer if verdict else ""
            edit.update(pair, pair.replace(verdict=verdict, reviewer=reviewer))

    def _with_reviewer(self, decision: Decision) -> Decision:
        """Return the decision in the name of this session's reviewer, unless it names another."""
        if decision.reviewer is not None:
            return decision
        return decision.model_copy(update={"reviewer": self.reviewer})

    def _find_pair(self, ids: Sequence[str]) -> Pair | None:
        key = " ".join(sorted(ids))  # as `Pair.key` spells it
        pairs = self.corpus.rows(Pair, [key])
        return pairs[0] if pairs else None
