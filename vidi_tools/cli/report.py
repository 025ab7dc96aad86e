"""`vidi report`: write one HTML page on the corpus."""

from pathlib import Path

import click

from vidi_tools import api
from vidi_tools.cli.common import open_corpus
from vidi_tools.cli.progress import ProgressBars


@click.command()
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="By default, report.html in the corpus.",
)
def report(out: Path | None) -> None:
    """Write one HTML page on the corpus, and print its path."""
    with ProgressBars() as bars:
        path = api.report(open_corpus(), out, bars)
    click.echo(path)
