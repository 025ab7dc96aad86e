"""Measure `vidi dedup` beside PDQ and DINOv2: python -m benchmarks.dedup [PART...]

vidi's thresholds were chosen on the tuning half of the videos. Each peer gets its best threshold
on the half that is reported: the lowest that gives no false pair there.
"""

import argparse
import csv
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations
from pathlib import Path

import av
import numpy as np

from benchmarks import distractors
from benchmarks.common import DATA, compile_source, measure_vidi, print_row, skip_without_data
from benchmarks.dedup_peers import PlainDino, Vpdq
from benchmarks.edits import COMMON_EDITS, EDITS, Copy, make_copies
from tests.footage import ffmpeg
from vidi_tools import api
from vidi_tools.records.pairs import Pair

HD_VIDEOS = ["mist.mp4", "forest_fire.mp4", "thuderstormday.mp4", "heavy_trafic.mp4"]
METHODS = {"vidi": [], "vidi --plain": ["--plain"]}
NEIGHBOUR_GAP = 10  # seconds between two clips of one video

type Found = dict[tuple[Copy, Copy], float | None]  # pairs, with their offsets if known


def add_files(corpus: api.Corpus, paths: Iterable[Path]) -> api.Corpus:
    """Add each file as a whole clip, and fetch it."""
    table = corpus.root / "rows.csv"
    table.write_text("video,labels\n" + "".join(f"{path},none\n" for path in paths))
    api.import_files(corpus, [table])
    api.fetch(corpus)
    return corpus


def forget_comparisons(corpus: api.Corpus, keep: Sequence[str] = ()) -> None:
    """Make the clips new again, except those with the media keys `keep`."""
    (corpus.root / Pair.file_pattern).unlink(missing_ok=True)
    compared = corpus.index.state("comparisons").keys() - set(keep)
    corpus.index.set_state("comparisons", dict.fromkeys(compared))


def found_by_vidi(corpus: api.Corpus, copies: Sequence[Copy]) -> tuple[Found, int]:
    """Return the stored pairs of copies, and the number of pairs of any kind that are false."""
    by_name = {copy.path.name: copy for copy in copies}
    copy_of = {clip.id: by_name.get(clip.video) for clip in api.list_clips(corpus)}
    found = {}
    false = 0
    for pair in corpus.rows(Pair):
        a, b = copy_of[pair.a], copy_of[pair.b]
        if not (a and b and a.scene == b.scene):
            false += 1
        elif pair.is_copy:
            found[a, b] = pair.offset
    return found, false


def found_by_peer(peer: Vpdq | PlainDino, copies: Sequence[Copy]) -> Found:
    descriptions = {copy: peer.describe(copy.path) for copy in copies}
    scores = {
        (a, b): peer.score(descriptions[a], descriptions[b]) for a, b in combinations(copies, 2)
    }
    highest_false = max(score for (a, b), score in scores.items() if a.scene != b.scene)
    return {pair: None for pair, score in scores.items() if score > highest_false}


def print_recall(name: str, found: Found, false: int, copies: Sequence[Copy]) -> None:
    """Print the share of each edit that was paired with its original."""
    hits = Counter[str]()
    timely = []
    for (a, b), offset in found.items():
        if "original" in (a.kind, b.kind):
            copy = b if a.kind == "original" else a
            hits[copy.kind] += 1
            if offset is not None:
                speed = 1.25 if "regraded" in copy.kind else 1
                start = offset if copy is b else -offset * speed
                timely.append(abs(start - copy.start) <= 0.5)
    videos = sum(copy.kind == "original" for copy in copies)
    common = np.mean([hits[kind] / videos for kind in COMMON_EDITS])
    shares = (f"{hits[kind] / videos:.0%}" for kind in EDITS)
    print_row(name, *shares, f"{common:.1%}", false, f"{np.mean(timely):.1%}" if timely else "")


def edited(folder: Path, options: argparse.Namespace) -> None:
    """Edited copies of real videos."""
    copies = make_copies(options.keep / "copies", options.half)
    corpus = add_files(api.init(folder / "edited"), (copy.path for copy in copies))
    print_row("method", *EDITS, "first twelve", "false pairs", "offset within 0.5 s")
    for name, flags in METHODS.items():
        forget_comparisons(corpus)
        measure_vidi(corpus.root, "dedup", *flags)
        print_recall(name, *found_by_vidi(corpus, copies), copies)
    for peer in [] if options.ours else [Vpdq(), PlainDino()]:
        print_recall(peer.name, found_by_peer(peer, copies), 0, copies)


