"""vidi predict"""

import json
from itertools import islice
from pathlib import Path

import click

from vidi_tools import api
from vidi_tools.cli.common import device_option, engine_option, json_option, open_corpus
from vidi_tools.cli.progress import Bars


@click.command()
@click.argument("run")
@click.argument(
    "files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@device_option
@engine_option
@json_option
def predict(run: str, files: tuple[Path, ...], device: str | None, as_json: bool) -> None:
    """Label videos or images with a finished run of `vidi bench`."""
    with Bars() as bars:
        scored = api.predict(open_corpus(), run, files, device, bars)
    for file, scores in zip(files, scored, strict=True):
        best = [
            {"label": label, "score": round(score, 4)} for label, score in islice(scores.items(), 5)
        ]
        text = ", ".join(f"{label} {score:.2f}" for label, score in islice(scores.items(), 3))
        click.echo(
            json.dumps({"file": str(file), "predictions": best}) if as_json else f"{file}: {text}"
        )
