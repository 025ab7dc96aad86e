"""vidi explain"""

import json
from dataclasses import asdict
from typing import Any

import click

from vidi_tools import api, extras
from vidi_tools.cli.common import (
    device_option,
    json_option,
    open_corpus,
    picture_option,
    print_table,
)


@click.command()
@click.argument("run")
@click.argument("clip")
@click.option("--label", help="The class to explain. By default, the likeliest incident.")
@picture_option
@device_option
@json_option
def explain(run: str, clip: str, as_json: bool, **options: Any) -> None:
    """Show the frames and regions that a run went by. CLIP is an id or a file."""
    extras.require("models", "`vidi explain`")
    found = api.explain(open_corpus(), run, clip, **options)
    if as_json:
        click.echo(json.dumps(asdict(found), default=str))
        return
    print_table(
        ["time", "saliency", "region"],
        ([each.time, each.saliency, each.box] for each in found.frames),
    )
    click.echo(f"The evidence for {found.label} is in {found.picture}")
