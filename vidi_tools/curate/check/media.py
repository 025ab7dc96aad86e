"""Rules for the clips' media files, for `vidi check --media`."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from vidi_tools import jobs
from vidi_tools.corpus.local.clip_files import CLIPS_FOLDER, clip_file_name
from vidi_tools.corpus.local.quality import complete_quality
from vidi_tools.corpus.local.receipts import (
    CHANGED_RULE,
    Receipt,
    change_subject,
    load_receipts,
    receipt_for,
    save_receipts,
)
from vidi_tools.corpus.query.snapshot import Snapshot
from vidi_tools.curate.check.findings import Finding
from vidi_tools.fileio.mp4 import is_whole_mp4
from vidi_tools.media.clip_quality import measure_file
from vidi_tools.media.errors import MediaError
from vidi_tools.media.picture import MAX_SHORTER_SIDE
from vidi_tools.media.probe import MediaInfo, probe
from vidi_tools.media.shots import find_shots
from vidi_tools.records.clips import Clip
from vidi_tools.records.picture_quality import Defect, Quality
from vidi_tools.records.sources import END_TOLERANCE, Source

_FETCH_AGAIN = "Delete it and run `vidi fetch`."
_CHANGED = (
    "is not the file that vidi made. `vidi fetch` makes it again, and sets this one aside. "
    "To keep this one, run `vidi check --media --accept`."
)
# What is said of a file with each defect. The fields are those of `Quality`.
_DEFECT_PHRASES = {
    Defect.BLACK: "is black",
    Defect.BLANK: "is one plain colour",
    Defect.DARK: "is too dark to make out (its brightest spot is {0.highlight} of 255)",
    Defect.BRIGHT: "is too bright to make out (its darkest spot is {0.shadow} of 255)",
    Defect.TEXT: "is mostly text ({0.text:.0%} of its detail)",
    Defect.FROZEN: "is one still picture",
    Defect.BLURRED: "is blurred",
    Defect.TINY: "is tiny (its shorter side is {0.side} pixels)",
}
_MAX_STILL_SECONDS = 1  # A clip up to this long may be still.


class _Defect(NamedTuple):
    """The rule that a file breaks, with the words that follow its name in the message."""

    rule: str
    description: str


class _Inspection(NamedTuple):
    """What reading one clip's file showed."""

    clip: Clip
    findings: list[Finding]
    seen: Receipt | None  # of the file as it is now


_DAMAGED = _Defect("media-damaged", f"cannot be decoded. {_FETCH_AGAIN}")


def check_media(root: Path, snapshot: Snapshot, progress: jobs.Progress) -> list[Finding]:
    """Decode the file of each clip that is on disk and not rejected, and return the findings."""
    sources = {source.video: source for source in snapshot.rows(Source)}
    fetched_clips = [
        clip
        for clip in snapshot.clips.values()
        if clip.status != "rejected" and (root / _file_of(clip)).exists()
    ]

    qualities = complete_quality(
        root,
        {clip.id: root / _file_of(clip) for clip in fetched_clips},
        lambda paths: jobs.map_on_engine(measure_file, paths, progress, "measuring"),
    )

    def check_one(clip: Clip) -> _Inspection:
        findings = _check_file(root, clip, sources.get(clip.video), qualities.get(clip.id))
        try:
            return _Inspection(clip, findings, Receipt.for_file(root / _file_of(clip)))
        except OSError:  # The findings say that it cannot be read.
            return _Inspection(clip, findings, None)

    inspections = list(jobs.map_on_engine(check_one, fetched_clips, progress, "decoding"))
    findings = list(chain.from_iterable(each.findings for each in inspections))
    return findings + _check_receipts(root, inspections)


def _check_receipts(root: Path, inspections: Sequence[_Inspection]) -> list[Finding]:
    """Return a finding for each file that has changed, and bring the receipts up to date."""
    receipts_by_name = load_receipts(root, (Path(_file_of(each.clip)) for each in inspections))
    findings = []
    updates = []
    for clip, defects, seen in inspections:
        if seen is None:
            continue
        receipts = receipts_by_name.get(seen.name)
        if not receipts:
            # Nothing is known of how it was made. If it is sound, later changes count from here.
            if all(defect.can_be_accepted for defect in defects):
                updates.append(seen)
        elif not receipt_for(seen.content, receipts):
            subject = change_subject(clip.media_key, seen.content)
            message = f"{_file_of(clip)} {_CHANGED}"
            findings.append(Finding.for_row(clip, CHANGED_RULE, message, subject))
            # A failing disk changes a file but not its stamp, by which `fetch` would trust it.
            updates += [receipt._replace(stamp="") for receipt in receipts if receipt.stamp]
    save_receipts(root, updates)
    return findings


def _file_of(clip: Clip) -> str:
    """Return the path of a clip's media file, from the corpus folder."""
    return f"{CLIPS_FOLDER}/{clip_file_name(clip)}"


def _check_file(
    root: Path, clip: Clip, source: Source | None, quality: Quality | None
) -> list[Finding]:
    file = _file_of(clip)
    try:
        defects = list(_find_defects(root / file, clip, source, quality))
    except MediaError:
        defects = [_DAMAGED]
    return [
        Finding.for_row(clip, defect.rule, f"{file} {defect.description}", subject=clip.media_key)
        for defect in defects
    ]


def _find_defects(
    path: Path, clip: Clip, source: Source | None, quality: Quality | None
) -> Iterator[_Defect]:
    """Yield what is wrong with a clip's file. Raise MediaError if it cannot be decoded."""
    media = probe(path)
    is_wrong_kind = media.is_image != (clip.start is None)
    if is_wrong_kind or (not media.is_image and not is_whole_mp4(path)):
        yield _DAMAGED
        return
    shots = find_shots(path, strict=True)
    if quality:
        yield from _check_quality(media, quality)
    if clip.start is None or clip.end is None:
        return  # The other rules are for videos.
    yield from _check_length(media, clip.start, clip.end, source)
    if min(media.width, media.height) > MAX_SHORTER_SIDE:
        size = f"{media.width}x{media.height}"
        yield _Defect("media-size", f"is {size}, past {MAX_SHORTER_SIDE}p. {_FETCH_AGAIN}")
    if len(shots) > 1:
        cut_time = clip.start + shots[0].end
        yield _Defect("media-cut", f"has a cut, at {cut_time:.2f} s of its video. Retime the clip.")


def _check_quality(media: MediaInfo, quality: Quality) -> Iterator[_Defect]:
    for defect in quality.defects:
        if defect == Defect.FROZEN and media.duration <= _MAX_STILL_SECONDS:
            continue
        phrase = _DEFECT_PHRASES[defect].format(quality)
        can_retime = not media.is_image and defect != Defect.TINY
        advice = (
            "Retime or reject the clip." if can_retime else "Reject the clip, or `--accept` this."
        )
        yield _Defect(f"media-{defect}", f"{phrase}. {advice}")


def _check_length(
    media: MediaInfo, start: float, end: float, source: Source | None
) -> Iterator[_Defect]:
    """Yield a defect unless a file lasts from `start` to `end` seconds, or to its source's end."""
    if source and source.duration:
        expected_seconds = min(end, source.duration) - start
    else:
        expected_seconds = end - start
        if 0 < expected_seconds - media.duration <= END_TOLERANCE:
            return  # The source, whose length is unknown, may end a little before the clip does.
    if not media.has_duration(expected_seconds):
        lengths = f"lasts {media.duration:.2f} s, not {expected_seconds:g} s"
        yield _Defect("media-length", f"{lengths}. {_FETCH_AGAIN}")
