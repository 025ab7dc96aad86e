"""vidi detect"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from vidi_tools import api, extras
from vidi_tools.cli.common import (
    count,
    device_option,
    engine_option,
    json_option,
    open_corpus,
    picture_option,
    print_table,
    say,
)
from vidi_tools.cli.progress import Bars


@click.command()
@click.argument("run")
@click.argument("video", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--propose", is_flag=True, help="Add what is found to the corpus, for review.")
@picture_option
@device_option
@engine_option
@json_option
def detect(run: str, video: Path, as_json: bool, **options: Any) -> None:
    """Find timed incidents in a long video, with a finished run of `vidi bench`."""
    extras.require("models", "`vidi detect`")
    with Bars() as bars:
        found = api.detect(open_corpus(), run, video, progress=bars, **options)
    if as_json:
        click.echo("".join(json.dumps(asdict(each)) + "\n" for each in found.incidents), nl=False)
    else:
        print_table(
            ["label", "start", "end", "score"],
            (list(asdict(each).values()) for each in found.incidents),
        )
    say(
        f"The timeline is {found.picture}."
        + f" Proposed {count(found.proposed, 'clip')}." * options["propose"]
    )
