"""The other papers' baselines on the real data: python -m benchmarks.recipes"""

import csv
import tempfile
import time
from pathlib import Path
from statistics import mean

from benchmarks.common import DATA, need_data, row, run, vidi
from vidi_tools import api
from vidi_tools.bench import descriptors
from vidi_tools.media.probe import probe

FOLDS, SECONDS = 4, 120


def manifest(kind):
    with (DATA / kind / "MANIFEST.csv").open() as file:
        return [(DATA / kind / each["file"], each["labels"]) for each in csv.DictReader(file)]


def corpus_of(folder, kind):
    corpus = api.init(folder / kind)
    for path, labels in manifest(kind):
        api.add_clip(corpus, path, labels=[labels])
    api.fetch(corpus)
    api.dedup(corpus, plain=True)
    api.split(corpus, folds=FOLDS)
    return corpus


def over_folds(corpus, model, figure, **options):
    results = [
        api.bench(corpus, api.BenchOptions(model, fold=fold + 1, **options))
        for fold in range(FOLDS)
    ]
    row(model, figure, f"{mean(getattr(result, figure) for result in results):.1f}")
    for name in results[0].variants:
        row("", name, f"{mean(result.variants[name][figure] for result in results):.1f}")
    return results[0].run


def main():
    need_data()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        source, long = DATA / "footage/WeliaI+Forest-Fire/forest_fire.mp4", folder / "long.mp4"
        looped = ["-stream_loop", -1, "-i", source, "-f", "lavfi", "-i", "anoisesrc", "-t", SECONDS]
        run(
            "ffmpeg",
            *looped,
            "-map",
            "0:v",
            "-map",
            "1:a",
            "-s",
            "1280x720",
            "-r",
            30,
            "-preset",
            "veryfast",
            long,
        )
        run("ffmpeg", "-i", long, "-t", 8, "-c", "copy", clip := folder / "clip.mp4")
        for measure in descriptors.dense_sift, descriptors.trajectories, descriptors.mfcc:
            began = time.process_time()
            measure(clip)
            share = (time.process_time() - began) / probe(clip).duration
            row(measure.__name__, f"{share:.3f} CPU seconds a second")
        over_folds(corpus_of(folder, "images"), "ensemble", "f1", target="flooded")
        footage = corpus_of(folder, "footage")
        over_folds(footage, "fusion", "top1")
        cost = vidi(footage.root, "detect", over_folds(footage, "probe", "top1"), long)
        row("detect", f"{SECONDS} s in {cost.wall:.0f} s", f"{cost.megabytes:.0f} MB")


if __name__ == "__main__":
    main()
