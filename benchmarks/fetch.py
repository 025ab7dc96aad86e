"""`vidi fetch` beside yt-dlp's exact mode and whole-then-trim: python -m benchmarks.fetch

Real footage is joined into one video, encoded as YouTube serves 720p, and offered by the stand-in.
Every figure is for the whole process and its children, start-up included.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from random import Random

from benchmarks.common import DATA, Cost, compile_source, need_data, row, run, vidi
from tests.footage import ffmpeg
from tests.standin import Video, YouTube, dash_streams, stream
from vidi_tools.media.cut import ENCODER_SETTINGS
from vidi_tools.media.dash import read_index

SCENES = ["mist.mp4", "forest_fire.mp4", "thuderstormday.mp4", "testvideo.mp4", "heavy_trafic.mp4"]
LAP, SECONDS = 100, 300  # VIDI's clips start 170 s into their video, on average
LENGTHS = [4, 6, 8, 12]  # VIDI's median clip lasts 6 s, and its mean 8 s


def make_source(folder):
    lap, path = folder / "lap.mp4", folder / "source.mp4"
    if not lap.exists():
        join_scenes(lap)
    ffmpeg("-stream_loop", SECONDS // LAP - 1, "-i", lap, "-c", "copy", path)
    return path


def join_scenes(path):
    scenes = [next((DATA / "footage").rglob(name)) for name in SCENES]
    inputs = [word for scene in scenes for word in ("-i", scene)]
    sized = "".join(f"[{n}:v]scale=1280:720,fps=30,setsar=1[v{n}];" for n in range(len(scenes)))
    joined = "".join(f"[v{n}]" for n in range(len(scenes))) + f"concat={len(scenes)}"
    sound = f"anoisesrc=color=brown:r=44100:seed=1:d={LAP}"
    ffmpeg(
        *(*inputs, "-f", "lavfi", "-i", sound, "-filter_complex", f"{sized}{joined}[v]"),
        *("-map", "[v]", "-map", f"{len(scenes)}:a", "-t", LAP),
        *("-pix_fmt", "yuv420p", "-c:v", "libx264", "-preset", "veryfast", "-profile:v", "main"),
        *("-b:v", "1500k", "-g", 150, "-sc_threshold", 0, "-c:a", "aac", "-ac", 2, path),
    )


def draw_spans(seed):
    """One span in each quarter of the video, from a whole second, as VIDI's are."""
    rng, quarter = Random(seed), SECONDS // len(LENGTHS)
    starts = [n * quarter + rng.randrange(quarter - length) for n, length in enumerate(LENGTHS)]
    return [(start, start + length) for start, length in zip(starts, LENGTHS, strict=True)]


def ours(folder, spans, env):
    lines = [f"{video},{a},{b},fog" for video, each in spans.items() for a, b in each]
    (folder / "clips.csv").write_text("\n".join(["video,start,end,labels", *lines]))
    vidi(folder, "init")
    vidi(folder, "import", folder / "clips.csv")
    return vidi(folder, "fetch", "--pace", 0, env=env)


def yt_dlp(folder, video, env, *options):
    command = [sys.executable, "-m", "yt_dlp", "-q", "-P", folder, *options]
    return run(*command, f"https://youtu.be/{video}", env=env)


def exact_mode(folder, spans, env, *options):
    """At its best: one process and one extraction a video."""
    costs = []
    for video, each in spans.items():
        sections = [word for a, b in each for word in ("--download-sections", f"*{a}-{b}")]
        naming = ["-f", "136+140", "-o", "%(id)s_%(section_start)s.%(ext)s"]
        costs.append(
            yt_dlp(folder, video, env, *naming, *sections, "--force-keyframes-at-cuts", *options)
        )
    return total(costs)


def exact_mode_tuned(folder, spans, env):
    settings = " ".join(f"-{name} {value}" for name, value in ENCODER_SETTINGS.items())
    return exact_mode(folder, spans, env, "--downloader-args", f"ffmpeg_o:{settings} -threads 1")


def whole_then_trim(folder, spans, env):
    """The published recipe."""
    costs = []
    for video, each in spans.items():
        costs.append(yt_dlp(folder, video, env, "-f", 22, "-o", f"{video}.mp4"))
        for a, b in each:
            trim = ["-ss", a, "-t", b - a, "-c:v", "libx264", "-c:a", "copy", "-threads", 1]
            costs.append(
                run("ffmpeg", "-i", folder / f"{video}.mp4", *trim, folder / f"{video}{a}.mp4")
            )
    return total(costs)


def total(costs):
    cpu, wall = sum(cost.cpu for cost in costs), sum(cost.wall for cost in costs)
    return Cost(cpu, wall, max(cost.megabytes for cost in costs))


def fragment_bytes(streams, spans):
    """The size of the fragments that cover the spans."""
    size = 0
    for each in streams:
        data = each.path.read_bytes()
        index = read_index(lambda first, stop, data=data: data[first:stop])
        size += sum(run.stop - run.first for run in (index.cover(*span) for span in spans))
    return size


METHODS = {
    "vidi": ours,
    "yt-dlp, exact": exact_mode,
    "yt-dlp, exact, vidi's encoder settings": exact_mode_tuned,
    "whole video, then trim": whole_then_trim,
}


def compare(youtube, streams, whole, videos, methods):
    spans = {f"video{n:06}": draw_spans(n) for n in range(videos)}
    youtube.videos = {video: Video([*streams, whole]) for video in spans}
    needed = sum(fragment_bytes(streams, each) for each in spans.values())
    print(f"\n{videos * len(LENGTHS)} clips of {videos} videos, {videos * sum(LENGTHS)} s of 720p")
    row("method", "CPU, s", "times vidi's", "wall, s", "MB", "bytes over the fragments'")
    first = None
    for name in methods:
        youtube.log.clear()
        with tempfile.TemporaryDirectory() as folder:
            cost = METHODS[name](Path(folder), spans, youtube.environment())
            assert len(list(Path(folder).rglob("*.mp4"))) >= videos * len(LENGTHS)
        first, sent = first or cost, sum(request.sent for request in youtube.requests("media"))
        numbers = f"{cost.cpu:.1f} {cost.cpu / first.cpu:.1f} {cost.wall:.1f} {cost.megabytes:.0f}"
        # ffmpeg asks for open ranges and hangs up, so what it was sent says little.
        row(name, *numbers.split(), f"{sent / needed:.2f}" if name == "vidi" else "")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the source video")
    parser.add_argument("--ours", action="store_true", help="leave out the peers")
    arguments = parser.parse_args()
    need_data()
    compile_source()
    methods = list(METHODS)[: 1 if arguments.ours else None]
    with tempfile.TemporaryDirectory() as scratch, YouTube() as youtube:
        source = make_source(arguments.keep or Path(scratch))
        streams, whole = dash_streams(source, scratch), stream(22, source)
        compare(youtube, streams, whole, 1, methods)
        compare(youtube, streams, whole, 10, [name for name in methods if "vidi" in name])


if __name__ == "__main__":
    main()
