"""vidi doctor"""

from pathlib import Path

import click

from vidi_tools import api


@click.command()
@click.pass_obj
def doctor(folder: Path) -> None:
    """Check this machine's programs, extras, GPU and disk, and name each fix."""
    is_broken = False
    for each in api.doctor(folder):
        mark = "ok" if not each.fix else "FIX" if each.is_needed else "note"
        click.echo(
            f"{mark:5}{each.subject:12}{each.state}" + f"\n{'':17}{each.fix}" * bool(each.fix)
        )
        is_broken |= mark == "FIX"
    if is_broken:
        raise click.exceptions.Exit(1)
