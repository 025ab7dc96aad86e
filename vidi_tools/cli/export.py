"""`vidi export`: write the corpus in a layout that other tools read."""

from collections import Counter
from pathlib import Path

import click

from vidi_tools import api
from vidi_tools.cli.common import format_count, licence_option, open_corpus, say
from vidi_tools.cli.progress import ProgressBars
from vidi_tools.export.stage import FORMATS
from vidi_tools.records.clips import STATUSES, Status
from vidi_tools.records.export_names import MISSING_FILE


@click.command()
@click.argument("format", type=click.Choice(list(FORMATS)))
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--no-media", is_flag=True, help="Give ids and times alone.")
@click.option(
    "--link", is_flag=True, help="Hard-link the media. Editing one then edits the corpus's clip."
)
@click.option("--split", default="default", help="The split's name.")
@click.option(
    "--status",
    "statuses",
    multiple=True,
    type=click.Choice(STATUSES, case_sensitive=False),
    help="For table, labelstudio and cvat: only this status. By default, all but rejected.",
)
@licence_option
def export(
    format: str,
    folder: Path,
    no_media: bool,
    link: bool,
    split: str,
    statuses: tuple[Status, ...],
    licences: tuple[str, ...],
) -> None:
    """Write the accepted clips in a layout that other tools read, or tasks to label."""
    with ProgressBars() as bars:
        result = api.export(
            open_corpus(),
            format,
            folder,
            media=not no_media,
            split=split,
            progress=bars,
            statuses=statuses,
            link=link,
            licences=licences,
        )
    click.echo(f"{format_count(result.count, FORMATS[format].unit)} in {folder}")
    if result.test_id:
        say(f"The test id is {result.test_id}.")
    for note in result.notes:
        say(note)
    for reason, number in Counter(result.lacking.values()).items():
        subject = f"each of {number:,}" if number > 1 else f"1 {FORMATS[format].unit}"
        say(f"warning: {subject} {reason}; see {folder / MISSING_FILE}")