def real(folder: Path, options: argparse.Namespace) -> None:
    """Every real video and photograph, whole."""
    files = [path for kind in ("footage", "images") for path in (DATA / kind).glob("*/**/*")]
    corpus = add_files(api.init(folder / "real"), filter(Path.is_file, files))
    names = {clip.id: clip.video for clip in api.list_clips(corpus)}
    found = {frozenset((names[p.a], names[p.b])): p.kind for p in api.dedup(corpus).pairs}
    for known in csv.DictReader((DATA / "footage/DUPLICATES.csv").read_text().splitlines()):
        pair = frozenset(Path(known[end]).name for end in ("file", "original"))
        print_row(*sorted(pair), known["relation"], found.pop(pair, "missed"))
    others = [(*pair, kind) for pair, kind in found.items() if "chair" not in max(pair)]
    print("other pairs:", others)


def cameras(folder: Path, options: argparse.Namespace) -> None:
    """Surveillance clips. Their manifest says where each was cut, and is used only to score."""
    rows = list(csv.DictReader((DATA / "cameras/MANIFEST.csv").read_text().splitlines()))
    rows.sort(key=lambda clip: float(clip["source_start"]))
    corpus = add_files(api.init(folder / "cameras"), (DATA / "cameras" / r["file"] for r in rows))
    pairs = list(combinations(rows, 2))
    neighbours = [
        (a, b)
        for a, b in pairs
        if a["source"] == b["source"]
        and float(b["source_start"]) - float(a["source_end"]) <= NEIGHBOUR_GAP
    ]
    print_row(
        "method", f"of {len(neighbours)} neighbours, grouped", "pairs of videos joined", "seconds"
    )
    for name, flags in METHODS.items():
        forget_comparisons(corpus)
        shutil.rmtree(corpus.root / ".vidi/cache", ignore_errors=True)
        cost = measure_vidi(corpus.root, "dedup", *flags)
        group = {clip.video: clip.group for clip in api.list_clips(corpus)}
        together = [(a, b) for a, b in pairs if group[a["file"]] == group[b["file"]]]
        videos = {frozenset((a["source"], b["source"])) for a, b in together}
        joined = sum(len(each) == 2 for each in videos)
        print_row(name, sum(pair in together for pair in neighbours), joined, f"{cost.wall:.0f}")


