"""Rules for clips, alone and by class."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from vidi_tools.corpus.query.snapshot import Snapshot
from vidi_tools.corpus.store import layout
from vidi_tools.corpus.store.team_settings import CheckSettings
from vidi_tools.corpus.store.text_files import decode_text, line_of
from vidi_tools.curate.check.findings import Finding
from vidi_tools.errors import InvalidError
from vidi_tools.records.clips import Clip, check_labels
from vidi_tools.records.sources import Source
from vidi_tools.records.taxonomy import NEGATIVE
from vidi_tools.records.times import format_time


def check_clips(snapshot: Snapshot, settings: CheckSettings) -> Iterator[Finding]:
    """Labels, lengths, repeats and overlaps; then the classes."""
    sources = {source.video: source for source in snapshot.rows(Source)}
    by_video = defaultdict(list)
    for clip in snapshot.clips.values():
        by_video[clip.video].append(clip)
        if clip.status != "rejected":
            yield from _check_clip(clip, sources.get(clip.video), settings)
    for clips in by_video.values():
        if len(clips) > 1:
            yield from _check_neighbours(sorted(clips, key=lambda c: (c.order[1:3], c.line)))
    yield from _check_classes(snapshot, settings)


def _check_clip(clip: Clip, source: Source | None, settings: CheckSettings) -> Iterator[Finding]:
    if clip.status == "accepted" and not clip.labels:
        message = "this clip is accepted and has no label. Give it one, or none for a negative."
        yield Finding.at(clip, "no-label", message)
    try:
        check_labels(clip.labels)
    except InvalidError as fault:
        yield Finding.of(fault.at(clip.file, clip.line))
    if clip.start is None or clip.end is None:
        return
    if not settings.shortest <= (length := round(clip.end - clip.start, 3)) <= settings.longest:
        usual = f"{settings.shortest:g} to {settings.longest:g} s"
        message = f"this clip lasts {length:g} s, outside {usual}. Check its times."
        yield Finding.at(clip, "length", message, clip.media_key)
    if source and source.is_short_for(clip):
        message = f"its video ends at {format_time(source.duration)} s. Retime or reject it."
        yield Finding.at(clip, "past-end", message, clip.media_key)


def _check_neighbours(clips: Sequence[Clip]) -> Iterator[Finding]:
    """The clips of one source, in time order."""
    previous: Clip | None = None
    furthest: Clip | None = None
    for clip in clips:
        if previous and previous.span == clip.span:
            place = f"{previous.file}:{previous.line}"
            message = f"{place} has the same span. Put all its labels in one row."
            yield Finding.at(clip, "repeated-row", message)
        elif clip.status != "rejected":
            if furthest and (clip.start or 0) < (furthest.end or 0):
                message = f"this clip overlaps {furthest.file}:{furthest.line}. Trim one of them."
                yield Finding.at(clip, "overlap", message, f"{furthest.id} {clip.id}")
            furthest = max(furthest or clip, clip, key=lambda each: each.end or 0)
        previous = clip


def _check_classes(snapshot: Snapshot, settings: CheckSettings) -> Iterator[Finding]:
    """A class with no clip at all is unused rather than thin."""
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    for clip in snapshot.accepted if snapshot.has_taxonomy else ():
        for label in clip.labels:
            groups[label][snapshot.groups[clip.video]] += 1
    groups.pop(NEGATIVE, None)
    text = decode_text(snapshot.files.get(layout.TAXONOMY, b""))
    for label, counts in groups.items():
        clips, most = counts.total(), max(counts.values())
        if clips < settings.min_clips:
            rule, fault = (
                "thin-class",
                f"has {clips} of the {settings.min_clips} clips that it needs",
            )
        elif len(counts) < settings.min_videos:
            rule, fault = "few-videos", f"has {clips} clips from only {len(counts)} of the videos"
        elif 2 * most > clips:
            rule, fault = "few-videos", f"has {most} of its {clips} clips from one video"
        else:
            continue
        line = line_of(text, "classes", label)
        yield Finding(layout.TAXONOMY, line, rule, f"{label} {fault}. Add other videos.", label)
