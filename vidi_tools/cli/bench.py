"""vidi bench"""

import json
from dataclasses import asdict
from statistics import mean, stdev
from typing import Any

import click

from vidi_tools import api, extras
from vidi_tools.bench.options import MODELS
from vidi_tools.cli.common import count, device_option, json_option, open_corpus, print_table
from vidi_tools.cli.progress import Bars

# Table 4 of the paper: top-1 and top-5, on VIDI and on the Incidents Dataset.
_PAPER_VIDEOS = {
    "ViT": (61.78, 86.78),
    "TimeSformer, 1 frame": (67.37, 90.59),
    "TimeSformer, 8 frames": (76.56, 96.51),
}
_PAPER_IMAGES = {"ResNet-18": (77.3, 95.9), "ViT": (78.5, 96.33), "TimeSformer": (81.47, 96.95)}
_HEADLINE = {"top1": "top-1", "top5": "top-5", "map": "mAP"}
_SPLIT = click.option("--split", default="default", help="The split's name.")
_FOLD = click.option("--fold", type=int, help="Of a split into folds, the one to test on.")
_OPTIONS = [
    _SPLIT,
    _FOLD,
    click.option(
        "--seed",
        "seeds",
        type=click.IntRange(0, 2**32),
        multiple=True,
        default=[0],
        help="Repeat it for a mean and spread.",
    ),
    click.option("--epochs", type=click.IntRange(1), help="To fine-tune for.  [default: 15]"),
    click.option("--frames", type=click.IntRange(1, 96), help="Of each clip; 1 is the middle one."),
    click.option("--weights", help="A model's name on the Hugging Face Hub, or its folder."),
    device_option,
    json_option,
]
_TO_FINE_TUNE = [
    click.option(
        "--sampling",
        type=click.Choice(["spread", "original"]),
        default="spread",
        help="`original` repeats a short clip's last frame.",
    ),
    click.option(
        "--rate",
        type=click.FloatRange(0, 10, min_open=True),
        help="The learning rate, if not the paper's.",
    ),
    click.option("--batch", type=click.IntRange(1), help="Clips for each step."),
    click.option("--flip/--no-flip", default=True, help="Mirror half of the training clips."),
]
_TO_PROBE = [click.option("--zero-shot", is_flag=True, help="Use the class descriptions alone.")]


@click.group()
def bench() -> None:
    """Train and score a baseline on a split."""


def _add_model(name: str) -> None:
    def run(seeds: tuple[int, ...], as_json: bool, **options: Any) -> None:
        corpus, choices = (
            open_corpus(),
            (api.BenchOptions(name, seed=seed, **options) for seed in dict.fromkeys(seeds)),
        )
        with Bars() as bars:
            results = [api.bench(corpus, each, bars) for each in choices]
        _report(results, as_json)

    for option in reversed(_OPTIONS + (_TO_PROBE if name == "probe" else _TO_FINE_TUNE)):
        run = option(run)
    bench.command(name, help=MODELS[name].summary)(run)


for _name in MODELS:
    _add_model(_name)


def _add_flood_model(name: str, summary: str) -> None:
    @bench.command(name, help=summary)
    @_SPLIT
    @_FOLD
    @click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="For the trees.")
    @json_option
    def run(as_json: bool, **options: Any) -> None:
        extras.require("satellite", f"`vidi bench {name}`")
        result = api.bench_floods(open_corpus(), name, **options)
        on_disk, placed = result.sequences
        text = (
            f"{name}: F1 {result.f1:.1f} on {count(result.test_sequences, 'test sequence')}, "
            f"where always answering flooded gives {result.always_flooded:.1f}.\n"
            f"{on_disk:,} of the split's {placed:,} sequences are on disk. Setting: "
            f"{result.setting}."
        )
        caveat = "\nAll are of one event, so this says little of another." * result.by_blocks
        click.echo(json.dumps(asdict(result)) if as_json else text + caveat)


_add_flood_model("flood-texture", "Random trees on how a sequence's texture changes.")
_add_flood_model("flood-index", "Water that appears where a sequence is usually dry.")


@bench.command("eval")
@click.argument("run")
@device_option
@json_option
def evaluate(run: str, device: str | None, as_json: bool) -> None:
    """Score a finished run again, on the test clips and labels as they are now."""
    with Bars() as bars:
        result = api.evaluate_run(open_corpus(), run, device, bars)
    _report([result], as_json)


@bench.command()
@click.argument("a")
@click.argument("b")
@json_option
def compare(a: str, b: str, as_json: bool) -> None:
    """Test two runs against each other, on the test clips that both have."""
    found = api.compare_runs(open_corpus(), a, b)
    low, high = found.interval
    verdict = "could be chance" if found.p > 0.05 else "is unlikely to be chance"
    text = (
        f"Top-1 on {count(found.clips, 'shared test clip')}: A {found.a:.1f}, B {found.b:.1f}.\n"
        f"The difference, {found.difference:+.1f} ({low:+.1f} to {high:+.1f}), {verdict}: "
        f"p = {found.p:.3f}."
    )
    click.echo(json.dumps(asdict(found)) if as_json else text)


def _report(results: list["api.BenchResult"], as_json: bool) -> None:
    """The first seed's run in full, with the headline figures as means over all."""
    first = results[0]
    values = {key: [v for r in results if (v := getattr(r, key)) is not None] for key in _HEADLINE}
    means = {key: round(mean(each), 2) for key, each in values.items() if each}
    spreads = {key: round(stdev(each), 2) for key, each in values.items() if len(each) > 1}
    if as_json:
        click.echo(
            json.dumps(
                asdict(first) | means | {"spread": spreads, "runs": [r.run for r in results]}
            )
        )
        return
    print_table(
        ["class", "clips", "top-1", "AP"],
        ([name, *each.values()] for name, each in first.by_class.items()),
    )
    click.echo()
    print_table(
        ["language", "clips", "top-1"],
        ([name, *each.values()] for name, each in first.by_language.items()),
    )
    tested, trained = (
        f"{used:,} of {promised:,}"
        for used, promised in (first.clips["test"], first.clips["train"])
    )
    partial = ", partial result" * first.partial
    click.echo(
        f"\n{first.model}{partial}: tested on {tested} clips; {trained} training clips on disk"
    )
    for key, value in means.items():
        note = f" ± {spreads[key]:.1f} over {len(results)} seeds" if spreads else ""
        if key != "map" and not spreads:
            (low, high), per_label = (
                getattr(first, f"{key}_interval"),
                getattr(first, f"{key}_per_label"),
            )
            note = f" (95% interval {low:.1f} to {high:.1f}; {per_label:.1f} per label)"
        click.echo(f"{_HEADLINE[key]:7}{value:.1f}{note}")
    if first.untested_classes:
        click.echo(f"No test clip: {', '.join(first.untested_classes)}")
    if first.leak:
        click.echo(
            f"This split is by clip and leaks: {first.leak:.0f}% of the test clips "
            "have their video in training."
        )
    if not first.partial:
        paper = _PAPER_IMAGES if first.on_images else _PAPER_VIDEOS
        rows = [[f"paper: {name}", *figures] for name, figures in paper.items()]
        click.echo()
        print_table(["", "top-1", "top-5"], [["this run", means["top1"], means["top5"]], *rows])
        click.echo(
            "These are not the same test. The paper's split is unpublished and may share videos\n"
            "between its parts, some of its clips have gone, and it does not define a hit."
        )
    click.echo(
        "\n" + "\n".join(f"Pictures, predictions and weights: {result.run}" for result in results)
    )
