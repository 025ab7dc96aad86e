"""The `vidi diff` command, which prints the changes between revisions as text or Markdown."""

from collections.abc import Sequence

import click

from vidi_tools import api
from vidi_tools.cli.common import open_corpus, print_table
from vidi_tools.records.markup import escape_markdown, markdown_table
from vidi_tools.records.times import format_time
from vidi_tools.records.videos import link_to, short_name

_MAX_MARKDOWN_ROWS = 50  # in each section, so that the diff fits in a pull request's comment

type Rows = Sequence[Sequence[object]]


@click.command()
@click.argument("old", metavar="REV")
@click.argument("new", metavar="[REV]", required=False)
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "markdown"]),
    default="text",
    help="Markdown is for a pull request.",
)
def diff(old: str, new: str | None, output_format: str) -> None:
    """Show what changed between two git revisions, or since one."""
    print_diff(api.diff(open_corpus(), old, new), output_format)


def print_diff(changes: api.Diff, output_format: str = "text") -> None:
    """Print a diff as text or as Markdown, with the changes to held-out clips first."""
    printer = _MarkdownPrinter() if output_format == "markdown" else _TextPrinter()
    _print_held_out_changes(printer, changes, part="test", title="Test set")
    _print_held_out_changes(printer, changes, part="val", title="Validation set")
    _print_class_changes(printer, changes)
    _print_clips(printer, "Added", changes.added)
    _print_clips(printer, "Removed", changes.removed)
    _print_edited_clips(printer, changes)
    is_comparable = all(verdict.is_comparable for verdict in changes.scores)
    if not printer.has_printed:
        click.echo("No change to spans, labels or verdicts.")
    elif is_comparable and not any(change.part == "test" for change in changes.held_out):
        click.echo("The test set is unchanged.")
    for index, verdict in enumerate(changes.scores):
        if index:
            click.echo()  # In Markdown, this ends the previous list.
        _print_comparability(printer, verdict)


class _TextPrinter:
    """A printer of a diff's sections as aligned columns, and the formatter of their cells."""

    def __init__(self) -> None:
        self.has_printed = False

    def print_section(self, title: str, header: Sequence[str], rows: Rows) -> None:
        """Print a table under its title and its number of rows, unless it has no rows."""
        if rows:
            self._print_table(f"{title} ({len(rows):,})", header, rows)
            self.has_printed = True

    def _print_table(self, heading: str, header: Sequence[str], rows: Rows) -> None:
        click.echo(heading)
        print_table(header, rows)
        click.echo()

    def escape(self, text: str) -> str:
        """Return text from the corpus in a form that the output shows as it is."""
        return text

    def link(self, clip: api.Clip) -> str:
        """Return a clip's span, after a link to its start or else the name of its file."""
        source = link_to(clip.video, clip.start) or short_name(clip.video)
        return source + _span_suffix(clip)

    def labels(self, clip: api.Clip) -> str:
        return self.escape("; ".join(clip.labels)) or "-"

    def clip_row(self, clip: api.Clip, *cells: str) -> list[str]:
        """Return a row that starts with a clip's id and link, and goes on with `cells`."""
        return [self.escape(clip.id), self.link(clip), *cells]


class _MarkdownPrinter(_TextPrinter):
    """A printer of a diff's sections as Markdown tables, for a pull request."""

    def _print_table(self, heading: str, header: Sequence[str], rows: Rows) -> None:
        click.echo(f"### {heading}\n")
        click.echo(markdown_table(header, rows[:_MAX_MARKDOWN_ROWS]))
        if len(rows) > _MAX_MARKDOWN_ROWS:
            click.echo(f"And {len(rows) - _MAX_MARKDOWN_ROWS:,} more.\n")

    def escape(self, text: str) -> str:
        return escape_markdown(text)

    def link(self, clip: api.Clip) -> str:
        text = escape_markdown(short_name(clip.video) + _span_suffix(clip))
        url = link_to(clip.video, clip.start)
        return f"[{text}]({url})" if url else text


def _span_suffix(clip: api.Clip) -> str:
    """Return a clip's times as they follow its video's name, such as ` 83-90`; "" for an image."""
    return "" if clip.start is None else f" {format_time(clip.start)}-{format_time(clip.end)}"


def _print_held_out_changes(
    printer: _TextPrinter, changes: api.Diff, *, part: str, title: str
) -> None:
    rows = []
    for held_out in changes.held_out:
        if held_out.part == part:
            labels = printer.labels(held_out.clip)
            split = printer.escape(held_out.split)
            rows.append(printer.clip_row(held_out.clip, labels, split, held_out.change))
    printer.print_section(title, ["id", "clip", "labels", "split", "change"], rows)


def _print_comparability(printer: _TextPrinter, verdict: api.Comparability) -> None:
    can = "can" if verdict.is_comparable else "cannot"
    ids = dict.fromkeys([verdict.old_test_id, verdict.new_test_id])
    test_ids = f" (test id {', then '.join(each or 'none' for each in ids)})" if any(ids) else ""
    click.echo(f"Scores on the split {printer.escape(verdict.split)} {can} be compared{test_ids}.")
    for line in [*verdict.obstacles, *verdict.remarks]:
        click.echo(f"- {line}")


def _print_class_changes(printer: _TextPrinter, changes: api.Diff) -> None:
    renames = [(printer.escape(old), printer.escape(new)) for old, new in changes.renamed.items()]
    printer.print_section("Classes renamed or merged", ["was", "now"], renames)

    counts = [
        (printer.escape(name), before, after, f"{after - before:+}")
        for name, (before, after) in changes.classes.items()
    ]
    printer.print_section("Accepted clips by class", ["class", "was", "now", "change"], counts)


def _print_clips(printer: _TextPrinter, title: str, clips: Sequence[api.Clip]) -> None:
    rows = [printer.clip_row(clip, printer.labels(clip), clip.status) for clip in clips]
    printer.print_section(title, ["id", "clip", "labels", "status"], rows)


def _print_edited_clips(printer: _TextPrinter, changes: api.Diff) -> None:
    retimed = [printer.clip_row(after, printer.link(before)) for before, after in changes.retimed]
    printer.print_section("Retimed", ["id", "clip", "was"], retimed)

    relabelled = [
        printer.clip_row(after, printer.labels(before), printer.labels(after))
        for before, after in changes.relabelled
    ]
    printer.print_section("Relabelled", ["id", "clip", "was", "now"], relabelled)

    reviewed = [
        printer.clip_row(after, before.status, after.status) for before, after in changes.reviewed
    ]
    printer.print_section("Reviewed", ["id", "clip", "was", "now"], reviewed)
