"""The `vidi find` command, which searches the clips on disk by a description."""

import json
from typing import Any

import click

from vidi_tools import api
from vidi_tools.cli.common import (
    device_option,
    engine_option,
    json_option,
    open_corpus,
    print_table,
    siglip_option,
)
from vidi_tools.cli.progress import ProgressBars
from vidi_tools.records.times import format_time
from vidi_tools.records.videos import short_name


@click.command()
@click.argument("text")
@click.option(
    "--top", type=click.IntRange(1), default=10, show_default=True, help="How many clips."
)
@siglip_option
@device_option
@engine_option
@json_option
def find(text: str, top: int, as_json: bool, **options: Any) -> None:
    """Rank the clips on disk by how well they show TEXT, in any language."""
    with ProgressBars() as bars:
        matches = api.find(open_corpus(), text, progress=bars, **options)
    best = matches[:top]
    if as_json:
        for clip, score in best:
            click.echo(json.dumps({"id": clip.id, "score": round(score, 4)}))
    else:
        rows = [_table_row(clip, score) for clip, score in best]
        print_table(["id", "score", "video", "start", "labels"], rows)


def _table_row(clip: api.Clip, score: float) -> list[str]:
    labels = "; ".join(clip.labels)
    return [clip.id, f"{score:.3f}", short_name(clip.video), format_time(clip.start), labels]
