"""Count the clips and satellite patches of a corpus, as `vidi status` shows them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from vidi_tools.corpus.local.clip_files import fetch_failures, files_on_disk
from vidi_tools.corpus.local.scenes import scenes_of
from vidi_tools.corpus.query.filters import NO_PART
from vidi_tools.corpus.splits.parts import stored_parts
from vidi_tools.corpus.store.corpus import Corpus
from vidi_tools.records.clips import STATUSES
from vidi_tools.records.patches import Patch

_SECONDS_PER_MINUTE = 60
_SECONDS_PER_HOUR = 3600


@dataclass(frozen=True)
class Summary:
    """The counts of a corpus. Rejected clips count only in `clips`, `videos` and `statuses`."""

    clips: int
    videos: int  # distinct sources
    seconds: float  # the total length of the clips
    on_disk: int  # clips whose media has been fetched
    to_fetch: int  # clips that are neither on disk nor known to fail
    statuses: dict[str, int]
    failures: dict[str, int]  # clips that could not be fetched, by reason
    splits: dict[str, int]  # accepted clips, by their part of the default split, or `none`
    languages: dict[str, int]
    labels: dict[str, int]
    sequences: dict[str, int]  # satellite patches, by label
    sequences_on_disk: int  # satellite patches with at least one scene on disk


def summarise(corpus: Corpus) -> Summary:
    """Return the corpus's counts by status, media, part, language and label."""
    all_clips = corpus.clips()
    clips = [clip for clip in all_clips if clip.status != "rejected"]
    accepted = [clip for clip in clips if clip.status == "accepted"]
    files = files_on_disk(corpus, clips)
    failures = fetch_failures(corpus, (clip for clip in clips if clip.id not in files))
    parts = stored_parts(corpus, all_clips)
    patches = corpus.rows(Patch)
    total_seconds = sum((clip.end or 0) - (clip.start or 0) for clip in clips)
    status_counts = Counter(clip.status for clip in all_clips)
    return Summary(
        clips=len(all_clips),
        videos=len({clip.video for clip in all_clips}),
        seconds=round(total_seconds, 3),
        on_disk=len(files),
        to_fetch=len(clips) - len(files) - len(failures),
        statuses={status: status_counts[status] for status in STATUSES},
        failures=_count(failures.values()),
        splits=_count(parts.get(clip.id, NO_PART) for clip in accepted),
        languages=_count(clip.lang or "und" for clip in clips),
        labels=_count(label for clip in clips for label in clip.labels),
        sequences=_count(patch.labels[0] if patch.labels else "unlabelled" for patch in patches),
        sequences_on_disk=sum(1 for patch in patches if scenes_of(corpus.root, patch)),
    )


def describe_length(seconds: float) -> str:
    """Return the total length of some footage in the unit that suits it: "12.5 minutes"."""
    if seconds < _SECONDS_PER_MINUTE:
        return f"{seconds:.1f} seconds"
    if seconds < _SECONDS_PER_HOUR:
        return f"{seconds / _SECONDS_PER_MINUTE:.1f} minutes"
    return f"{seconds / _SECONDS_PER_HOUR:,.1f} hours"


def _count(values: Iterable[str]) -> dict[str, int]:
    """Return how often each value occurs, the most frequent first."""
    return dict(Counter(values).most_common())
