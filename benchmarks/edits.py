"""Edited copies of the real footage, as re-uploaders make them."""

import csv
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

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
FRAMED, UPRIGHT = FRAME.format("416:234"), "crop='min(iw,ih*.75)':ih," + FRAME.format("640:360")
# The filters of each kind, and the seconds cut from its start.
EDITS = {
    "144p": (SMALL, 0),
    "shifted": ("null", 2.3),
    "bars": (BARS, 0),
    "cropped": (CROP, 0),
    "mirrored": ("hflip", 0),
    "ticker": (TICKER, 0),
    "regraded, faster": (GRADE, 0),
    "framed": (FRAMED, 0),
    "2 s shared": ("trim=duration=2", 3.1),
    "cropped, mirrored, shifted": (f"{CROP},hflip", 1.5),
    "upright in a frame, ticker": (f"{UPRIGHT},{TICKER}", 0.7),
    "bars, regraded, 144p": (f"{GRADE},{BARS},{SMALL}", 0.9),
}


@dataclass(frozen=True)
class Copy:
    path: Path
    scene: str
    kind: str  # "original", or one of EDITS
    start: float  # in the original
    half: str  # "tuning" or "report"


def sources():
    """One file for each scene of 2 s or more."""
    with (DATA / "footage/MANIFEST.csv").open() as file:
        return [
            (DATA / "footage" / row["file"], min(float(row["seconds"]), SECONDS))
            for row in csv.DictReader(file)
            if float(row["seconds"] or 0) >= 2
            and not row["same_scene_as"]
            and not row["file"].endswith(SYNTHETIC)
        ]


def make_copies(folder):
    """Each source and its edits. Files that are in the folder are not made again."""

    def encode(source, target, filters, start=0):
        if not target.exists():
            even = "scale=trunc(iw/2)*2:trunc(ih/2)*2,setsar=1"
            options = [
                "-an",
                "-threads",
                1,
                "-preset",
                "superfast",
                "-crf",
                26,
                "-pix_fmt",
                "yuv420p",
            ]
            graph = ["-filter_threads", 1, "-vf", f"{filters},{even}"]
            ffmpeg(
                "-ss",
                start,
                "-t",
                SECONDS,
                "-i",
                source,
                *graph,
                *options,
                "-f",
                "mp4",
                f"{target}~",
            )
            Path(f"{target}~").rename(target)
        return target

    def edit(numbered):
        number, (source, seconds) = numbered
        scene, half = f"{number:02}-{source.stem}", ("tuning", "report")[number % 2]
        shrink = "scale='min(iw,640)':'min(ih,640)':force_original_aspect_ratio=decrease"
        original = encode(source, folder / f"{scene}.mp4", shrink)
        copies = [Copy(original, scene, "original", 0, half)]
        for place, (kind, (filters, start)) in enumerate(EDITS.items()):
            start = round(min(start, seconds - 2), 2)
            path = encode(original, folder / f"{scene}-{place}.mp4", filters, start)
            copies.append(Copy(path, scene, kind, start, half))
        return copies

    folder.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(2) as pool:
        return [copy for copies in pool.map(edit, enumerate(sources())) for copy in copies]
