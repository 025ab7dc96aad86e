"""vidi fetch"""

from pathlib import Path
from typing import Any

import click

from vidi_tools import api
from vidi_tools.cli.common import (
    count,
    duration,
    engine_option,
    network_options,
    open_corpus,
    print_table,
    say,
    siglip_option,
    tally,
)
from vidi_tools.cli.progress import Bars
from vidi_tools.sources.network import PACE


@click.command()
@click.option("--lang", help="Only this language's clips; then search in it for more.")
@click.option("--label", "labels", multiple=True, help="Only this class. Repeatable.")
@click.option("--query", help="Search for these words instead of the lexicon's.")
@click.option("--search/--no-search", default=True, help="Search after downloading.")
@click.option(
    "--per-label",
    type=click.IntRange(0),
    default=api.FetchOptions.per_label,
    show_default=True,
    help="Search until each class has this many videos awaiting review.",
)
@click.option("--retry", is_flag=True, help="Ask again for videos recorded as gone or short.")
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
@network_options(pace=PACE)
def fetch(network: api.Network, dry_run: bool, **choices: Any) -> None:
    """Download or cut every accepted or proposed clip that is not on disk."""
    corpus, options = open_corpus(), api.FetchOptions(**choices)
    if dry_run:
        plan = api.plan_fetch(corpus, options, network, Bars())
        click.echo(_describe(plan))
        if plan.searches:
            print_table(
                ["class", "videos", "wanted", "first queries"],
                (
                    ["; ".join(s.labels) or "-", s.live, s.wanted, " | ".join(s.queries[:3])]
                    for s in plan.searches
                ),
            )
        return
    with Bars() as bars:
        result = api.fetch(corpus, options, network, bars, lambda plan: say(_describe(plan)))
    _report(result)
    if result.stopped_by:
        raise result.stopped_by
    if result.downloads.left or result.finds.failed:
        raise click.exceptions.Exit(1)


def _describe(plan: api.FetchPlan) -> str:
    steps = []
    if downloads := plan.downloads.sources:
        steps.append(
            f"fetch {count(plan.downloads.clips, 'clip')} of {count(len(downloads), 'source')}"
        )
    if plan.searches:
        wanted = sum(search.wanted for search in plan.searches)
        steps.append(f"search for {count(wanted, 'video')} in {count(len(plan.searches), 'class')}")
    lacking = f" The folder has no copy of {count(plan.without_copy, 'clip')}." * bool(
        plan.without_copy
    )
    if not steps:
        return "Nothing to fetch." + lacking
    pace = f" That takes about {duration(plan.seconds)}, at {plan.pace:g} s a request."
    return f"Plan: {', then '.join(steps)}." + pace * plan.is_paced + lacking


def _report(result: api.FetchResult) -> None:
    downloads, finds = result.downloads, result.finds
    lines = {
        "fetched": f"{count(downloads.fetched, 'clip')} ({downloads.already:,} already on disk)",
        "no clip": tally(downloads.gone),
        "to try again": tally(downloads.left),
        "proposed": finds.clips
        and f"{count(finds.clips, 'clip')} of {count(finds.videos, 'video')}",
        "results skipped": tally(finds.skipped),
        "too few results": ", ".join(finds.exhausted),
    }
    click.echo("\n".join(f"{name:17}{text}" for name, text in lines.items() if text))
