"""Options and output that several commands share."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import click

from vidi_tools import api
from vidi_tools.records.rows import STATUSES

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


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


def say(message: str) -> None:
    """Tell the user something that is not the result."""
    click.echo(message, err=True)


def count(number: int, noun: str) -> str:
    """`1 clip`, `4,533 clips`."""
    plural = noun + ("es" if noun.endswith("s") else "s")
    return f"{number:,} {noun if number == 1 else plural}"


def tally(counts: Mapping[str, int]) -> str:
    """`3 private, 1 short`."""
    return ", ".join(f"{number:,} {name}" for name, number in counts.items() if number)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print rows under a header, in columns."""
    lines = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    click.echo("\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines))
