"""Decide which clips a run has to fetch, and in what order."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.clip_files import fetch_failures, files_on_disk
from vidi_tools.records.clips import Clip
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
    """Plan to fetch those of `clips` that are not on disk.

    Unless `retry` is true, clips that have failed for good are left out. For a restricted video,
    only a failure on this machine and under the same `Client.access_profile` counts.
    """
    on_disk = files_on_disk(corpus, clips)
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
    paced = [group for group in sources if providers.provider_for(group[0].video).is_paced]
    return DownloadPlan(sources, already=len(on_disk), gone=gone, requests=len(paced))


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
