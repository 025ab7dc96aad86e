"""`vidi detect`: find timed incidents in a long video."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from vidi_tools import api
from vidi_tools.cli.common import (
    device_option,
    engine_option,
    format_count,
    json_option,
    open_corpus,
    picture_option,
    print_table,
    say,
)
from vidi_tools.cli.progress import ProgressBars


@click.command()
@click.argument("run")
@click.argument("video", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--propose", is_flag=True, help="Add what is found to the corpus, for review.")
@picture_option
@device_option
@engine_option
@json_option
def detect(
    run: str, video: Path, propose: bool, picture: Path | None, device: str | None, as_json: bool
) -> None:
    """Find timed incidents in a long video, with a finished run of `vidi bench`."""
    with ProgressBars() as bars:
        detection = api.detect(
            open_corpus(),
            run,
            video,
            propose=propose,
            picture=picture,
            device=device,
            progress=bars,
        )
    if as_json:
        for incident in detection.incidents:
            click.echo(json.dumps(asdict(incident)))
    else:
        rows = [[each.label, each.start, each.end, each.score] for each in detection.incidents]
        print_table(["label", "start", "end", "score"], rows)
    message = f"The timeline is {detection.picture}."
    if propose:
        message += f" Proposed {format_count(detection.proposed, 'clip')}."
    say(message)
