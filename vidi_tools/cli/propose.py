"""The `vidi propose` command: find incidents in recordings, and store them for review."""

from typing import Any

import click

from vidi_tools import api
from vidi_tools.cli.common import (
    device_option,
    engine_option,
    format_count,
    format_duration,
    format_tally,
    json_option,
    network_options,
    open_corpus,
    say,
    siglip_option,
)
from vidi_tools.cli.list_ import print_clips
from vidi_tools.cli.progress import ProgressBars
from vidi_tools.corpus.query.listing import describe_clips

_HEADING_WIDTH = 16  # characters, in the summary


@click.command()
@click.argument("inputs", metavar="PATH|URL...", nargs=-1, required=True)
@click.option("--label", "labels", multiple=True, help="Look only for this class. Repeatable.")
@click.option("--query", metavar="TEXT", help="Look for what these words describe.")
@click.option(
    "--per-video", type=click.IntRange(1), metavar="N", help="Take only a video's best N spans."
)
@click.option("--plain", is_flag=True, help="Use no model, and take every usable shot.")
@click.option("--lang", help="The language to give the clips.")
@click.option("--dry-run", is_flag=True, help="Print the clips and store nothing.")
@siglip_option
@device_option
@engine_option
@json_option
@network_options(pace=api.Network.pace)
def propose(inputs: tuple[str, ...], network: api.Network, as_json: bool, **choices: Any) -> None:
    """Find incidents in videos, folders, lists of links, playlists and channels.

    The clips are stored as proposed, on disk and with suggested labels, for `vidi review`.
    """
    corpus = open_corpus()
    options = api.ProposeOptions(**choices)
    with ProgressBars() as bars:
        result = api.propose(corpus, inputs, options, network, bars)
    if result.proposals:
        clips = [proposal.clip for proposal in result.proposals]
        print_clips(describe_clips(corpus, clips), as_json=as_json)
    _print_summary(result, dry_run=options.dry_run)
    if result.stopped_by:
        raise result.stopped_by
    if result.failed:
        raise click.exceptions.Exit(1)


def _print_summary(result: api.ProposeResult, *, dry_run: bool) -> None:
    """Print a line for each kind of outcome that the run had, to stderr."""
    text_by_heading = {
        "scanned": f"{format_count(result.videos, 'video')}, {format_duration(result.seconds)}",
        "videos skipped": format_tally(dict(result.skipped.most_common())),
        "shots dropped": format_tally(dict(result.dropped.most_common())),
        "would propose" if dry_run else "proposed": format_count(len(result.proposals), "clip"),
    }
    for heading, text in text_by_heading.items():
        if text:
            say(f"{heading:{_HEADING_WIDTH}}{text}")
    if result.proposals and not dry_run:
        say("Go through them with `vidi review`.")
