"""Edited copies of the real footage, as re-uploaders make them."""

import csv
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from benchmarks.common import DATA
from tests.footage import ffmpeg

SECONDS = 8
SYNTHETIC = ("sar_2x1.mp4", "av1_video.mkv")  # two renderings of one test pattern
SMALL = "scale=256:144,setsar=1,fps=15"
BARS = "scale=480:480:force_original_aspect_ratio=decrease:force_divisible_by=2,pad=600:520:-1:-1"
CROP = "crop=iw*.75:ih*.75:iw*.2:ih*.05"
GRADE = "eq=contrast=1.25:brightness=.05:saturation=1.5:gamma=.85,setpts=PTS/1.25"
# Every copy gets the same ticker and logo, as one channel's videos do.
TICKER = (
    "drawbox=0:ih*.82:iw:ih*.14:red:fill,drawbox=iw*.8:ih*.05:iw*.16:ih*.13:yellow:fill,"
    "drawtext=text='BREAKING NEWS from our correspondents around the world':fontsize=h*.1:"
    "fontcolor=white:x=w/4-t*w/8:y=h*.84,drawtext=text=TV9:fontsize=h*.08:x=w*.81:y=h*.08"
)
FRAME = (
    "split[a][b];[a]scale=640:360:force_original_aspect_ratio=increase,crop=640:360,gblur=12[a];"
    "[b]scale={}:force_original_aspect_ratio=decrease[b];[a][b]overlay=(W-w)/2:(H-h)/2"
)
FRAMED = FRAME.format("416:234")
UPRIGHT = "crop='min(iw,ih*.75)':ih," + FRAME.format("640:360")
# Each video's inset goes over a photograph of its own.
INSET = (
    "scale=256:256:force_original_aspect_ratio=decrease,split[small][clock];"
    "[clock]scale=640:360,setsar=1[clock];movie={photo},scale=640:360,setsar=1[photo];"
    "[clock][photo]overlay[back];[back][small]overlay=W-w-12:12"
)


class Edit(NamedTuple):
    filters: str  # for ffmpeg
    start: float = 0  # the seconds that are cut from the start


COMMON_EDITS = {
    "144p": Edit(SMALL),
    "shifted": Edit("null", 2.3),
    "bars": Edit(BARS),
    "cropped": Edit(CROP),
    "mirrored": Edit("hflip"),
    "ticker": Edit(TICKER),
    "regraded, faster": Edit(GRADE),
    "framed": Edit(FRAMED),
    "2 s shared": Edit("trim=duration=2", 3.1),
    "cropped, mirrored, shifted": Edit(f"{CROP},hflip", 1.5),
    "upright in a frame, ticker": Edit(f"{UPRIGHT},{TICKER}", 0.7),
    "bars, regraded, 144p": Edit(f"{GRADE},{BARS},{SMALL}", 0.9),
}
# Only keypoints can see through these.
RARE_EDITS = {
    "turned 90 degrees": Edit("transpose=clock", 0.5),
    "tilted 8 degrees": Edit("rotate=8*PI/180", 0.5),
    "corner inset": Edit(INSET, 0.5),
}
EDITS = COMMON_EDITS | RARE_EDITS


@dataclass(frozen=True)
class Copy:
    """One file: a real video, or an edit of it."""

    path: Path
    scene: str  # the same for a video and all its edits
    kind: str  # "original", or one of EDITS
    start: float  # seconds into the original


def make_copies(folder: Path, half: str) -> list[Copy]:
    """Return each video of the "tuning" or "report" half, and its edits. Files are made once."""
    folder.mkdir(parents=True, exist_ok=True)
    numbered = list(enumerate(_real_videos()))[half == "report" :: 2]
    with ThreadPoolExecutor(2) as pool:
        families = pool.map(lambda each: _make_family(folder, each[0], *each[1]), numbered)
        return [copy for family in families for copy in family]


def photographs() -> list[Path]:
    return sorted((DATA / "photos").rglob("*.jpg"))


def _real_videos() -> list[tuple[Path, float]]:
    """Return one file for each scene of 2 s or more, with the seconds of it that are used."""
    rows = csv.DictReader((DATA / "footage/MANIFEST.csv").read_text().splitlines())
    return [
        (DATA / "footage" / row["file"], min(float(row["seconds"]), SECONDS))
        for row in rows
        if float(row["seconds"] or 0) >= 2
        and not row["same_scene_as"]
        and not row["file"].endswith(SYNTHETIC)
    ]


def _make_family(folder: Path, number: int, source: Path, seconds: float) -> list[Copy]:
    scene = f"{number:02}-{source.stem}"
    original = folder / f"{scene}.mp4"
    shrink = "scale='min(iw,640)':'min(ih,640)':force_original_aspect_ratio=decrease"
    _encode(source, original, Edit(shrink))
    family = [Copy(original, scene, "original", 0)]
    for place, (kind, edit) in enumerate(EDITS.items()):
        filters = edit.filters.replace("{photo}", str(photographs()[number]))
        start = round(min(edit.start, seconds - 2), 2)
        path = folder / f"{scene}-{place}.mp4"
        _encode(original, path, Edit(filters, start))
        family.append(Copy(path, scene, kind, start))
    return family


def _encode(source: Path, target: Path, edit: Edit) -> None:
    if target.exists():
        return
    even_sides = "scale=trunc(iw/2)*2:trunc(ih/2)*2,setsar=1"
    staged = target.with_suffix(".part")
    ffmpeg(
        *("-ss", edit.start, "-t", SECONDS, "-i", source, "-an"),
        *("-filter_threads", 1, "-vf", f"{edit.filters},{even_sides}"),
        *("-threads", 1, "-preset", "superfast", "-crf", 26, "-pix_fmt", "yuv420p"),
        *("-f", "mp4", staged),
    )
    staged.rename(target)
