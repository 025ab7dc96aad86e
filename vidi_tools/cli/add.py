"""vidi add"""

import click

from vidi_tools import api
from vidi_tools.cli.common import open_corpus
from vidi_tools.records.videos import YOUTUBE_ID


class _TakesDashedIds(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # One YouTube id in 64 starts with a dash. The guard is the one that spreadsheets use.
        guarded = [
            f"'{arg}" if arg[:1] == "-" and YOUTUBE_ID.fullmatch(arg) else arg for arg in args
        ]
        return super().parse_args(ctx, guarded)


@click.command(cls=_TakesDashedIds)
@click.argument("video")
@click.argument("start", required=False)
@click.argument("end", required=False)
@click.option(
    "--label", "labels", multiple=True, required=True, help="A class, or none. Repeatable."
)
@click.option("--lang", help="The video's language, such as tr.")
def add(video: str, start: str | None, end: str | None, labels: tuple[str, ...], lang: str) -> None:
    """Add one clip, and print its id. VIDEO is a YouTube id, a link or a file."""
    click.echo(api.add_clip(open_corpus(), video, start, end, labels, lang).id)
