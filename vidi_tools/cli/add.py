"""The `vidi add` command, which stores one clip that a person found."""

import click

from vidi_tools import api
from vidi_tools.cli.common import open_corpus
from vidi_tools.records.videos import YOUTUBE_ID


class DashedIdCommand(click.Command):
    """A command that takes a YouTube id with a leading dash as an argument, not as an option."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, [_guard_dashed_id(arg) for arg in args])


def _guard_dashed_id(argument: str) -> str:
    """Put an apostrophe before a YouTube id that starts with a dash, as one in 64 does.

    Spreadsheets guard such an id in the same way, so the parser of videos takes it off again.
    """
    if argument.startswith("-") and YOUTUBE_ID.fullmatch(argument):
        return f"'{argument}"
    return argument


@click.command(cls=DashedIdCommand)
@click.argument("video")
@click.argument("start", required=False)
@click.argument("end", required=False)
@click.option(
    "--label", "labels", multiple=True, required=True, help="A class, or none. Repeatable."
)
@click.option("--lang", help="The video's language, such as tr.")
def add(
    video: str, start: str | None, end: str | None, labels: tuple[str, ...], lang: str | None
) -> None:
    """Add one clip, and print its id. VIDEO is a YouTube id, a link or a file."""
    clip = api.add_clip(open_corpus(), video, start=start, end=end, labels=labels, lang=lang)
    click.echo(clip.id)
