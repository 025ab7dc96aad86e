"""Rules for each clip's labels and times, and for repeats and overlaps among a video's clips."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, partial

from vidi_tools.corpus.query.snapshot import Snapshot
from vidi_tools.corpus.store.team_settings import CheckSettings
from vidi_tools.curate.check.findings import Finding
from vidi_tools.errors import InvalidError
from vidi_tools.records.clips import Clip, check_labels
from vidi_tools.records.sources import Source
from vidi_tools.records.times import format_time


def check_clips(snapshot: Snapshot, settings: CheckSettings) -> Iterator[Finding]:
    """Yield the findings about clips. A rejected clip is checked only for repeating a span."""
    clips_by_video = defaultdict(list)
    for clip in snapshot.clips.values():
        clips_by_video[clip.video].append(clip)
    # Each rule has a loop of its own, which is much quicker than a call for each clip.
    in_use = [clip for clip in snapshot.clips.values() if clip.status != "rejected"]
    yield from _check_labels(in_use)
    yield from _check_lengths(in_use, settings)
    yield from _check_video_ends(in_use, snapshot.rows(Source))
    for clips in clips_by_video.values():
        if len(clips) > 1:
            yield from _check_repeats_and_overlaps(clips)


def _check_labels(clips: Iterable[Clip]) -> Iterator[Finding]:
    for clip in clips:
        if clip.status == "accepted" and not clip.labels:
            message = "this clip is accepted and has no label. Give it one, or none for a negative."
            yield Finding.for_row(clip, "no-label", message)
        elif len(clip.labels) > 1:
            try:
                check_labels(clip.labels)
            except InvalidError as error:
                yield Finding.for_row(clip, error.rule, error.message)


def _check_lengths(clips: Iterable[Clip], settings: CheckSettings) -> Iterator[Finding]:
    usual_range = f"{settings.shortest:g} to {settings.longest:g} s"
    to_milliseconds = cache(partial(round, ndigits=3))  # Rounding is slow, and lengths repeat.
    for clip in clips:
        if clip.start is None or clip.end is None:
            continue  # An image has no times to check.
        seconds = to_milliseconds(clip.end - clip.start)
        if not settings.shortest <= seconds <= settings.longest:
            message = f"this clip lasts {seconds:g} s, outside {usual_range}. Check its times."
            yield Finding.for_row(clip, "length", message, subject=clip.media_key)


def _check_video_ends(clips: Iterable[Clip], sources: Iterable[Source]) -> Iterator[Finding]:
    source_of_video = {source.video: source for source in sources}
    for clip in clips:
        source = source_of_video.get(clip.video)
        if source and source.is_short_for(clip):
            message = f"its video ends at {format_time(source.duration)} s. Retime or reject it."
            yield Finding.for_row(clip, "past-end", message, subject=clip.media_key)


def _check_repeats_and_overlaps(clips: Iterable[Clip]) -> Iterator[Finding]:
    """Yield a finding for each of one video's clips that repeats or overlaps an earlier one."""
    previous: Clip | None = None
    last_to_end: Clip | None = None  # of the clips so far that are not rejected
    for clip in sorted(clips, key=lambda clip: (clip.start or 0, clip.end or 0, clip.line)):
        if previous and previous.start == clip.start and previous.end == clip.end:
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
