"""The `vidi doctor` command, which prints what this machine has and what it lacks."""

from pathlib import Path

import click

from vidi_tools import api

# The widths of the first two columns, in characters.
_VERDICT_WIDTH = 5
_SUBJECT_WIDTH = 12


@click.command()
@click.pass_obj
def doctor(folder: Path) -> None:
    """Check this machine's programs, extras, GPU and disk, and name each fix."""
    is_core_broken = False
    for diagnosis in api.doctor(folder):
        _print_diagnosis(diagnosis)
        if diagnosis.fix and diagnosis.is_needed:
            is_core_broken = True
    if is_core_broken:
        raise click.exceptions.Exit(1)


def _print_diagnosis(diagnosis: api.Diagnosis) -> None:
    if not diagnosis.fix:
        _print_row("ok", diagnosis.subject, diagnosis.state)
        return
    verdict = "FIX" if diagnosis.is_needed else "note"
    _print_row(verdict, diagnosis.subject, diagnosis.state)
    _print_row("", "", diagnosis.fix)


def _print_row(verdict: str, subject: str, text: str) -> None:
    click.echo(f"{verdict:{_VERDICT_WIDTH}}{subject:{_SUBJECT_WIDTH}}{text}")
