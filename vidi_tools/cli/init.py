"""vidi init"""

from pathlib import Path

import click

from vidi_tools import api
from vidi_tools.cli.common import count


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), default=".")
@click.option("--empty", is_flag=True, help="Start with no classes, for a corpus other than VIDI.")
@click.option("--ci", is_flag=True, help="Add a GitHub workflow and a pre-commit hook for `check`.")
@click.pass_obj
def init(base: Path, folder: Path, empty: bool, ci: bool) -> None:
    """Make a folder a corpus, with VIDI's classes and search terms. Safe to run twice."""
    corpus = api.init(base / folder, empty=empty)
    click.echo(f"A corpus of {count(len(corpus.taxonomy.classes), 'class')} is in {corpus.root}")
    for path in api.set_up_ci(corpus) if ci else ():
        click.echo(f"Commit {path}")
