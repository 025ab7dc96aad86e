"""Rules for the clips' files."""

from collections.abc import Iterator
from pathlib import Path

from vidi_tools import jobs
from vidi_tools.corpus.local.clip_files import CLIPS_FOLDER, clip_file_name
from vidi_tools.corpus.query.snapshot import Snapshot
from vidi_tools.curate.check.findings import Finding
from vidi_tools.fileio.mp4 import is_whole_mp4
from vidi_tools.media.picture import MAX_SHORTER_SIDE
from vidi_tools.media.probe import MediaError, probe
from vidi_tools.media.shots import find_shots
from vidi_tools.records.clips import Clip
from vidi_tools.records.sources import END_TOLERANCE, Source

_AGAIN = "Delete it and run `vidi fetch`."
_BLACK, _STILL = 0.01, 0.02  # brightness, and the share of frames that move


def check_media(root: Path, snapshot: Snapshot, progress: jobs.Progress) -> list[Finding]:
    """Decode every file that is on disk."""
    sources = {source.video: source for source in snapshot.rows(Source)}
    clips = [c for c in snapshot.clips.values() if c.status != "rejected"]
    clips = [clip for clip in clips if (root / CLIPS_FOLDER / clip_file_name(clip)).exists()]

    def inspect(clip: Clip) -> list[Finding]:
        name = f"{CLIPS_FOLDER}/{clip_file_name(clip)}"
        try:
            faults = list(_faults(root / name, clip, sources.get(clip.video)))
        except MediaError:
            faults = [("media-damaged", f"cannot be decoded. {_AGAIN}")]
        return [Finding.at(clip, rule, f"{name} {text}", clip.media_key) for rule, text in faults]

    return [
        each for found in jobs.map_on_engine(inspect, clips, progress, "decoding") for each in found
    ]


def _faults(path: Path, clip: Clip, source: Source | None) -> Iterator[tuple[str, str]]:
    media = probe(path)
    if media.is_image != (clip.start is None) or not (media.is_image or is_whole_mp4(path)):
        raise MediaError
    shots = find_shots(path, strict=True)
    if all(shot.brightness < _BLACK for shot in shots):
        yield "media-black", "is black. Retime or reject the clip."
    elif media.duration > 1 and len(shots) == 1 and shots[0].motion < _STILL:
        yield "media-frozen", "is one still picture. Retime or reject the clip."
    if clip.start is None or clip.end is None:
        return
    expected = min(clip.end, (source and source.duration) or clip.end) - clip.start
    may_be_short = (
        not (source and source.duration) and 0 < expected - media.duration <= END_TOLERANCE
    )
    if not media.lasts(expected) and not may_be_short:
        yield "media-length", f"lasts {media.duration:.2f} s, not {expected:g} s. {_AGAIN}"
    if min(media.width, media.height) > MAX_SHORTER_SIDE:
        yield "media-size", f"is {media.width}x{media.height}, past {MAX_SHORTER_SIDE}p. {_AGAIN}"
    if len(shots) > 1:
        at = clip.start + shots[0].end
        yield "media-cut", f"has a cut, at {at:.2f} s of its video. Retime the clip."
