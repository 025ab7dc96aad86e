"""Compare the split solver with StratifiedGroupKFold and iterative-stratification.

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
from typing import NamedTuple

import numpy as np
from iterstrat.ml_stratifiers import IterativeStratification
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.preprocessing import MultiLabelBinarizer

from vidi_tools import api
from vidi_tools.corpus.splits.balance import (
    MAX_CLASS_MISS_CLIPS,
    MAX_LANGUAGE_MISS_POINTS,
    MIN_HELD_OUT_GROUPS,
    Balance,
    SplitItem,
    describe_coverage_gaps,
    measure_balance,
)
from vidi_tools.split.solver import solve

PUBLISHED = Path(__file__).parents[2] / "shared/data/vidi-published"
HOLD_OUT = {"train": 8, "val": 1, "test": 1}
FIVE_FOLDS = {f"fold{number}": 1 for number in range(1, 6)}
MAX_MEAN_MISS_CLIPS = 0.35


class Run(NamedTuple):
    """The result of one method with one seed."""

    balance: Balance
    cpu_seconds: float


def published_items():
    """Return the clips of the published annotations, grouped by video."""
    with tempfile.TemporaryDirectory() as folder:
        corpus = api.init(folder)
        api.import_files(corpus, [PUBLISHED])
        return [SplitItem.from_clip(clip, clip.video) for clip in corpus.clips()]


def generated_items(videos, classes, max_clips, seed=0):
    """Return made-up clips whose classes, languages and videos have long-tailed sizes.

    One clip in ten has two labels, and a video has at most `max_clips` clips.
    """
    rng = Random(seed)
    labels = [f"class{n}" for n in range(classes)]
    langs = [f"lang{n}" for n in range(12)]
    label_odds = [1 / (n + classes / 10) for n in range(classes)]
    lang_odds = [1 / (n + 1) ** 1.5 for n in range(len(langs))]
    items = []
    for video in range(videos):
        main, other = rng.choices(labels, label_odds, k=2)
        lang = rng.choices(langs, lang_odds)[0]
        for _ in range(min(max_clips, int(rng.paretovariate(1.1)))):
            clip_labels = {main, other} if rng.random() < 0.1 else {main}
            items.append(SplitItem(f"video{video}", tuple(sorted(clip_labels)), lang))
    return items


def vidi_solver(items, shares, seed):
    parts = solve(items, list(shares.values()), seed=seed, folds="train" not in shares)
    return [parts[item.group] for item in items]


def stratified_group_k_fold(items, shares, seed):
    """Split by each clip's rarest label, as scikit-learn takes only one, and merge the folds."""
    sizes = Counter(label for item in items for label in item.labels)
    rarest = [min(item.labels, key=sizes.get) for item in items]
    part_of_fold = [part for part, share in enumerate(shares.values()) for _ in range(share)]
    folds = StratifiedGroupKFold(len(part_of_fold), shuffle=True, random_state=seed)
    parts = np.zeros(len(items), int)
    groups = [item.group for item in items]
    for fold, (_, members) in enumerate(folds.split(parts, rarest, groups)):
        parts[members] = part_of_fold[fold]
    return parts.tolist()


def iterative_by_clip(items, shares, seed):
    return iterative_stratification([item.labels for item in items], shares, seed)


def iterative_by_video(items, shares, seed):
    """Make each video one sample with all its clips' labels, as the method knows no groups."""
    labels = {}
    for item in items:
        labels.setdefault(item.group, set()).update(item.labels)
    parts = dict(zip(labels, iterative_stratification(labels.values(), shares, seed), strict=True))
    return [parts[item.group] for item in items]


def iterative_stratification(labels, shares, seed):
    matrix = MultiLabelBinarizer().fit_transform(labels).astype(bool)
    ratios = np.array(list(shares.values())) / sum(shares.values())
    return IterativeStratification(matrix, ratios, np.random.RandomState(seed)).tolist()


METHODS = {
    "vidi": vidi_solver,
    "StratifiedGroupKFold": stratified_group_k_fold,
    "iterative, by clip": iterative_by_clip,
    "iterative, by video": iterative_by_video,
}


def measure_run(method, items, shares, seed):
    items = Random(seed).sample(items, len(items))  # The peers' results depend on the order.
    started = time.process_time()
    part_indices = method(items, shares, seed)
    cpu_seconds = time.process_time() - started
    part_names = list(shares)
    parts = [part_names[index] for index in part_indices]
    return Run(measure_balance(zip(items, parts, strict=True), shares), cpu_seconds)


def count_coverage_gaps(balance):
    """Return how often a class has too few videos in a part."""
    return sum(
        groups < (MIN_HELD_OUT_GROUPS if part in ("val", "test") else 1)
        for counts in balance.class_groups.values()
        for part, groups in counts.items()
    )


def print_comparison(title, items, shares, seeds):
    """Print a table with one row for each method, over `seeds` runs."""
    videos = {item.group for item in items}
    classes = {label for item in items for label in item.labels}
    print(f"\n{title}: {len(items):,} clips, {len(videos):,} videos, {len(classes)} classes")
    print("| method | leak, % | gaps | mean miss | worst miss | language, points | ms |")
    for name, method in METHODS.items():
        runs = [measure_run(method, items, shares, seed) for seed in range(seeds)]
        balances = [run.balance for run in runs]
        cells = [
            name,
            f"{mean(balance.leak for balance in balances):.0f}",
            f"{mean(map(count_coverage_gaps, balances)):.1f}",
            f"{mean(balance.mean_miss for balance in balances):.2f}",
            f"{max(balance.worst_miss for balance in balances):.1f}",
            f"{max(balance.language_miss for balance in balances):.2f}",
            f"{1000 * median(run.cpu_seconds for run in runs):,.0f}",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


def print_seed_sweep(items, seeds):
    """Print how many of `seeds` seeds make vidi's solver miss each of its targets."""
    limits = {
        "mean_miss": MAX_MEAN_MISS_CLIPS,
        "worst_miss": MAX_CLASS_MISS_CLIPS,
        "language_miss": MAX_LANGUAGE_MISS_POINTS,
    }
    balances = [measure_run(vidi_solver, items, HOLD_OUT, seed).balance for seed in range(seeds)]
    with_gaps = [balance for balance in balances if describe_coverage_gaps(balance, HOLD_OUT)]
    print(f"seeds with a gap: {len(with_gaps)}")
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
    published = published_items() if PUBLISHED.is_dir() else []
    if not published:
        print("../shared/data is absent: skipping the published annotations")
    if arguments.sweep:
        if published:
            print_seed_sweep(published, arguments.sweep)
        return
    tenfold = []
    for copy in range(10):
        tenfold += [item._replace(group=f"{item.group}#{copy}") for item in published]
    for title, items, shares in [
        ("published", published, HOLD_OUT),
        ("published, 5 folds", published, FIVE_FOLDS),
        ("published, ten times", tenfold, HOLD_OUT),
        ("many classes", generated_items(5000, 400, max_clips=40), HOLD_OUT),
        ("giant videos", generated_items(1500, 20, max_clips=2000), HOLD_OUT),
        ("small", generated_items(100, 8, max_clips=10), HOLD_OUT),
    ]:
        if items:
            print_comparison(title, items, shares, arguments.seeds)


if __name__ == "__main__":
    main()
