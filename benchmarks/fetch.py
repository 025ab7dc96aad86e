"""Time `vidi fetch` against yt-dlp's exact mode and whole-then-trim: python -m benchmarks.fetch

Real footage is joined into one video, encoded as YouTube serves 720p, and offered by the stand-in
server. Every figure is for the whole process and its children, start-up included.

Each method takes an empty folder, the (start, end) spans to fetch by video id, and the environment
that points yt-dlp at the stand-in. It leaves the clips in the folder, and returns their `Cost`.
"""

import argparse
import sys
import tempfile
import time
from collections import deque
from itertools import chain, islice
from pathlib import Path
from random import Random
from typing import NamedTuple

from av import CodecContext

from benchmarks.common import (
    DATA,
    Cost,
    compile_source,
    measure_vidi,
    print_row,
    run,
    skip_without_data,
)
from tests.footage import ffmpeg
from tests.standin import Video, YouTube, dash_streams, stream
from vidi_tools.media.cut import ENCODER_SETTINGS
from vidi_tools.media.dash import read_index
from vidi_tools.media.encode import encode_frames, open_encoder
from vidi_tools.media.picture import ClipFormat
from vidi_tools.media.splice import Splice
from vidi_tools.media.video import Video as VideoFile

SCENES = ["mist.mp4", "forest_fire.mp4", "thuderstormday.mp4", "testvideo.mp4", "heavy_trafic.mp4"]
MONTAGE_SECONDS = 100  # The scenes are joined into a montage, which the video repeats.
VIDEO_SECONDS = 300  # VIDI's clips start 170 s into their video, on average.
CLIP_SECONDS = [4, 6, 8, 12]  # VIDI's median clip lasts 6 s, and its mean 8 s.
DASH_FORMATS = "136+140"  # YouTube's ids for a 720p picture and for its sound
PROGRESSIVE_FORMAT = 22  # its id for both in one file


def make_source_video(folder):
    """Write the video to fetch from, and return its path. A montage in `folder` is used again."""
    montage = folder / "lap.mp4"
    if not montage.exists():
        make_montage(montage)
    video = folder / "source.mp4"
    repeats = VIDEO_SECONDS // MONTAGE_SECONDS - 1
    ffmpeg("-stream_loop", repeats, "-i", montage, "-c", "copy", video)
    return video


def make_montage(path):
    """Join the scenes into one 720p H.264 video, with noise for its sound."""
    inputs = []
    scale_filters = ""
    scaled_names = ""
    for number, name in enumerate(SCENES):
        inputs += ["-i", next((DATA / "footage").rglob(name))]
        scale_filters += f"[{number}:v]scale=1280:720,fps=30,setsar=1[v{number}];"
        scaled_names += f"[v{number}]"
    graph = f"{scale_filters}{scaled_names}concat={len(SCENES)}[v]"
    noise = f"anoisesrc=color=brown:r=44100:seed=1:d={MONTAGE_SECONDS}"
    ffmpeg(
        *(*inputs, "-f", "lavfi", "-i", noise, "-filter_complex", graph),
        *("-map", "[v]", "-map", f"{len(SCENES)}:a", "-t", MONTAGE_SECONDS),
        *("-pix_fmt", "yuv420p", "-c:v", "libx264", "-preset", "veryfast", "-profile:v", "main"),
        *("-b:v", "1500k", "-g", 150, "-sc_threshold", 0, "-c:a", "aac", "-ac", 2, path),
    )


def random_spans(seed):
    """Return one span in each quarter of the video. Each starts on a whole second, as VIDI's do."""
    rng = Random(seed)
    quarter_seconds = VIDEO_SECONDS // len(CLIP_SECONDS)
    spans = []
    for quarter, length in enumerate(CLIP_SECONDS):
        start = quarter * quarter_seconds + rng.randrange(quarter_seconds - length)
        spans.append((start, start + length))
    return spans


def fetch_with_vidi(folder, spans_by_video, env):
    lines = ["video,start,end,labels"]
    for video, spans in spans_by_video.items():
        lines += [f"{video},{start},{end},fog" for start, end in spans]
    (folder / "clips.csv").write_text("\n".join(lines))
    measure_vidi(folder, "init")
    measure_vidi(folder, "import", folder / "clips.csv")
    return measure_vidi(folder, "fetch", "--pace", 0, env=env)


def fetch_with_exact_mode(folder, spans_by_video, env, *extra_options):
    """Run yt-dlp's frame-exact mode at its best, with one process and one extraction a video."""
    costs = []
    for video, spans in spans_by_video.items():
        options = ["-f", DASH_FORMATS, "-o", "%(id)s_%(section_start)s.%(ext)s"]
        for start, end in spans:
            options += ["--download-sections", f"*{start}-{end}"]
        options += ["--force-keyframes-at-cuts", *extra_options]
        costs.append(run_yt_dlp(folder, video, env, options))
    return total_cost(costs)


def fetch_with_tuned_exact_mode(folder, spans_by_video, env):
    """Run yt-dlp's frame-exact mode with vidi's encoder settings."""
    settings = " ".join(f"-{name} {value}" for name, value in ENCODER_SETTINGS.items())
    options = ["--downloader-args", f"ffmpeg_o:{settings} -threads 1"]
    return fetch_with_exact_mode(folder, spans_by_video, env, *options)


