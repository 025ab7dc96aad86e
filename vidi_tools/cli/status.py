"""vidi status"""

import dataclasses
import json

import click

from vidi_tools import api
from vidi_tools.cli.common import count, json_option, open_corpus, tally


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Count the clips by status, media, split and language."""
    corpus = open_corpus()
    summary = api.summarise(corpus)
    if as_json:
        click.echo(json.dumps(dataclasses.asdict(summary)))
        return
    media = {"on disk": summary.on_disk, "to fetch": summary.to_fetch, **summary.failures}
    lines = {
        "corpus": corpus.root,
        "clips": f"{summary.clips:,} from {count(summary.videos, 'video')}, "
        f"{summary.seconds / 3600:.1f} hours, {count(len(summary.labels), 'class')}",
        "status": tally(summary.statuses),
        "media": tally(media),
        "split": tally(summary.splits).replace("none", "with no split"),
        "languages": tally(summary.languages),
        "sequences": summary.sequences
        and f"{tally(summary.sequences)}; {summary.sequences_on_disk:,} on disk",
    }
    click.echo("\n".join(f"{name:10}{text}" for name, text in lines.items() if text))
