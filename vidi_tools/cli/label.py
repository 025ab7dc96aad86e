"""vidi label"""

from collections.abc import Callable

import click

from vidi_tools import api
from vidi_tools.cli.common import count, filter_options, open_corpus


@click.group()
def label() -> None:
    """Change labels, verdicts and times, or rename and merge classes."""


def _for_clips(name: str, summary: str, change: Callable[..., api.Change], *arguments: str) -> None:
    """Add a subcommand that changes the clips given by ids or by a filter."""

    @click.argument("ids", nargs=-1)
    @filter_options
    def run(ids: tuple[str, ...], only: api.Filter, **typed: str) -> None:
        chosen = None if only == api.Filter(split_name=only.split_name) else only
        changed = api.label(open_corpus(), change(**typed), ids, chosen)
        click.echo(f"{count(len(changed), 'clip')} changed")

    for argument in arguments:
        run = click.argument(argument)(run)
    label.command(name, help=summary)(run)


_for_clips("add", "Add CLASSES, joined by ;.", lambda classes: api.Change(add=[classes]), "classes")
_for_clips("remove", "Remove CLASSES.", lambda classes: api.Change(remove=[classes]), "classes")
_for_clips(
    "set", "Replace the labels with CLASSES.", lambda classes: api.Change([classes]), "classes"
)
_for_clips(
    "link",
    "Link clips to an EVENT, which no split parts.",
    lambda event: api.Change(event=event),
    "event",
)
_for_clips("accept", "Accept clips.", lambda: api.Change(status="accepted"))
_for_clips("reject", "Reject clips. They stay on record.", lambda: api.Change(status="rejected"))


@label.command()
@click.argument("clip_id", metavar="ID")
@click.argument("start")
@click.argument("end")
def retime(clip_id: str, start: str, end: str) -> None:
    """Give a clip other times. It keeps its id, and the next fetch cuts it again."""
    changed = api.label(open_corpus(), api.Change(span=(start, end)), [clip_id])
    click.echo(f"{count(len(changed), 'clip')} changed")


@label.command()
@click.argument("old")
@click.argument("new")
def rename(old: str, new: str) -> None:
    """Rename a class everywhere. The old name stays as an alias."""
    click.echo(f"{count(api.rename_class(open_corpus(), old, new), 'clip')} changed")


@label.command()
@click.argument("old")
@click.argument("into")
def merge(old: str, into: str) -> None:
    """Merge the class OLD into another, everywhere."""
    click.echo(f"{count(api.merge_classes(open_corpus(), old, into), 'clip')} changed")
