"""Score and time the other papers' baselines on real data: python -m benchmarks.recipes"""

import csv
import tempfile
import time
from pathlib import Path
from statistics import mean

from benchmarks.common import DATA, measure_vidi, print_row, run, skip_without_data
from vidi_tools import api
from vidi_tools.bench.features.mfcc import mfcc
from vidi_tools.bench.features.sift import dense_sift
from vidi_tools.bench.features.trajectories import dense_trajectories
from vidi_tools.media.probe import probe

FOLDS = 4
LONG_VIDEO_SECONDS = 120
CLIP_SECONDS = 8


def build_corpus(folder, collection):
    """Return a fetched corpus, split into folds, of the files in a collection's manifest."""
    corpus = api.init(folder / collection)
    with (DATA / collection / "MANIFEST.csv").open() as manifest:
        for entry in csv.DictReader(manifest):
            api.add_clip(corpus, DATA / collection / entry["file"], labels=[entry["labels"]])
    api.fetch(corpus)
    api.dedup(corpus, plain=True)
    api.split(corpus, folds=FOLDS)
    return corpus


def cross_validate(corpus, model, metric, **options):
    """Print a metric's mean over the folds, also for each variant. Return the first fold's run."""
    results = [
        api.bench(corpus, api.BenchOptions(model, fold=fold, **options))
        for fold in range(1, FOLDS + 1)
    ]
    print_row(model, metric, f"{mean(getattr(result, metric) for result in results):.1f}")
    for name in results[0].variants:
        print_row("", name, f"{mean(result.variants[name][metric] for result in results):.1f}")
    return results[0].run


def write_long_video(path):
    """Loop real footage into a long 720p video, with noise for its sound."""
    source = DATA / "footage/WeliaI+Forest-Fire/forest_fire.mp4"
    inputs = ["-stream_loop", -1, "-i", source, "-f", "lavfi", "-i", "anoisesrc"]
    streams = ["-t", LONG_VIDEO_SECONDS, "-map", "0:v", "-map", "1:a"]
    encoding = ["-s", "1280x720", "-r", 30, "-preset", "veryfast"]
    run("ffmpeg", *inputs, *streams, *encoding, path)


def time_descriptors(clip):
    """Print the CPU time that each kind of descriptor takes for a second of the clip."""
    duration = probe(clip).duration
    for extract in dense_sift, dense_trajectories, mfcc:
        started = time.process_time()
        extract(clip)
        cpu_seconds = time.process_time() - started
        print_row(extract.__name__, f"{cpu_seconds / duration:.3f} CPU seconds a second")


def main():
    skip_without_data()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        long_video = folder / "long.mp4"
        clip = folder / "clip.mp4"
        write_long_video(long_video)
        run("ffmpeg", "-i", long_video, "-t", CLIP_SECONDS, "-c", "copy", clip)
        time_descriptors(clip)

        cross_validate(build_corpus(folder, "images"), "ensemble", "f1", target="flooded")
        footage = build_corpus(folder, "footage")
        cross_validate(footage, "fusion", "top1")
        cross_validate(footage, "motion", "top1")
        probe_run = cross_validate(footage, "probe", "top1")
        cost = measure_vidi(footage.root, "detect", probe_run, long_video)
        print_row(
            "detect", f"{LONG_VIDEO_SECONDS} s in {cost.wall:.0f} s", f"{cost.megabytes:.0f} MB"
        )


if __name__ == "__main__":
    main()
