"""Options and output that several commands share."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from vidi_tools import api
from vidi_tools.records.clips import STATUSES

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
    callback=lambda ctx, _, name: name == "local" or ctx.with_resource(api.engine(name)),
    help="Do the heavy work here, or on the Ray cluster at RAY_ADDRESS.",
)
picture_option = click.option(
    "--out",
    "picture",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The PNG file to write.",
)


def open_corpus() -> api.Corpus:
    """The corpus that `-C`, or the current folder, points at."""
    return api.Corpus.open(click.get_current_context().obj)


def filter_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options that choose clips, as one argument `only`."""
    status = click.Choice(STATUSES, case_sensitive=False)

    @click.option("--label", "labels", multiple=True, help="Only clips with this label.")
    @click.option("--lang", "langs", multiple=True, help="Only this language (und: none).")
    @click.option("--status", "statuses", multiple=True, type=status, help="Only this status.")
    @click.option("--split", "splits", multiple=True, help="Only train, val, test, foldN or none.")
    @click.option("--video", "videos", multiple=True, help="Only this id, link or file name.")
    @click.option("--name", "split_name", default="default", help="The split to go by.")
    @functools.wraps(command)
    def with_filter(**options: Any) -> None:
        fields = {name: options.pop(name) for name in api.Filter.__dataclass_fields__}
        command(only=api.Filter(**fields), **options)

    return with_filter


def network_options(pace: float) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the options that shape its requests, as one argument `network`."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @click.option(
            "--pace",
            type=click.FloatRange(0, 3600),
            default=pace,
            show_default=True,
            metavar="SECONDS",
            help="The time between requests to YouTube, and before a retry.",
        )
        @click.option("--wait", is_flag=True, help="Sit out a rate limit instead of exiting 75.")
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
            fields = {name: options.pop(name) for name in api.Network.__dataclass_fields__}
            command(network=api.Network(**fields), **options)

        return with_network

    return decorate


def say(message: str) -> None:
    """Tell the user something that is not the result."""
    click.echo(message, err=True)


def count(number: int, noun: str) -> str:
    """`1 clip`, `4,533 clips`."""
    plural = noun + ("es" if noun.endswith(("s", "ch")) else "s")
    return f"{number:,} {noun if number == 1 else plural}"


def duration(seconds: float) -> str:
    """`40 s`, `12 min`, `5 h 12 min`."""
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{seconds:.0f} s" if seconds < 90 else f"{hours} h " * bool(hours) + f"{minutes} min"


def tally(counts: Mapping[str, int]) -> str:
    """`3 private, 1 short`."""
    return ", ".join(f"{number:,} {name}" for name, number in counts.items() if number)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print rows under a header, in columns."""
    lines = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    click.echo(
        "\n".join("  ".join(map(str.ljust, line, widths, strict=True)).rstrip() for line in lines)
    )
