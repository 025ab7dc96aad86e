"""The `vidi status` command, which prints the counts of a corpus."""

import dataclasses
import json
from pathlib import Path

import click

from vidi_tools import api
from vidi_tools.cli.common import format_count, format_tally, json_option, open_corpus

_SECONDS_PER_HOUR = 3600


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Count the clips by status, media, split and language."""
    corpus = open_corpus()
    summary = api.summarise(corpus)
    if as_json:
        click.echo(json.dumps(dataclasses.asdict(summary)))
        return
    for topic, text in _describe(corpus.root, summary).items():
        if text:
            click.echo(f"{topic:10}{text}")


def _describe(root: Path, summary: api.Summary) -> dict[str, str]:
    """Return the text of each line of the status, by topic. With nothing to count, it is ""."""
    videos = format_count(summary.videos, "video")
    hours = summary.seconds / _SECONDS_PER_HOUR
    classes = format_count(len(summary.labels), "class")
    media = {"on disk": summary.on_disk, "to fetch": summary.to_fetch, **summary.failures}
    lines = {
        "corpus": str(root),
        "clips": f"{summary.clips:,} from {videos}, {hours:.1f} hours, {classes}",
        "status": format_tally(summary.statuses),
        "media": format_tally(media),
        "split": format_tally(summary.splits).replace("none", "with no split"),
        "languages": format_tally(summary.languages),
    }
    if summary.sequences:
        lines["sequences"] = (
            f"{format_tally(summary.sequences)}; {summary.sequences_on_disk:,} on disk"
        )
    return lines
