"""`vidi bench`: a subcommand for each baseline, and those that list and test finished runs."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from vidi_tools import api
from vidi_tools.bench import registry
from vidi_tools.bench.interface import ClipBaseline, InputKind, SequenceBaseline
from vidi_tools.bench.options import OptionName
from vidi_tools.bench.training import distributed
from vidi_tools.cli.common import (
    device_option,
    engine_option,
    json_option,
    open_corpus,
    say,
)
from vidi_tools.cli.figures import print_comparison, print_flood_result, print_results
from vidi_tools.cli.progress import ProgressBars
from vidi_tools.cli.rankings import print_rankings

type Decorator = Callable[[Callable[..., None]], Callable[..., None]]

_SEED_RANGE = click.IntRange(0, 2**32 - 1)
_split_option = click.option("--split", default="default", help="The split's name.")
_fold_option = click.option("--fold", type=int, help="Of a split into folds, the one to test on.")

# Every baseline on clips takes these.
_COMMON_CLIP_OPTIONS: list[Decorator] = [
    _split_option,
    _fold_option,
    click.option(
        "--seed",
        "seeds",
        type=_SEED_RANGE,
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
# A baseline takes those of these that it lists in its `options`.
_DECLARED_OPTIONS: dict[OptionName, Decorator] = {
    "target": click.option(
        "--target", metavar="CLASS", help="Tell one class from the rest, scored by F1."
    ),
    "windows": click.option(
        "--windows", is_flag=True, help="Use whole local videos, in windows of 5 s."
    ),
    "sampling": click.option(
        "--sampling",
        type=click.Choice(["spread", "original"]),
        default="spread",
        help="`original` repeats a short clip's last frame.",
    ),
    "rate": click.option(
        "--rate",
        type=click.FloatRange(0, 10, min_open=True),
        help="The learning rate, if not the paper's.",
    ),
    "batch": click.option("--batch", type=click.IntRange(1), help="Clips for each step."),
    "flip": click.option(
        "--flip/--no-flip", default=True, help="Mirror half of the training clips."
    ),
    "zero_shot": click.option(
        "--zero-shot", is_flag=True, help="Use the class descriptions alone."
    ),
}


@click.group()
def bench() -> None:
    """Train a baseline on a split, or score your own predictions."""


@bench.command("eval")
@click.argument("run")
@device_option
@json_option
def evaluate(run: str, device: str | None, as_json: bool) -> None:
    """Score a finished run again, on the test clips and labels as they are now."""
    with ProgressBars() as bars:
        result = api.evaluate_run(open_corpus(), run, device, bars)
    print_results([result], as_json)


@bench.command()
@click.argument("a")
@click.argument("b")
@json_option
def compare(a: str, b: str, as_json: bool) -> None:
    """Test two runs against each other, on the test clips that both have."""
    print_comparison(api.compare_runs(open_corpus(), a, b), as_json)


@bench.command("list")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "json", "markdown", "latex"], case_sensitive=False),
    default="text",
    help="JSON gives one run a line.",
)
@json_option
def list_runs(output_format: str, as_json: bool) -> None:
    """Rank the finished runs on each test set, with seeds joined."""
    with ProgressBars() as bars:
        rankings = api.list_runs(open_corpus(), bars)
    if not rankings:
        say("There is no finished run. Make one with `vidi bench probe` or `vidi bench score`.")
    print_rankings(rankings, "json" if as_json else output_format)


def _clip_command(baseline: type[ClipBaseline]) -> Callable[..., None]:
    """Return the command that trains a baseline on clips, once for each seed."""

    def command(seeds: tuple[int, ...], as_json: bool, **options: Any) -> None:
        corpus = open_corpus()
        results = []
        with ProgressBars() as bars:
            for seed in dict.fromkeys(seeds):  # A repeated seed counts once.
                run_options = api.BenchOptions(baseline.name, seed=seed, **options)
                results.append(api.bench(corpus, run_options, bars))
        if distributed.is_main_process():
            print_results(results, as_json)

    declared_options = [_DECLARED_OPTIONS[name] for name in baseline.options]
    decorated: Callable[..., None] = command
    for add_option in reversed(_COMMON_CLIP_OPTIONS + declared_options):
        decorated = add_option(decorated)
    return decorated


def _sequence_command(baseline: type[SequenceBaseline]) -> Callable[..., None]:
    """Return the command that trains a baseline on satellite sequences."""

    @_split_option
    @_fold_option
    @engine_option
    @click.option("--seed", type=_SEED_RANGE, default=0, help="For the trees.")
    @json_option
    def command(split: str, fold: int | None, seed: int, as_json: bool) -> None:
        result = api.bench_floods(open_corpus(), baseline.name, split=split, fold=fold, seed=seed)
        print_flood_result(result, as_json)

    return command


def _fusion_command(baseline: type[ClipBaseline]) -> Callable[..., None]:
    """Return the command that fuses finished runs."""

    @click.argument("runs", nargs=-1, required=True)
    @json_option
    def command(runs: tuple[str, ...], as_json: bool) -> None:
        with ProgressBars() as bars:
            result = api.fuse_runs(open_corpus(), runs, bars)
        print_results([result], as_json)

    return command


def _score_command(baseline: type[ClipBaseline]) -> Callable[..., None]:
    """Return the command that scores a file of predictions."""

    @click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
    @click.option("--name", help="The model's name in `bench list`.  [default: the file's]")
    @_split_option
    @_fold_option
    @click.option(
        "--seed", type=_SEED_RANGE, default=0, help="The one that the model was trained with."
    )
    @_DECLARED_OPTIONS["target"]
    @json_option
    def command(file: Path, as_json: bool, **options: Any) -> None:
        with ProgressBars() as bars:
            result = api.score_file(open_corpus(), file, progress=bars, **options)
        print_results([result], as_json)

    return command


def _add_baseline_commands() -> None:
    command_makers: dict[InputKind, Callable[[Any], Callable[..., None]]] = {
        "clips": _clip_command,
        "sequences": _sequence_command,
        "runs": _fusion_command,
        "predictions": _score_command,
    }
    for name, baseline in registry.all_baselines().items():
        command = command_makers[baseline.input_kind](baseline)
        bench.command(name, help=baseline.summary)(command)


_add_baseline_commands()
