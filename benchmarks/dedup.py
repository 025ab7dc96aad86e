"""`vidi dedup` beside PDQ and DINOv2 on plain frames: python -m benchmarks.dedup

vidi's thresholds were chosen on the tuning half of the sources. Each peer gets its best threshold
on the half that is reported: the lowest that gives no false pair there.
"""

import argparse
import csv
import json
import shutil
import tempfile
import time
from collections import defaultdict
from itertools import combinations
from pathlib import Path

import av
import numpy as np

from benchmarks.common import DATA, compile_source, need_data, row, vidi
from benchmarks.edits import EDITS, make_copies
from vidi_tools import api
from vidi_tools.corpus.local.clip_files import CLIPS_FOLDER, clip_file_name
from vidi_tools.records.pairs import Pair

HD = ["mist.mp4", "forest_fire.mp4", "thuderstormday.mp4", "heavy_trafic.mp4"]


def corpus_of(folder, paths):
    """A corpus with each file as a clip, and the file of each clip's id."""
    corpus = api.init(folder)
    (folder / "rows.csv").write_text("video,labels\n" + "".join(f"{path},none\n" for path in paths))
    api.import_files(corpus, [folder / "rows.csv"])
    api.fetch(corpus)
    return corpus


def frames_of(path, rate, **format):
    with av.open(str(path)) as container:
        taken = 0
        for frame in container.decode(video=0):
            if frame.time * rate >= taken:
                taken += 1
                yield frame.to_ndarray(format="rgb24", **format)


def pdq():
    """vPDQ: the share of a video's hashes that are within 31 bits of one of the other's."""
    import pdqhash

    def describe(path):
        hashes = [pdqhash.compute(frame) for frame in frames_of(path, 1)]
        return np.array([bits for bits, quality in hashes if quality >= 50]).reshape(-1, 256)

    def score(a, b):
        near = (a[:, None] != b).sum(-1) <= 31
        return max(near.any(0).mean(), near.any(1).mean()) if near.size else 0

    return describe, score


def dino():
    """Two frames a second; each frame's best match in the other video, averaged."""
    import torch
    from transformers import AutoModel

    model = AutoModel.from_pretrained("facebook/dinov2-small").eval()

    def describe(path):
        frames = torch.from_numpy(np.stack(list(frames_of(path, 2, width=224, height=224)))) / 255
        pixels = (frames - torch.tensor([0.485, 0.456, 0.406])) / torch.tensor(
            [0.229, 0.224, 0.225]
        )
        with torch.inference_mode():
            vectors = model(pixels.permute(0, 3, 1, 2)).pooler_output
        return torch.nn.functional.normalize(vectors).numpy()

    def score(a, b):
        return max((a @ b.T).max(0).mean(), (a @ b.T).max(1).mean())

    return describe, score


def by_peer(peer, copies):
    describe, score = peer()
    vectors = {copy: describe(copy.path) for copy in copies}
    scores = {(a, b): score(vectors[a], vectors[b]) for a, b in combinations(copies, 2)}
    highest_false = max(value for (a, b), value in scores.items() if a.scene != b.scene)
    return {pair: None for pair, value in scores.items() if value > highest_false}


def by_vidi(corpus, copies, *options):
    """The pairs of copies, each with its offset."""
    (corpus.root / Pair.pattern).unlink(missing_ok=True)
    (corpus.root / "vidi.db").unlink()
    vidi(corpus.root, "dedup", *options)
    corpus, named = api.Corpus(corpus.root), {copy.path.name: copy for copy in copies}
    copy_of = {clip.id: named[clip.video] for clip in api.list_clips(corpus)}
    pairs = [(copy_of[pair.a], copy_of[pair.b], pair) for pair in corpus.rows(Pair)]
    scenes = sum(pair.kind == "scene" and a.scene != b.scene for a, b, pair in pairs)
    print(f"(vidi {' '.join(options)}: {scenes} false pairs of the kind scene)")
    return {(a, b): pair.offset for a, b, pair in pairs if pair.is_copy}


def report(name, found, copies):
    hits, timed = defaultdict(int), []
    for (a, b), offset in found.items():
        if a.scene == b.scene and "original" in (a.kind, b.kind):
            copy = b if a.kind == "original" else a
            hits[copy.kind] += 1
            if offset is not None:
                speed = 1.25 if "regraded" in copy.kind else 1
                timed.append(abs((offset if copy is b else -offset * speed) - copy.start) <= 0.5)
    scenes, false = len(copies) // (len(EDITS) + 1), sum(a.scene != b.scene for a, b in found)
    shares = [hits[kind] / scenes for kind in EDITS]
    row(
        name,
        *(f"{share:.0%}" for share in shares),
        f"{np.mean(shares):.1%}",
        false,
        f"{np.mean(timed):.1%}" if timed else "",
    )


