"""The `vidi fetch` command: download the missing clips, and search for new ones."""

from pathlib import Path
from typing import Any

import click

from vidi_tools import api
from vidi_tools.cli.common import (
    engine_option,
    format_count,
    format_duration,
    format_tally,
    network_options,
    open_corpus,
    print_table,
    say,
    siglip_option,
)
from vidi_tools.cli.progress import ProgressBars

_QUERIES_SHOWN = 3  # of each search, in a dry run
_HEADING_WIDTH = 17  # characters, in the summary


@click.command()
@click.option("--lang", help="Only this language's clips; then search in it for more.")
@click.option("--label", "labels", multiple=True, help="Only this class. Repeatable.")
@click.option("--query", help="Search for these words instead of the lexicon's.")
@click.option(
    "--translator",
    metavar="NAME",
    help="The service that translates the terms that a lexicon lacks.  [default: google]",
)
@click.option("--search/--no-search", default=True, help="Search after downloading.")
@click.option("--creative-commons", is_flag=True, help="Search only for videos with this licence.")
@click.option(
    "--per-label",
    type=click.IntRange(0),
    default=api.FetchOptions.per_label,
    show_default=True,
    help="Search until each class has this many videos awaiting review.",
)
@click.option("--retry", is_flag=True, help="Ask again for videos gone, short or provisional.")
@click.option("--jobs", type=click.IntRange(1, 256), help="Clips to cut at once.")
@click.option(
    "--from",
    "copies",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Use the videos or clips in this folder instead of the network.",
)
@click.option("--plain", is_flag=True, help="Choose shots with no model, as the core install does.")
@siglip_option
@engine_option
@click.option("--dry-run", is_flag=True, help="Print the plan and change nothing.")
@network_options(pace=api.Network.pace)
def fetch(network: api.Network, dry_run: bool, **choices: Any) -> None:
    """Download or cut every accepted or proposed clip that is not on disk."""
    corpus = open_corpus()
    options = api.FetchOptions(**choices)
    if dry_run:
        plan = api.plan_fetch(corpus, options, network, ProgressBars())
        click.echo(_describe_plan(plan))
        if plan.searches:
            _print_searches(plan)
        return

    with ProgressBars() as bars, api.prepare_fetch(corpus, options, network, bars) as run:
        say(_describe_plan(run.plan))
        result = run.execute()
    _print_summary(result)
    if result.stopped_by:
        raise result.stopped_by
    if result.has_work_left:
        raise click.exceptions.Exit(1)


def _describe_plan(plan: api.FetchPlan) -> str:
    """Return one line that says what a run will do, and how long that will take."""
    steps = []
    if plan.downloads.sources:
        clips = format_count(plan.downloads.clips, "clip")
        sources = format_count(len(plan.downloads.sources), "source")
        steps.append(f"fetch {clips} of {sources}")
    if plan.searches:
        videos = format_count(sum(search.wanted for search in plan.searches), "video")
        classes = format_count(len(plan.searches), "class")
        licence = " under Creative Commons" if plan.searches[0].creative_commons else ""
        steps.append(f"search for {videos}{licence} in {classes}")

    sentences = [f"Plan: {', then '.join(steps)}." if steps else "Nothing to fetch."]
    if plan.is_paced:
        sentences.append(f"That takes about {format_duration(plan.seconds)}, at YouTube's pace.")
    if plan.without_copy:
        sentences.append(f"The folder has no copy of {format_count(plan.without_copy, 'clip')}.")
    return " ".join(sentences)


def _print_searches(plan: api.FetchPlan) -> None:
    rows = []
    for search in plan.searches:
        classes = "; ".join(search.labels) or "-"
        first_queries = " | ".join(search.queries[:_QUERIES_SHOWN])
        rows.append([classes, search.live, search.wanted, first_queries])
    print_table(["class", "videos", "wanted", "first queries"], rows)


def _print_summary(result: api.FetchResult) -> None:
    """Print a line for each kind of outcome that the run had."""
    downloads = result.downloads
    finds = result.finds
    proposed = f"{format_count(finds.clips, 'clip')} of {format_count(finds.videos, 'video')}"
    fetched = format_count(downloads.fetched, "clip")
    provisional = (
        f"{format_count(downloads.provisional, 'clip')}: YouTube withheld a better stream. "
        "A later run asks again; to ask now, update yt-dlp and add --retry."
    )
    text_by_heading = {
        "fetched": f"{fetched} ({downloads.already:,} already on disk)",
        "improved": format_count(downloads.improved, "clip") if downloads.improved else "",
        "provisional": provisional if downloads.provisional else "",
        "no clip": format_tally(downloads.gone),
        "to try again": format_tally(downloads.left),
        "proposed": proposed if finds.clips else "",
        "results skipped": format_tally(finds.skipped),
        "too few results": ", ".join(finds.exhausted),
    }
    for heading, text in text_by_heading.items():
        if text:
            click.echo(f"{heading:{_HEADING_WIDTH}}{text}")
