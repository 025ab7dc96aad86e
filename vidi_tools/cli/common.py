"""The options that several commands share, and the helpers that format their output."""

import dataclasses
import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from vidi_tools import api
from vidi_tools.records.clips import STATUSES

type CommandFunction = Callable[..., None]

_MAX_PACE_SECONDS = 3600
_SECONDS_SHOWN_BELOW = 90  # A longer duration is printed in minutes.


def _enter_engine(ctx: click.Context, _option: click.Parameter, name: str) -> None:
    """Make the engine that `--engine` names the current one until the command ends."""
    if name != "local":  # The local engine is the default, and needs no import.
        ctx.with_resource(api.engine(name))


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
siglip_option = click.option(
    "--weights", help="Another SigLIP, by its name on the Hub or its folder."
)
device_option = click.option(
    "--device", help="Such as cpu or cuda:1. By default, the best there is."
)
engine_option = click.option(
    "--engine",
    type=click.Choice(["local", "ray"]),
    default="local",
    expose_value=False,
    callback=_enter_engine,
    help="Do the heavy work here, or on the Ray cluster at RAY_ADDRESS.",
)
licence_option = click.option(
    "--licence",
    "--license",
    "licences",
    multiple=True,
    help="Only sources under this licence, such as cc-by, cc0 or unknown.",
)
picture_option = click.option(
    "--out",
    "picture",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The PNG file to write.",
)


def open_corpus() -> api.Corpus:
    """Open the corpus at or above the folder given with `-C`, or else the current folder."""
    folder: Path = click.get_current_context().obj
    return api.Corpus.open(folder)


def filter_options(command: CommandFunction) -> CommandFunction:
    """Add the options that select clips to a command, which gets them as one `Filter`, `only`."""
    status = click.Choice(STATUSES, case_sensitive=False)

    @click.option("--label", "labels", multiple=True, help="Only clips with this label.")
    @click.option("--lang", "langs", multiple=True, help="Only this language (und: none).")
    @click.option("--status", "statuses", multiple=True, type=status, help="Only this status.")
    @click.option("--split", "splits", multiple=True, help="Only train, val, test, foldN or none.")
    @click.option("--video", "videos", multiple=True, help="Only this id, link or file name.")
    @licence_option
    @click.option("--name", "split_name", default="default", help="The split to go by.")
    @functools.wraps(command)
    def with_filter(**options: Any) -> None:
        clip_filter = _pop_dataclass(api.Filter, options)
        command(only=clip_filter, **options)

    return with_filter


def network_options(pace: float) -> Callable[[CommandFunction], CommandFunction]:
    """Return a decorator that adds the options for web requests to a command.

    The command gets them as one `Network`, `network`. `pace` is the default of `--pace`, in
    seconds.
    """

    def decorate(command: CommandFunction) -> CommandFunction:
        @click.option(
            "--pace",
            type=click.FloatRange(0, _MAX_PACE_SECONDS),
            default=pace,
            show_default=True,
            metavar="SECONDS",
            help="The least time between YouTube videos or searches, and before a retry.",
        )
        @click.option("--wait", is_flag=True, help="Sit out any rate limit instead of exiting 75.")
        @click.option(
            "--cookies",
            type=click.Path(exists=True, dir_okay=False, path_type=Path),
            help="A cookies.txt file.",
        )
        @click.option(
            "--cookies-from-browser", metavar="BROWSER[:PROFILE]", help="Use its cookies."
        )
        @click.option("--proxy", metavar="URL", help="An HTTP or SOCKS proxy.")
        @functools.wraps(command)
        def with_network(**options: Any) -> None:
            network = _pop_dataclass(api.Network, options)
            command(network=network, **options)

        return with_network

    return decorate


def _pop_dataclass(dataclass_type: type[Any], options: dict[str, Any]) -> Any:
    """Build a dataclass from the options that are named as its fields, and remove those options."""
    values = {field.name: options.pop(field.name) for field in dataclasses.fields(dataclass_type)}
    return dataclass_type(**values)


def say(message: str) -> None:
    """Print a message to stderr, so that stdout holds only the command's result."""
    click.echo(message, err=True)


def format_count(number: int, noun: str) -> str:
    """Return a number with its noun, in the plural if need be: "1 clip", "4,533 clips"."""
    if number == 1:
        return f"1 {noun}"
    ending = "es" if noun.endswith(("s", "ch")) else "s"
    return f"{number:,} {noun}{ending}"


def format_duration(seconds: float) -> str:
    """Return a duration as rounded text: "40 s", "12 min" or "5 h 12 min"."""
    if seconds < _SECONDS_SHOWN_BELOW:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


def format_size(size: int) -> str:
    """Return a number of bytes as rounded text: "40 kB", "12.5 MB" or "3.1 GB"."""
    for unit, unit_size in {"GB": 1e9, "MB": 1e6}.items():
        if size >= unit_size:
            return f"{size / unit_size:,.1f} {unit}"
    return f"{size / 1e3:.0f} kB"


def format_tally(counts: Mapping[str, int]) -> str:
    """Return the counts that are not zero as one phrase: "3 private, 1 short"."""
    return ", ".join(f"{number:,} {name}" for name, number in counts.items() if number)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a header and its rows to stdout, in left-aligned columns."""
    table = [list(header)]
    table.extend([str(cell) for cell in row] for row in rows)
    columns = zip(*table, strict=True)
    widths = [max(map(len, column)) for column in columns]
    lines = []
    for cells in table:
        padded_cells = map(str.ljust, cells, widths, strict=True)
        lines.append("  ".join(padded_cells).rstrip())
    click.echo("\n".join(lines))
