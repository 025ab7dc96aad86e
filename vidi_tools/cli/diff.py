"""vidi diff"""

from collections.abc import Callable, Iterator

import click

from vidi_tools import api
from vidi_tools.cli.common import open_corpus, print_table
from vidi_tools.records.clips import Clip
from vidi_tools.records.markup import markdown, markdown_table
from vidi_tools.records.times import format_time
from vidi_tools.records.videos import link_to, short_name

_IN_MARKDOWN = 50  # rows a section, so that it fits in a pull request's comment
type Section = tuple[str, list[str], list[list[object]]]


@click.command()
@click.argument("old", metavar="REV")
@click.argument("new", metavar="[REV]", required=False)
@click.option(
    "--format",
    "style",
    type=click.Choice(["text", "markdown"]),
    default="text",
    help="Markdown is for a pull request.",
)
def diff(old: str, new: str | None, style: str) -> None:
    """Show what changed between two git revisions, or since one."""
    changes, is_text = api.diff(open_corpus(), old, new), style == "text"
    sections = (
        _sections(changes, _as_text, str) if is_text else _sections(changes, _as_link, markdown)
    )
    filled = [section for section in sections if section[2]]
    for title, header, rows in filled:
        if is_text:
            click.echo(f"{title} ({len(rows):,})")
            print_table(header, rows)
            click.echo()
        else:
            more = f"\nAnd {len(rows) - _IN_MARKDOWN:,} more.\n" * (len(rows) > _IN_MARKDOWN)
            table = markdown_table(header, rows[:_IN_MARKDOWN])
            click.echo(f"### {title} ({len(rows):,})\n\n{table}{more}")
    if not filled:
        click.echo("No change to spans, labels or verdicts.")
    elif not any(change.part == "test" for change in changes.held_out):
        click.echo("The test set is unchanged.")


def _sections(
    changes: api.Diff, place: Callable[[Clip], str], text: Callable[[str], str]
) -> Iterator[Section]:
    def labels(clip: Clip) -> str:
        return text("; ".join(clip.labels)) or "-"

    def row(clip: Clip, *cells: object) -> list[object]:
        return [text(clip.id), place(clip), *cells]

    for part, title in ("test", "Test set"), ("val", "Validation set"):
        moves = [move for move in changes.held_out if move.part == part]
        rows = [row(m.clip, labels(m.clip), text(m.split), m.change) for m in moves]
        yield title, ["id", "clip", "labels", "split", "change"], rows
    renames: list[list[object]] = [[text(a), text(b)] for a, b in changes.renamed.items()]
    yield "Classes renamed or merged", ["was", "now"], renames
    counts = [[text(c), a, b, f"{b - a:+}"] for c, (a, b) in changes.classes.items()]
    yield "Accepted clips by class", ["class", "was", "now", "change"], counts
    for title, clips in ("Added", changes.added), ("Removed", changes.removed):
        yield (
            title,
            ["id", "clip", "labels", "status"],
            [row(c, labels(c), c.status) for c in clips],
        )
    yield "Retimed", ["id", "clip", "was"], [row(b, place(a)) for a, b in changes.retimed]
    header = ["id", "clip", "was", "now"]
    yield "Relabelled", header, [row(b, labels(a), labels(b)) for a, b in changes.relabelled]
    yield "Reviewed", header, [row(b, a.status, b.status) for a, b in changes.reviewed]


def _span(clip: Clip) -> str:
    return "" if clip.start is None else f" {format_time(clip.start)}-{format_time(clip.end)}"


def _as_text(clip: Clip) -> str:
    return (link_to(clip.video, clip.start) or short_name(clip.video)) + _span(clip)


def _as_link(clip: Clip) -> str:
    name, link = markdown(short_name(clip.video) + _span(clip)), link_to(clip.video, clip.start)
    return f"[{name}]({link})" if link else name
