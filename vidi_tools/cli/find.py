"""vidi find"""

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
from vidi_tools.cli.progress import Bars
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
    with Bars() as bars:
        found = api.find(open_corpus(), text, progress=bars, **options)[:top]
    if as_json:
        click.echo(
            "\n".join(
                json.dumps({"id": clip.id, "score": round(score, 4)}) for clip, score in found
            )
        )
        return
    print_table(
        ["id", "score", "video", "start", "labels"],
        (
            [c.id, f"{score:.3f}", short_name(c.video), format_time(c.start), "; ".join(c.labels)]
            for c, score in found
        ),
    )