def edited(folder, arguments):
    copies = make_copies(arguments.keep or folder / "copies")
    copies = [copy for copy in copies if copy.half == arguments.half]
    corpus = corpus_of(folder / "edited", [copy.path for copy in copies])
    row("method", *EDITS, "all", "false pairs", "offset within 0.5 s")
    report("vidi", by_vidi(corpus, copies), copies)
    report("vidi --plain", by_vidi(corpus, copies, "--plain"), copies)
    for name, peer in [] if arguments.ours else [("vPDQ", pdq), ("DINOv2-small", dino)]:
        report(name, by_peer(peer, copies), copies)


def real(folder, arguments):
    """Every real video and photograph, whole."""
    paths = [
        p for kind in ("footage", "images") for p in (DATA / kind).glob("*/**/*") if p.is_file()
    ]
    corpus = corpus_of(folder / "real", paths)
    names = {clip.id: clip.video for clip in api.list_clips(corpus)}
    found = {frozenset((names[p.a], names[p.b])): p.kind for p in api.dedup(corpus).pairs}
    with (DATA / "footage/DUPLICATES.csv").open() as file:
        for known in csv.DictReader(file):
            pair = frozenset(Path(known[end]).name for end in ("file", "original"))
            row(*sorted(pair), known["relation"], found.pop(pair, "missed"))
    print(
        "other pairs:", [(*pair, kind) for pair, kind in found.items() if "chair" not in max(pair)]
    )


def hd_corpus(folder):
    """Real clips of 8 s at 720p."""
    sources = [p for name in HD for p in (DATA / "footage").rglob(name) if _height(p) == 720]
    corpus = api.init(folder)
    for source in sources:
        for start in range(0, int(_seconds(source)) - 8, 2):
            api.add_clip(corpus, source, start, start + 8, ["none"])
    api.fetch(corpus)
    return corpus


def speed(folder, arguments):
    """The whole command, on every core."""
    corpus = hd_corpus(folder / "speed")
    files = [clip.file for clip in api.list_clips(corpus)]
    seconds, ours = 8 * len(files), vidi(corpus.root, "dedup").wall
    began, (describe, _) = time.perf_counter(), dino()
    for file in files:
        describe(file)
    theirs = time.perf_counter() - began
    print(f"{seconds} s of 720p: vidi {ours:.0f} s, DINOv2-small {theirs:.0f} s")
    print(f"36,500 s at that rate: {ours / seconds * 36_500 / 60:.0f} min")


def _height(path):
    with av.open(str(path)) as container:
        return container.streams.video[0].cctx.height


def _seconds(path):
    with av.open(str(path)) as container:
        return container.duration / 1e6


def scale(folder, arguments):
    """Match 50,000 clips, whose stored fingerprints are mosaics and blends of the real ones."""
    real_cache = folder / "real/.vidi/cache"
    if not real_cache.exists():
        real(folder, arguments)
    rng, corpus = np.random.default_rng(0), api.init(folder / "scale")
    films = [np.load(path)[:40] for path in sorted(real_cache.glob("films*/*.npy"))]
    films = [
        np.resize(f[:, :36, :64], (40, 36, 64))
        for f in films
        if f.shape >= (10,) and f[0, :36, :64].size == 2304
    ]
    keys = np.concatenate([np.load(path) for path in sorted(real_cache.glob("keys*/*.npy"))])
    rows = "".join(f"v{n:010},0,8,none\n" for n in range(arguments.clips))
    (folder / "rows.csv").write_text(f"video,start,end,labels\n{rows}")
    api.import_files(corpus, [folder / "rows.csv"])
    caches = [corpus.root / ".vidi/cache" / path.name for path in sorted(real_cache.iterdir())]
    for path in *caches, corpus.root / CLIPS_FOLDER:
        path.mkdir(parents=True)
    for clip in corpus.clips():
        parts = (
            np.roll(films[n], rng.integers(0, 64, 3), (0, 1, 2))
            for n in rng.integers(0, len(films), 3)
        )
        np.save(caches[0] / f"{clip.media_key}-0.npy", sum(part // 3 for part in parts))
        vectors = keys[rng.integers(0, len(keys), 3)].astype("f4").sum(0) + rng.normal(
            0, 0.03, (3, keys.shape[1])
        )
        vectors[:, 1:] /= np.linalg.norm(vectors[:, 1:], axis=1, keepdims=True)
        vectors[:, 0] = 2, 17, 32
        np.save(caches[1] / f"{clip.media_key}-0.npy", vectors.astype("f2"))
        (corpus.root / CLIPS_FOLDER / clip_file_name(clip)).write_bytes(
            b"\0\0\0\x08moov\0\0\0\x08mdat"
        )
    cost = vidi(corpus.root, "dedup")
    print(f"{arguments.clips:,} clips matched in {cost.wall:.0f} s and {cost.megabytes:.0f} MB")
    shutil.rmtree(corpus.root)


PARTS = {part.__name__: part for part in (edited, real, speed, scale)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=json.dumps(list(PARTS)))
    parser.add_argument("--half", choices=["tuning", "report"], default="report")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the edited copies")
    parser.add_argument("--ours", action="store_true", help="leave out the peers")
    parser.add_argument("--clips", type=int, default=50_000)
    arguments = parser.parse_args()
    need_data()
    compile_source()
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.parts:
            PARTS[name](Path(folder), arguments)


if __name__ == "__main__":
    main()
