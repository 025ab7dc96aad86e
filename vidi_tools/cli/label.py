"""The `vidi label` commands, which edit clips and add, rename or merge classes."""

from collections.abc import Callable

import click

from vidi_tools import api
from vidi_tools.cli.common import filter_options, format_count, open_corpus


@click.group()
def label() -> None:
    """Change labels, verdicts and times, or add, rename and merge classes."""


def _clip_selection(command: Callable[..., None]) -> Callable[..., None]:
    """Let a command choose clips by ids and by filters, as its arguments `ids` and `only`."""
    return click.argument("ids", nargs=-1)(filter_options(command))


@label.command()
@click.argument("classes")
@_clip_selection
def add(classes: str, ids: tuple[str, ...], only: api.Filter) -> None:
    """Add CLASSES, joined by ;."""
    _change_clips(api.Change(add=[classes]), ids, only)


@label.command()
@click.argument("classes")
@_clip_selection
def remove(classes: str, ids: tuple[str, ...], only: api.Filter) -> None:
    """Remove CLASSES."""
    _change_clips(api.Change(remove=[classes]), ids, only)


@label.command("set")
@click.argument("classes")
@_clip_selection
def set_labels(classes: str, ids: tuple[str, ...], only: api.Filter) -> None:
    """Replace the labels with CLASSES."""
    _change_clips(api.Change(labels=[classes]), ids, only)


@label.command()
@click.argument("event")
@_clip_selection
def link(event: str, ids: tuple[str, ...], only: api.Filter) -> None:
    """Link clips to an EVENT, which no split parts."""
    _change_clips(api.Change(event=event), ids, only)


@label.command()
@_clip_selection
def accept(ids: tuple[str, ...], only: api.Filter) -> None:
    """Accept clips."""
    _change_clips(api.Change(status="accepted"), ids, only)


@label.command()
@_clip_selection
def reject(ids: tuple[str, ...], only: api.Filter) -> None:
    """Reject clips. They stay on record."""
    _change_clips(api.Change(status="rejected"), ids, only)


@label.command()
@click.argument("clip_id", metavar="ID")
@click.argument("start")
@click.argument("end")
def retime(clip_id: str, start: str, end: str) -> None:
    """Give a clip other times. It keeps its id, and the next fetch cuts it again."""
    changed = api.label(open_corpus(), api.Change(span=(start, end)), ids=[clip_id])
    _print_changed(len(changed))


@label.command("new")
@click.argument("name", metavar="CLASS")
@click.option("--description", default="", help="What the class means, for reviewers and models.")
@click.option("--alias", "aliases", multiple=True, help="Another name that means this class.")
def new_label(name: str, description: str, aliases: tuple[str, ...]) -> None:
    """Add a class to the taxonomy."""
    click.echo(f"{api.new_class(open_corpus(), name, description, aliases)!r} is a class")


@label.command()
@click.argument("old")
@click.argument("new")
def rename(old: str, new: str) -> None:
    """Rename a class everywhere. The old name stays as an alias."""
    _print_changed(api.rename_class(open_corpus(), old, new))


@label.command()
@click.argument("old")
@click.argument("into")
def merge(old: str, into: str) -> None:
    """Merge the class OLD into another, everywhere."""
    _print_changed(api.merge_classes(open_corpus(), old, into))


def _change_clips(change: api.Change, ids: tuple[str, ...], only: api.Filter) -> None:
    # An empty filter matches every clip, so it is passed as None, which is refused without ids.
    # --name alone leaves it empty: it only says which split --split means.
    has_filter = only != api.Filter(split_name=only.split_name)
    changed = api.label(open_corpus(), change, ids=ids, only=only if has_filter else None)
    _print_changed(len(changed))


def _print_changed(clip_count: int) -> None:
    click.echo(f"{format_count(clip_count, 'clip')} changed")
