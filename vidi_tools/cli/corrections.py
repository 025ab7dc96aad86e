"""`vidi import --update`, which applies corrections and shows them as `vidi diff` does."""

from collections.abc import Sequence
from pathlib import Path

import click

from vidi_tools import api
from vidi_tools.cli.common import format_count, open_corpus, say
from vidi_tools.cli.diff import print_diff

_MAX_ERRORS_SHOWN = 200


def run_update(paths: Sequence[Path], dry_run: bool, fps: float | None) -> None:
    """Apply files of corrections, or with `dry_run` only show them. Exit 1 if a row is refused."""
    result = api.update_clips(open_corpus(), paths, dry_run=dry_run, fps=fps)
    print_diff(result.diff)
    for error in result.refused[:_MAX_ERRORS_SHOWN]:
        say(f"error: {error}")
    if len(result.refused) > _MAX_ERRORS_SHOWN:
        say(f"error: and {len(result.refused) - _MAX_ERRORS_SHOWN:,} more")
    summary = f"{format_count(result.rows, 'row')}: {format_count(len(result.changed), 'clip')}"
    summary += " would change" if dry_run else " changed"
    if result.refused:
        summary += f", {format_count(len(result.refused), 'row')} refused"
    click.echo(summary)
    if result.refused:
        raise click.exceptions.Exit(1)
