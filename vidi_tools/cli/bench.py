"""vidi bench"""

import json
from dataclasses import asdict
from typing import Any

import click

from vidi_tools import api, extras
from vidi_tools.bench import team
from vidi_tools.bench.options import FLOOD_LEVEL, FUSE, MODELS
from vidi_tools.cli.common import count, device_option, engine_option, json_option, open_corpus
from vidi_tools.cli.figures import print_results
from vidi_tools.cli.progress import Bars

_SPLIT = click.option("--split", default="default", help="The split's name.")
_FOLD = click.option("--fold", type=int, help="Of a split into folds, the one to test on.")
_OPTIONS = [
    _SPLIT,
    _FOLD,
    click.option(
        "--seed",
        "seeds",
        type=click.IntRange(0, 2**32 - 1),
        multiple=True,
        default=[0],
        help="Repeat it for a mean and spread.",
    ),
    click.option(
        "--epochs", type=click.IntRange(1), help="For a network that is fine-tuned.  [default: 15]"
    ),
    click.option(
        "--frames", type=click.IntRange(1, 96), help="For a network; 1 is the middle one."
    ),
    click.option(
        "--weights", help="A name on the Hugging Face Hub, or a folder; several with commas."
    ),
    device_option,
    engine_option,
    json_option,
]
_OF_THE_TASK = [
    click.option("--target", metavar="CLASS", help="Tell one class from the rest, scored by F1."),
    click.option("--windows", is_flag=True, help="Use whole local videos, in windows of 5 s."),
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
        if team.leads():
            print_results(results, as_json)

    model = MODELS[name]
    options = _OPTIONS + _OF_THE_TASK * (name != FLOOD_LEVEL)
    for option in reversed(
        options + _TO_FINE_TUNE * model.is_tuned + _TO_PROBE * (name == "probe")
    ):
        run = option(run)
    bench.command(name, help=model.summary)(run)


for _name in MODELS:
    if _name != FUSE:
        _add_model(_name)


@bench.command(help=MODELS[FUSE].summary)
@click.argument("runs", nargs=-1, required=True)
@json_option
def fuse(runs: tuple[str, ...], as_json: bool) -> None:
    print_results([api.fuse_runs(open_corpus(), runs)], as_json)


def _add_flood_model(name: str, summary: str) -> None:
    @bench.command(name, help=summary)
    @_SPLIT
    @_FOLD
    @engine_option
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
    print_results([result], as_json)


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
