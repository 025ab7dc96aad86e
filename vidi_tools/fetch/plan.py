"""Decide which clips a run has to fetch, and in what order."""

import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.clip_files import fetch_failures, files_on_disk
from vidi_tools.corpus.local.receipts import CHANGED_RULE, Receipt, change_subject, file_states
from vidi_tools.corpus.store.database import keys_or_all
from vidi_tools.corpus.store.layout import RUNS
from vidi_tools.records.clips import Clip
from vidi_tools.records.ledgers import Known
from vidi_tools.records.splits import FrozenClip
from vidi_tools.sources.failures import GONE_FROM_HERE, SPAN_NOT_IN_VIDEO
from vidi_tools.sources.metadata import needs_recheck
from vidi_tools.sources.registry import ProviderRegistry


@dataclass(frozen=True)
class DownloadPlan:
    """The clips that a run will fetch, and the numbers of those that it will leave alone."""

    sources: list[list[Clip]]  # the clips to fetch, one list for each source
    already: int  # clips that are on disk
    gone: Counter[str]  # clips that are known to be unobtainable, by reason
    requests: int  # the paced requests that fetching will take
    provisional: int = 0  # clips on disk for which a better stream was withheld
    # The receipts of those among them that are in `sources`, by media key.
    upgrades: dict[str, Receipt] = field(default_factory=dict)

    @property
    def clips(self) -> int:
        """The number of clips to fetch."""
        return sum(len(clips) for clips in self.sources)


def plan_downloads(
    corpus: Corpus,
    clips: Sequence[Clip],
    providers: ProviderRegistry,
    *,
    access_profile: str,
    retry: bool,
) -> DownloadPlan:
    """Plan to fetch those of `clips` that are not on disk, have changed, or may now be improved.

    Unless `retry` is true, clips that have failed for good are left out. For a restricted video,
    only a failure on this machine and under the same `Client.access_profile` counts.
    """
    on_disk = files_on_disk(corpus, clips)
    states = file_states(corpus.root, on_disk)
    for clip in _changed_without_consent(corpus, clips, states.changed):
        del on_disk[clip.id]
    missing = [clip for clip in clips if clip.id not in on_disk]
    missing.sort(key=lambda clip: clip.sort_key)
    history = _FailureHistory(corpus, missing, access_profile)

    clips_by_source: dict[str, list[Clip]] = defaultdict(list)
    gone = Counter[str]()
    for clip in missing:
        if not retry and history.has_failed_for_good(clip):
            gone[history.reason(clip)] += 1
        elif clip.start is None:  # An image is opened alone, even if its source also has spans.
            clips_by_source[clip.id].append(clip)
        else:
            clips_by_source[clip.video].append(clip)

    # What failed before goes last, so that it never holds up the rest.
    sources = sorted(clips_by_source.values(), key=lambda group: bool(history.reason(group[0])))
    due = _due_for_upgrade(corpus, clips, states.provisional, retry=retry)
    # Only the service that withheld a stream can give a better one. A copy may be worse.
    upgrades = [clip for clip in due if providers.provider_for(clip.video).is_paced]
    for clip in upgrades:  # They share a request with the source's missing clips, or else go last.
        if clip.video not in clips_by_source:
            sources.append(clips_by_source[clip.video])
        clips_by_source[clip.video].append(clip)

    paced = [group for group in sources if providers.provider_for(group[0].video).is_paced]
    return DownloadPlan(
        sources,
        already=len(on_disk),
        gone=gone,
        requests=len(paced),
        provisional=len(states.provisional),
        upgrades={clip.media_key: states.provisional[clip.id] for clip in upgrades},
    )


def _changed_without_consent(
    corpus: Corpus, clips: Sequence[Clip], changed: Mapping[str, str]
) -> list[Clip]:
    """Return the clips in `changed` whose present content `vidi check --accept` has not taken."""
    if not changed:
        return []
    accepted = {row.subject for row in corpus.rows(Known) if row.rule == CHANGED_RULE}
    return [
        clip
        for clip in clips
        if clip.id in changed and change_subject(clip.media_key, changed[clip.id]) not in accepted
    ]


def _due_for_upgrade(
    corpus: Corpus, clips: Sequence[Clip], receipts: Mapping[str, Receipt], *, retry: bool
) -> list[Clip]:
    """Return the provisional clips whose wait is over, the longest overdue first.

    Once the corpus has a run, a frozen clip keeps its file, so that later runs are scored on the
    same pictures. With `retry`, all are due.
    """
    if not receipts:
        return []
    due_at = {clip_id: receipt.retry_at or 0 for clip_id, receipt in receipts.items()}
    due = sorted((clip for clip in clips if clip.id in due_at), key=lambda clip: due_at[clip.id])
    if retry:
        return due
    has_runs = any((corpus.root / RUNS).glob("*/"))
    frozen_ids = {row.id for row in corpus.rows(FrozenClip)} if has_runs else set()
    sources = corpus.sources(keys_or_all([clip.video for clip in due]))
    gone = {video for video, source in sources.items() if source.gone}
    now = time.time()
    return [
        clip
        for clip in due
        if due_at[clip.id] <= now and clip.id not in frozen_ids and clip.video not in gone
    ]


def refusal_key(video: str, access_profile: str) -> str:
    """Return the key under which vidi.db remembers that a video was refused to this machine."""
    return f"{video} {access_profile}"


class _FailureHistory:
    """The earlier failures of some clips, from sources.csv and from this machine's vidi.db."""

    def __init__(self, corpus: Corpus, clips: Sequence[Clip], access_profile: str) -> None:
        self._reasons = fetch_failures(corpus, clips)
        self._source_rows = corpus.sources()
        self._failures_here = corpus.index.state("failures")
        self._access_profile = access_profile

    def reason(self, clip: Clip) -> str:
        """Return the reason for which a clip last failed, or "" if it has not failed."""
        return self._reasons.get(clip.id, "")

    def has_failed_for_good(self, clip: Clip) -> bool:
        reason = self.reason(clip)
        if reason in GONE_FROM_HERE:
            return refusal_key(clip.video, self._access_profile) in self._failures_here
        if reason in SPAN_NOT_IN_VIDEO:
            return True
        row = self._source_rows.get(clip.video)
        return row is not None and bool(row.gone) and not needs_recheck(row)