def moments(folder: Path, options: argparse.Namespace) -> None:
    """The first and the last 2 s of each real video of 7 s or more, as if from two sources."""
    scene_of = {}
    for copy in make_copies(options.keep / "copies", options.half):
        with av.open(str(copy.path)) as container:
            seconds = container.duration / 10**6
        for start in (0, seconds - 2) if copy.kind == "original" and seconds >= 7 else ():
            path = folder / f"{copy.scene}-at-{start:.0f}.mp4"
            ffmpeg("-ss", start, "-i", copy.path, "-t", 2, "-preset", "ultrafast", path)
            scene_of[path] = copy.scene
    corpus = add_files(api.init(folder / "moments"), scene_of)
    print_row("method", f"of {len(scene_of) // 2} videos, grouped", "false groups", "not grouped")
    for name, flags in METHODS.items():
        forget_comparisons(corpus)
        measure_vidi(corpus.root, "dedup", *flags)
        members = {(c.group, scene_of[folder / c.video]) for c in api.list_clips(corpus)}
        apart = [scene for scene, groups in Counter(s for _, s in members).items() if groups > 1]
        false = sum(scenes > 1 for scenes in Counter(group for group, _ in members).values())
        print_row(name, len(scene_of) // 2 - len(apart), false, ", ".join(sorted(apart)))


def hd_corpus(folder: Path) -> api.Corpus:
    """Make a corpus of real clips of 8 s at 720p, and fetch them."""
    corpus = api.init(folder)
    for source in (path for name in HD_VIDEOS for path in (DATA / "footage").rglob(name)):
        with av.open(str(source)) as container:
            is_hd = container.streams.video[0].cctx.height == 720
            seconds = container.duration // 10**6
        for start in range(0, seconds - 8, 2) if is_hd else ():
            api.add_clip(corpus, source, start, start + 8, ["none"])
    api.fetch(corpus)
    return corpus


def speed(folder: Path, options: argparse.Namespace) -> None:
    """The whole command on every core, on real clips of 8 s at 720p."""
    corpus = hd_corpus(folder / "speed")
    files = [clip.file for clip in api.list_clips(corpus)]
    ours = measure_vidi(corpus.root, "dedup").wall
    began = time.perf_counter()
    peer = PlainDino()
    for file in files:
        peer.describe(file)
    theirs = time.perf_counter() - began
    print(f"{8 * len(files)} s of 720p: vidi {ours:.1f} s, DINOv2-small {theirs:.1f} s")


def long(folder: Path, options: argparse.Namespace) -> None:
    """Two copies of one fixed camera's video: a real still, with two patches wandering over it."""
    still = folder / "still.png"
    ffmpeg("-i", DATA / "cameras/fi005.mp4", "-frames", 1, "-s", "640x360", still)
    scene = (
        "format=yuv420p,loop=-1:1,setpts=N/25/TB,split=3[back][a][b];"
        "[a]crop=60:120:0:0,negate[a];[b]crop=50:110:300:100,negate[b];"
        "[back][a]overlay=290+140*sin(.71*t)+130*sin(.0037*t*t/60+.23*t):120+90*sin(.37*t)[back];"
        "[back][b]overlay=290+270*sin(.173*t)*cos(.613*t):120+100*sin(.911*t+sin(.013*t))"
    )
    quick = "-preset", "ultrafast", "-crf", 26
    print_row("minutes of each copy", "seconds", "MB", "offset, which is 37")
    for minutes in options.minutes:
        whole, copy = (options.keep / f"{name}-{minutes}.mp4" for name in ("whole", "copy"))
        if not copy.exists():
            ffmpeg("-i", still, "-filter_complex", scene, "-t", 60 * minutes, *quick, whole)
            ffmpeg("-ss", 37, "-i", whole, "-s", "480x270", *quick, copy)
        corpus = add_files(api.init(folder / f"long-{minutes}"), [whole, copy])
        cost = measure_vidi(corpus.root, "dedup", "--plain")
        offsets = [abs(pair.offset) for pair in corpus.rows(Pair) if pair.is_copy]
        print_row(minutes, f"{cost.wall:.1f}", f"{cost.megabytes:.0f}", *offsets)


def crowd(folder: Path, options: argparse.Namespace) -> None:
    """The edited copies again, as new clips in a corpus of real distractors."""
    kept = options.keep / "distractors"
    distractors.fingerprint_crops(kept, options.keep / "copies", options.distinct)
    corpus = api.init(folder / "crowd")
    distractors.add_stub_clips(corpus, options.clips)
    old = [clip.media_key for clip in corpus.clips()]
    distractors.repeat_fingerprints(kept, corpus.root, options.clips)
    copies = make_copies(options.keep / "copies", options.half)
    add_files(corpus, (copy.path for copy in copies))
    print_row("method", *EDITS, "first twelve", "false pairs", "offset within 0.5 s")
    for name, flags in METHODS.items():
        forget_comparisons(corpus, keep=old)
        cost = measure_vidi(corpus.root, "dedup", *flags)
        print_recall(name, *found_by_vidi(corpus, copies), copies)
        print(f"among {options.clips:,} clips: {cost.wall:.0f} s and {cost.megabytes:.0f} MB")


def million(folder: Path, options: argparse.Namespace) -> None:
    """The memory for a few new clips among a million, which repeat real clips' fingerprints."""
    originals = [c.path for c in make_copies(options.keep / "copies", "tuning") if not c.start]
    donor = add_files(api.init(folder / "donor"), originals)
    measure_vidi(donor.root, "dedup")
    corpus = api.init(folder / "million")
    distractors.add_stub_clips(corpus, 1_000_000)
    distractors.repeat_fingerprints(donor.root, corpus.root, 1_000_000)
    add_files(corpus, [c.path for c in make_copies(options.keep / "copies", "report")][:32])
    cost = measure_vidi(corpus.root, "dedup")
    print(f"32 new clips among a million: {cost.wall:.0f} s and {cost.megabytes:.0f} MB")


PARTS = {
    part.__name__: part for part in (edited, real, cameras, moments, speed, long, crowd, million)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument("--half", choices=["tuning", "report"], default="report")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the generated inputs")
    parser.add_argument("--ours", action="store_true", help="leave out the peers")
    parser.add_argument("--clips", type=int, default=50_000, help="the number of distractors")
    parser.add_argument("--distinct", type=int, default=5_000, help="and of their fingerprints")
    parser.add_argument("--minutes", type=int, nargs="+", default=[2, 10, 20, 60])
    options = parser.parse_args()
    skip_without_data()
    compile_source()
    with tempfile.TemporaryDirectory() as folder:
        options.keep = (options.keep or Path(folder)).resolve()
        for name in options.parts:
            PARTS[name](Path(folder), options)


if __name__ == "__main__":
    main()
