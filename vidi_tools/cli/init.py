"""The `vidi init` command, which starts a corpus and can set up its CI."""

from pathlib import Path

import click

from vidi_tools import api
from vidi_tools.cli.common import format_count


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), default=".")
@click.option("--empty", is_flag=True, help="Start with no classes, for a corpus other than VIDI.")
@click.option("--ci", is_flag=True, help="Add a GitHub workflow and a pre-commit hook for `check`.")
@click.pass_obj
def init(working_folder: Path, folder: Path, empty: bool, ci: bool) -> None:
    """Make a folder a corpus, with VIDI's classes and search terms. Safe to run twice."""
    corpus = api.init(working_folder / folder, empty=empty)
    click.echo(
        f"A corpus of {format_count(len(corpus.taxonomy.classes), 'class')} is in {corpus.root}"
    )
    if ci:
        for path in api.set_up_ci(corpus):
            click.echo(f"Commit {path}")
