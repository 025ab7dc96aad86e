"""The split solver beside StratifiedGroupKFold and iterative-stratification.

    python -m benchmarks.split              every corpus and method, five seeds
    python -m benchmarks.split --sweep N    the solver alone on the published clips, N seeds

Each method gets the same list of clips and returns each clip's part. Times are CPU times.
"""

import argparse
import tempfile
import time
import warnings
from collections import Counter
from pathlib import Path
from random import Random
from statistics import mean, median

import numpy as np
from iterstrat.ml_stratifiers import IterativeStratification
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.preprocessing import MultiLabelBinarizer

from vidi_tools import api
from vidi_tools.corpus.splits.balance import (
    HELD_OUT_GROUPS,
    WORST_LANG_MISS,
    WORST_MISS,
    SplitItem,
    coverage_gaps,
    measure_balance,
)
from vidi_tools.split.placing import as_item
from vidi_tools.split.solver import solve

PUBLISHED = Path(__file__).parents[2] / "shared/data/vidi-published"
HOLD_OUT = {"train": 8, "val": 1, "test": 1}
FIVE_FOLDS = {f"fold{number}": 1 for number in range(1, 6)}
MEAN_MISS = 0.35


def published():
    with tempfile.TemporaryDirectory() as folder:
        corpus = api.init(folder)
        api.import_files(corpus, [PUBLISHED])
        return [as_item(clip, clip.video) for clip in corpus.clips()]


def generated(videos, classes, longest, seed=0):
    """Classes, languages and video lengths with long tails. One clip in ten has two labels."""
    rng = Random(seed)
    labels, langs = [f"class{n}" for n in range(classes)], [f"lang{n}" for n in range(12)]
    label_odds = [1 / (n + classes / 10) for n in range(classes)]
    lang_odds = [1 / (n + 1) ** 1.5 for n in range(len(langs))]
    items = []
    for video in range(videos):
        main, other = rng.choices(labels, label_odds, k=2)
        lang = rng.choices(langs, lang_odds)[0]
        for _ in range(min(longest, int(rng.paretovariate(1.1)))):
            clip_labels = {main, other} if rng.random() < 0.1 else {main}
            items.append(SplitItem(f"video{video}", tuple(sorted(clip_labels)), lang))
    return items


def vidi(items, shares, seed):
    parts = solve(items, list(shares.values()), seed=seed, folds="train" not in shares)
    return [parts[item.group] for item in items]


def stratified_group_k_fold(items, shares, seed):
    """It takes one label a clip, so it gets the rarest. Folds are joined into the parts."""
    sizes = Counter(label for item in items for label in item.labels)
    rarest = [min(item.labels, key=sizes.get) for item in items]
    part_of_fold = [part for part, share in enumerate(shares.values()) for _ in range(share)]
    folds = StratifiedGroupKFold(len(part_of_fold), shuffle=True, random_state=seed)
    parts = np.zeros(len(items), int)
    for fold, (_, members) in enumerate(folds.split(parts, rarest, [i.group for i in items])):
        parts[members] = part_of_fold[fold]
    return parts.tolist()


def iterative_by_clip(items, shares, seed):
    return _iterative([item.labels for item in items], shares, seed)


def iterative_by_video(items, shares, seed):
    """It knows no groups, so each video is one sample with all the labels of its clips."""
    labels = {}
    for item in items:
        labels.setdefault(item.group, set()).update(item.labels)
    parts = dict(zip(labels, _iterative(labels.values(), shares, seed), strict=True))
    return [parts[item.group] for item in items]


def _iterative(labels, shares, seed):
    matrix = MultiLabelBinarizer().fit_transform(labels).astype(bool)
    ratios = np.array(list(shares.values())) / sum(shares.values())
    return IterativeStratification(matrix, ratios, np.random.RandomState(seed)).tolist()


METHODS = {
    "vidi": vidi,
    "StratifiedGroupKFold": stratified_group_k_fold,
    "iterative, by clip": iterative_by_clip,
    "iterative, by video": iterative_by_video,
}


def run(method, items, shares, seed):
    items = Random(seed).sample(items, len(items))  # The peers' results depend on the order.
    started = time.process_time()
    parts = method(items, shares, seed)
    seconds, names = time.process_time() - started, list(shares)
    return measure_balance(
        zip(items, (names[part] for part in parts), strict=True), shares
    ), seconds


def count_gaps(balance):
    """The times that a class has too few videos in a part."""
    return sum(
        groups < (HELD_OUT_GROUPS if part in ("val", "test") else 1)
        for counts in balance.class_groups.values()
        for part, groups in counts.items()
    )


def compare(title, items, shares, seeds):
    videos, classes = {item.group for item in items}, {c for item in items for c in item.labels}
    print(f"\n{title}: {len(items):,} clips, {len(videos):,} videos, {len(classes)} classes")
    print("| method | leak, % | gaps | mean miss | worst miss | language, points | ms |")
    for name, method in METHODS.items():
        balances, seconds = zip(*(run(method, items, shares, s) for s in range(seeds)), strict=True)
        print(
            f"| {name} | {mean(b.leak for b in balances):.0f} "
            f"| {mean(map(count_gaps, balances)):.1f} | {mean(b.mean_miss for b in balances):.2f} "
            f"| {max(b.worst_miss for b in balances):.1f} "
            f"| {max(b.language_miss for b in balances):.2f} | {1000 * median(seconds):,.0f} |",
            flush=True,
        )


def sweep(items, seeds):
    limits = {"mean_miss": MEAN_MISS, "worst_miss": WORST_MISS, "language_miss": WORST_LANG_MISS}
    balances = [run(vidi, items, HOLD_OUT, seed)[0] for seed in range(seeds)]
    print(
        f"seeds with a gap: {sum(bool(coverage_gaps(balance, HOLD_OUT)) for balance in balances)}"
    )
    for field, limit in limits.items():
        values = [getattr(balance, field) for balance in balances]
        over = sum(value > limit for value in values)
        print(f"{field}: mean {mean(values):.3f}, worst {max(values):.3f}, {over} over {limit}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--sweep", type=int, metavar="N")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", "The least populated class")
    real = published() if PUBLISHED.is_dir() else []
    if not real:
        print("../shared/data is absent: skipping the published annotations")
    if arguments.sweep:
        return sweep(real, arguments.sweep) if real else None
    tenfold = [item._replace(group=f"{item.group}#{copy}") for copy in range(10) for item in real]
    for title, items, shares in [
        ("published", real, HOLD_OUT),
        ("published, 5 folds", real, FIVE_FOLDS),
        ("published, ten times", tenfold, HOLD_OUT),
        ("many classes", generated(5000, 400, longest=40), HOLD_OUT),
        ("giant videos", generated(1500, 20, longest=2000), HOLD_OUT),
        ("small", generated(100, 8, longest=10), HOLD_OUT),
    ]:
        if items:
            compare(title, items, shares, arguments.seeds)
    return None


if __name__ == "__main__":
    main()
