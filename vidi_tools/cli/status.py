"""The `vidi status` command, which prints the counts of a corpus."""

import dataclasses
import json
from pathlib import Path

import click

from vidi_tools import api
from vidi_tools.cli.common import format_count, format_tally, json_option, open_corpus
from vidi_tools.corpus.query.summary import describe_length
from vidi_tools.records.clips import Status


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
    length = describe_length(summary.seconds)
    classes = format_count(len(summary.labels), "class")
    media = {"on disk": summary.on_disk, "to fetch": summary.to_fetch, **summary.failures}
    parts = format_tally(summary.splits).replace("none", "with no split")

    def scoped(text: str, *counted: Status) -> str:
        """Add to a line the statuses that it counts, if that leaves out some of the clips."""
        present = [status for status in counted if summary.statuses[status]]
        if not text or sum(summary.statuses[status] for status in present) == summary.clips:
            return text
        return f"{text} ({' and '.join(present or counted)} clips)"

    lines = {
        "corpus": str(root),
        "clips": f"{summary.clips:,} from {videos}, of any status",
        "status": format_tally(summary.statuses),
        "footage": scoped(f"{length}, {classes}", "accepted", "proposed"),
        "media": scoped(format_tally(media), "accepted", "proposed"),
        "split": scoped(parts, "accepted"),
        "languages": scoped(format_tally(summary.languages), "accepted", "proposed"),
    }
    if summary.sequences:
        lines["sequences"] = (
            f"{format_tally(summary.sequences)}; {summary.sequences_on_disk:,} on disk"
        )
    return lines
