"""`vidi review`: open the review page, or print how well its two passes agree."""

import webbrowser

import click

from vidi_tools import api
from vidi_tools.cli.common import filter_options, open_corpus, say


@click.command()
@filter_options
@click.option("--reviewer", help="Your name in the record. By default, git's user.name.")
@click.option("--run", metavar="RUN", help="Show this bench run's mistakes, most confident first.")
@click.option("--second", is_flag=True, help="Judge others' decisions again, blind.")
@click.option("--agreement", is_flag=True, help="Print how well the two passes agree, and stop.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="By default, any free one.")
@click.option("--open/--no-open", "open_browser", default=True, help="Open the page in a browser.")
def review(
    only: api.Filter,
    reviewer: str | None,
    run: str | None,
    second: bool,
    agreement: bool,
    port: int,
    open_browser: bool,
) -> None:
    """Judge clips in the browser, one key press each."""
    corpus = open_corpus()

    def announce(url: str) -> None:
        click.echo(url)
        say("Each decision is saved at once. Press Ctrl-C to stop.")
        if open_browser:
            webbrowser.open(url)

    if not agreement:
        api.review(
            corpus, announce, only=only, reviewer=reviewer, second=second, port=port, run=run
        )
    if agreement or second:
        click.echo(api.agreement(corpus, only))