def fetch_whole_then_trim(folder, spans_by_video, env):
    """Follow the published recipe: download each whole video, and trim its clips with ffmpeg."""
    costs = []
    for video, spans in spans_by_video.items():
        whole = folder / f"{video}.mp4"
        costs.append(run_yt_dlp(folder, video, env, ["-f", PROGRESSIVE_FORMAT, "-o", whole.name]))
        for start, end in spans:
            trim = ["-ss", start, "-t", end - start]
            encode = ["-c:v", "libx264", "-c:a", "copy", "-threads", 1]
            costs.append(run("ffmpeg", "-i", whole, *trim, *encode, folder / f"{video}{start}.mp4"))
    return total_cost(costs)


METHODS = {
    "vidi": fetch_with_vidi,
    "yt-dlp, exact": fetch_with_exact_mode,
    "yt-dlp, exact, vidi's encoder settings": fetch_with_tuned_exact_mode,
    "whole video, then trim": fetch_whole_then_trim,
}


def run_yt_dlp(folder, video, env, options):
    command = [sys.executable, "-m", "yt_dlp", "-q", "-P", folder, *options]
    return run(*command, f"https://youtu.be/{video}", env=env)


def total_cost(costs):
    """Return the cost of commands run one after another: their summed times, and peak memory."""
    return Cost(
        cpu=sum(cost.cpu for cost in costs),
        wall=sum(cost.wall for cost in costs),
        megabytes=max(cost.megabytes for cost in costs),
    )


def fragment_bytes(streams, spans):
    """Return the size in bytes of the fragments that cover the spans, over all the streams."""
    size = 0
    for dash_stream in streams:
        data = dash_stream.path.read_bytes()
        index = read_index(lambda first, stop, data=data: data[first:stop])
        for start, end in spans:
            fragments = index.fragments_covering(start, end)
            size += fragments.stop - fragments.first
    return size


class Floor(NamedTuple):
    """The CPU seconds of the codec work that no exact cut without hidden frames can avoid."""

    lead_in: float  # Decoding from a keyframe up to a span's first frame.
    head: float  # Decoding and encoding from there to the span's first keyframe.
    tail: float  # Decoding up to its last frames, where those depend on frames after it.


def measure_floor(path, spans):
    """Return the `Floor` of the spans of a video. Frames that nothing refers to are skipped."""
    lead_in = head = tail = 0
    with VideoFile(path) as video:
        for span in spans:
            start, end = (video.first_pts + round(seconds / video.time_base) for seconds in span)
            splice = Splice.plan(video, start, end)
            head_end = splice.samples[splice.copied.start].pts if splice else end
            encoder = CodecContext.create("libx264", "w")
            open_encoder(encoder, video, ClipFormat.of(video.first_frame))

            frames = video.frames(start, head_end)
            lead_in += cpu_seconds(islice(frames, 1))
            head += cpu_seconds(encode_frames(encoder, frames))
            if splice and any(sample.is_in_clip for sample in splice.samples[splice.copied.stop :]):
                tail += cpu_seconds(video.frames(end - video.frame_interval, end))
    return Floor(lead_in, head, tail)


def cpu_seconds(iterator):
    """Return the CPU time that it takes to exhaust an iterator."""
    began = time.thread_time()
    deque(iterator, maxlen=0)
    return time.thread_time() - began


def compare_methods(youtube, streams, progressive, *, video_count, methods):
    """Print a table with a row for each method. CPU time is also given relative to the first."""
    spans_by_video = {f"video{n:06}": random_spans(n) for n in range(video_count)}
    youtube.videos = {video: Video([*streams, progressive]) for video in spans_by_video}
    needed_bytes = sum(fragment_bytes(streams, spans) for spans in spans_by_video.values())
    clip_count = video_count * len(CLIP_SECONDS)
    seconds = video_count * sum(CLIP_SECONDS)
    print(f"\n{clip_count} clips of {video_count} videos, {seconds} s of 720p")
    print_row("method", "CPU, s", "times vidi's", "wall, s", "MB", "bytes over the fragments'")

    baseline = None
    for name in methods:
        youtube.log.clear()
        with tempfile.TemporaryDirectory() as folder:
            cost = METHODS[name](Path(folder), spans_by_video, youtube.environment())
            assert len(list(Path(folder).rglob("*.mp4"))) >= clip_count
        baseline = baseline or cost
        sent_bytes = sum(request.sent for request in youtube.requests("media"))
        print_row(
            name,
            f"{cost.cpu:.1f}",
            f"{cost.cpu / baseline.cpu:.1f}",
            f"{cost.wall:.1f}",
            f"{cost.megabytes:.0f}",
            # ffmpeg asks for open ranges and hangs up, so what it was sent says little.
            f"{sent_bytes / needed_bytes:.2f}" if name == "vidi" else "",
        )
    all_spans = chain.from_iterable(spans_by_video.values())
    for part, seconds in measure_floor(progressive.path, all_spans)._asdict().items():
        print_row(f"floor: {part}", f"{seconds:.1f}", f"{seconds / baseline.cpu:.2f}", "", "", "")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the source video")
    parser.add_argument("--ours", action="store_true", help="leave out the peers")
    arguments = parser.parse_args()
    skip_without_data()
    compile_source()
    methods = ["vidi"] if arguments.ours else list(METHODS)
    with_vidi_settings = [name for name in methods if "vidi" in name]
    with tempfile.TemporaryDirectory() as scratch, YouTube() as youtube:
        source = make_source_video(arguments.keep or Path(scratch))
        streams = dash_streams(source, scratch)
        progressive = stream(PROGRESSIVE_FORMAT, source)
        compare_methods(youtube, streams, progressive, video_count=1, methods=methods)
        compare_methods(youtube, streams, progressive, video_count=10, methods=with_vidi_settings)


if __name__ == "__main__":
    main()
