"""`vidi predict`: label new files with a finished run."""

import json
from itertools import islice
from pathlib import Path

import click

from vidi_tools import api
from vidi_tools.cli.common import device_option, engine_option, json_option, open_corpus
from vidi_tools.cli.progress import ProgressBars

_CLASSES_IN_JSON = 5
_CLASSES_IN_TEXT = 3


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
    with ProgressBars() as bars:
        predictions = api.predict(open_corpus(), run, files, device, bars)
    format_line = _as_json if as_json else _as_text
    for file, scores in zip(files, predictions, strict=True):
        click.echo(format_line(file, scores))


def _as_json(file: Path, scores: dict[str, float]) -> str:
    best = islice(scores.items(), _CLASSES_IN_JSON)
    entries = [{"label": label, "score": round(score, 4)} for label, score in best]
    return json.dumps({"file": str(file), "predictions": entries})


def _as_text(file: Path, scores: dict[str, float]) -> str:
    best = islice(scores.items(), _CLASSES_IN_TEXT)
    entries = [f"{label} {score:.2f}" for label, score in best]
    return f"{file}: {', '.join(entries)}"
