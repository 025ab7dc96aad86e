"""Rules for each clip's labels and times, and for repeats and overlaps among a video's clips."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from vidi_tools.corpus.query.snapshot import Snapshot
from vidi_tools.corpus.store.team_settings import CheckSettings
from vidi_tools.curate.check.findings import Finding
from vidi_tools.errors import InvalidError
from vidi_tools.records.clips import Clip, check_labels
from vidi_tools.records.sources import Source
from vidi_tools.records.times import format_time


def check_clips(snapshot: Snapshot, settings: CheckSettings) -> Iterator[Finding]:
    """Yield the findings about clips. A rejected clip is checked only for repeating a span."""
    sources = {source.video: source for source in snapshot.rows(Source)}
    clips_by_video = defaultdict(list)
    for clip in snapshot.clips.values():
        clips_by_video[clip.video].append(clip)
        if clip.status != "rejected":
            yield from _check_clip(clip, sources.get(clip.video), settings)
    for clips in clips_by_video.values():
        if len(clips) > 1:
            yield from _check_repeats_and_overlaps(clips)


def _check_clip(clip: Clip, source: Source | None, settings: CheckSettings) -> Iterator[Finding]:
    """Yield the findings about one clip's labels, its length, and the end of its video."""
    if clip.status == "accepted" and not clip.labels:
        message = "this clip is accepted and has no label. Give it one, or none for a negative."
        yield Finding.for_row(clip, "no-label", message)
    try:
        check_labels(clip.labels)
    except InvalidError as error:
        yield Finding.for_row(clip, error.rule, error.message)
    if clip.start is None or clip.end is None:
        return  # An image has no times to check.
    seconds = round(clip.end - clip.start, 3)
    if not settings.shortest <= seconds <= settings.longest:
        usual_range = f"{settings.shortest:g} to {settings.longest:g} s"
        message = f"this clip lasts {seconds:g} s, outside {usual_range}. Check its times."
        yield Finding.for_row(clip, "length", message, subject=clip.media_key)
    if source and source.is_short_for(clip):
        message = f"its video ends at {format_time(source.duration)} s. Retime or reject it."
        yield Finding.for_row(clip, "past-end", message, subject=clip.media_key)


def _check_repeats_and_overlaps(clips: Iterable[Clip]) -> Iterator[Finding]:
    """Yield a finding for each of one video's clips that repeats or overlaps an earlier one."""
    previous: Clip | None = None
    last_to_end: Clip | None = None  # of the clips so far that are not rejected
    for clip in sorted(clips, key=lambda clip: (clip.start or 0, clip.end or 0, clip.line)):
        if previous and previous.span == clip.span:
            place = f"{previous.file}:{previous.line}"
            message = f"{place} has the same span. Put all its labels in one row."
            yield Finding.for_row(clip, "repeated-row", message)
        elif clip.status != "rejected":
            if last_to_end and (clip.start or 0) < (last_to_end.end or 0):
                yield _overlap_finding(clip, earlier=last_to_end)
            if not last_to_end or (clip.end or 0) > (last_to_end.end or 0):
                last_to_end = clip
        previous = clip


def _overlap_finding(clip: Clip, earlier: Clip) -> Finding:
    message = f"this clip overlaps {earlier.file}:{earlier.line}. Trim one of them."
    return Finding.for_row(clip, "overlap", message, subject=f"{earlier.id} {clip.id}")
