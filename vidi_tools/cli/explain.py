"""`vidi explain`: show the frames and regions that a fine-tuned network relied on."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from vidi_tools import api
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
def explain(
    run: str, clip: str, label: str | None, picture: Path | None, device: str | None, as_json: bool
) -> None:
    """Show the frames and regions that a run went by. CLIP is an id or a file."""
    explanation = api.explain(open_corpus(), run, clip, label=label, picture=picture, device=device)
    if as_json:
        click.echo(json.dumps(asdict(explanation), default=str))
        return
    rows = [[frame.time, frame.saliency, frame.box] for frame in explanation.frames]
    print_table(["time", "saliency", "region"], rows)
    click.echo(f"The evidence for {explanation.label} is in {explanation.picture}")
