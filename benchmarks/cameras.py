"""Score the video baselines on surveillance clips, in five folds by source video.

python -m benchmarks.cameras [BASELINE...] [--corpus FOLDER]

A baseline may come with options, in quotes: "resnet18 --epochs 3".

Each clip is tested once, and the metrics are those of all folds' test predictions together. The
interval and the p-value against the first baseline resample whole source videos.
"""

import argparse
import csv
import io
import json
import shlex
import tempfile
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.common import DATA, print_row, skip_without_data
from vidi_tools.bench.evaluation.metrics import evaluate, top_k_hits
from vidi_tools.bench.evaluation.significance import permutation_p_value
from vidi_tools.bench.runs.folder import Run
from vidi_tools.bench.runs.predictions import Predictions
from vidi_tools.cli.group import cli

FOLDS = 5
# `vit` and `timesformer` take hours on a CPU, so they run only when they are named.
DEFAULT_BASELINES = ["probe", "motion", "fusion", "ensemble", "resnet18", "devnet"]


def vidi(corpus: Path, *arguments: object) -> str:
    """Run a vidi command and return its output. It runs in this process, to load torch once."""
    with redirect_stdout(io.StringIO()) as output:
        code = cli.main(["-C", str(corpus), *map(str, arguments)], standalone_mode=False)
    if code:
        raise SystemExit(f"vidi {arguments} ended with {code}:\n{output.getvalue()}")
    return output.getvalue()


def build_corpus(corpus: Path, table: Path) -> None:
    """Import the clips through the file `table`, with their source video as group, and split."""
    with (DATA / "cameras/MANIFEST.csv").open() as manifest, table.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["video", "start", "end", "labels", "group"])
        for entry in csv.DictReader(manifest):
            video = DATA / "cameras" / entry["file"]
            writer.writerow([video, "", "", entry["labels"], entry["source"]])
    corpus.mkdir(parents=True, exist_ok=True)
    vidi(corpus, "init")
    vidi(corpus, "import", table, "--add-labels")
    vidi(corpus, "fetch")
    vidi(corpus, "split", "--folds", FOLDS)


def cross_validate(corpus: Path, baseline: str) -> list[dict]:
    """Return the result of `vidi bench` on each fold."""
    return [
        json.loads(vidi(corpus, "bench", *shlex.split(baseline), "--fold", fold, "--json"))
        for fold in range(1, FOLDS + 1)
    ]


def pooled_predictions(results: list[dict]) -> Predictions:
    """Return the test predictions of all folds as one, in the order of the folds."""
    folds = [Run(Path(result["run"])).predictions("test") for result in results]
    columns = {
        name: [value for fold in folds for value in getattr(fold, name)]
        for name in ("ids", "labels", "groups", "langs")
    }
    return replace(folds[0], **columns, scores=np.vstack([fold.scores for fold in folds]))


def describe_variants(results: list[dict]) -> str:
    """Return the top-1 accuracy of each of a baseline's parts, over all folds."""
    sizes = [result["test_clips"] for result in results]
    parts = []
    for name in results[0]["variants"]:
        top1 = np.average([result["variants"][name]["top1"] for result in results], weights=sizes)
        parts.append(f"{name} {top1:.1f}")
    return "; ".join(parts)


def report(corpus: Path, baselines: list[str]) -> None:
    """Print a row for each baseline."""
    print_row("Baseline", "Top-1", "95% interval", f"p against `{baselines[0]}`", "AP", "Its parts")
    print_row(*["---"] * 6)
    first_hits = None
    for baseline in baselines:
        results = cross_validate(corpus, baseline)
        predictions = pooled_predictions(results)
        metrics = evaluate(predictions)
        hits = top_k_hits(predictions.scores, predictions.targets, k=1).astype(int)
        if first_hits is None:
            first_hits = hits
        p_value = permutation_p_value(hits - first_hits, predictions.groups)
        low, high = metrics.top1_interval
        print_row(
            f"`{baseline}`",
            f"{metrics.top1:.1f}",
            f"{low:.1f} to {high:.1f}",
            "" if hits is first_hits else f"{p_value:.3f}",
            f"{metrics.map:.1f}",
            describe_variants(results),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baselines", nargs="*", default=DEFAULT_BASELINES)
    parser.add_argument("--corpus", type=Path, help="keep the features and runs here, for reuse")
    options = parser.parse_args()
    skip_without_data()
    with tempfile.TemporaryDirectory() as scratch:
        corpus = options.corpus or Path(scratch, "cameras")
        build_corpus(corpus, Path(scratch, "clips.csv"))
        report(corpus, options.baselines)


if __name__ == "__main__":
    main()
