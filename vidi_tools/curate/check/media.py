"""Rules for the clips' media files, for `vidi check --media`."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from vidi_tools import jobs
from vidi_tools.corpus.local.clip_files import CLIPS_FOLDER, clip_file_name
from vidi_tools.corpus.query.snapshot import Snapshot
from vidi_tools.curate.check.findings import Finding
from vidi_tools.fileio.mp4 import is_whole_mp4
from vidi_tools.media.picture import MAX_SHORTER_SIDE
from vidi_tools.media.probe import MediaError, MediaInfo, probe
from vidi_tools.media.shots import Shot, find_shots
from vidi_tools.records.clips import Clip
from vidi_tools.records.sources import END_TOLERANCE, Source

_FETCH_AGAIN = "Delete it and run `vidi fetch`."
_BLACK_BRIGHTNESS = 0.01  # A shot is black below this, on a scale from 0 to 1.
_STILL_MOTION = 0.02  # A shot is still if a smaller share of its frames move.
_MAX_STILL_SECONDS = 1  # A clip up to this long may be still.


class _Defect(NamedTuple):
    """The rule that a file breaks, with the words that follow its name in the message."""

    rule: str
    description: str


_DAMAGED = _Defect("media-damaged", f"cannot be decoded. {_FETCH_AGAIN}")


def check_media(root: Path, snapshot: Snapshot, progress: jobs.Progress) -> list[Finding]:
    """Decode the file of each clip that is on disk and not rejected, and return the findings."""
    sources = {source.video: source for source in snapshot.rows(Source)}
    fetched_clips = [
        clip
        for clip in snapshot.clips.values()
        if clip.status != "rejected" and (root / _file_of(clip)).exists()
    ]

    def check_one(clip: Clip) -> list[Finding]:
        return _check_file(root, clip, sources.get(clip.video))

    findings_per_clip = jobs.map_on_engine(check_one, fetched_clips, progress, "decoding")
    return list(chain.from_iterable(findings_per_clip))


def _file_of(clip: Clip) -> str:
    """Return the path of a clip's media file, from the corpus folder."""
    return f"{CLIPS_FOLDER}/{clip_file_name(clip)}"


def _check_file(root: Path, clip: Clip, source: Source | None) -> list[Finding]:
    file = _file_of(clip)
    try:
        defects = list(_find_defects(root / file, clip, source))
    except MediaError:
        defects = [_DAMAGED]
    return [
        Finding.for_row(clip, defect.rule, f"{file} {defect.description}", subject=clip.media_key)
        for defect in defects
    ]


def _find_defects(path: Path, clip: Clip, source: Source | None) -> Iterator[_Defect]:
    """Yield what is wrong with a clip's file. Raise MediaError if it cannot be decoded."""
    media = probe(path)
    is_wrong_kind = media.is_image != (clip.start is None)
    if is_wrong_kind or (not media.is_image and not is_whole_mp4(path)):
        yield _DAMAGED
        return
    shots = find_shots(path, strict=True)
    if all(shot.brightness < _BLACK_BRIGHTNESS for shot in shots):
        yield _Defect("media-black", "is black. Retime or reject the clip.")
    elif _is_one_still_picture(media, shots):
        yield _Defect("media-frozen", "is one still picture. Retime or reject the clip.")
    if clip.start is None or clip.end is None:
        return  # The other rules are for videos.
    yield from _check_length(media, clip.start, clip.end, source)
    if min(media.width, media.height) > MAX_SHORTER_SIDE:
        size = f"{media.width}x{media.height}"
        yield _Defect("media-size", f"is {size}, past {MAX_SHORTER_SIDE}p. {_FETCH_AGAIN}")
    if len(shots) > 1:
        cut_time = clip.start + shots[0].end
        yield _Defect("media-cut", f"has a cut, at {cut_time:.2f} s of its video. Retime the clip.")


def _is_one_still_picture(media: MediaInfo, shots: Sequence[Shot]) -> bool:
    if media.duration <= _MAX_STILL_SECONDS or len(shots) != 1:
        return False
    return shots[0].motion < _STILL_MOTION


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
