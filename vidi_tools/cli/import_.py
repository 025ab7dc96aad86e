"""The `vidi import` command, which imports annotation files and reports what came of them."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import click

from vidi_tools import api
from vidi_tools.cli.common import format_count, format_tally, network_options, open_corpus, say
from vidi_tools.cli.progress import ProgressBars
from vidi_tools.corpus.splits.parts import split_command
from vidi_tools.corpus.splits.settings import settings_file
from vidi_tools.records.times import format_time
from vidi_tools.records.videos import short_name

_MAX_ERRORS_SHOWN = 200  # The other refused rows are counted by rule.
_MAX_ODD_CLIPS_SHOWN = 3


@click.command("import")
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--published", is_flag=True, help="Download the published VIDI annotations.")
@click.option("--add-labels", is_flag=True, help="Make a class of each unknown label.")
@click.option("--restore", is_flag=True, help="Bring back clips and labels deleted since.")
@click.option(
    "--fps",
    type=click.FloatRange(0.01, 1000),
    help="The frame rate of a Label Studio export that does not state one.",
)
@network_options(pace=1)
def import_(
    paths: tuple[Path, ...],
    published: bool,
    add_labels: bool,
    restore: bool,
    fps: float | None,
    network: api.Network,
) -> None:
    """Import annotation files or folders. Importing again changes nothing."""
    if bool(paths) == published:
        raise click.UsageError("Give files or folders, or --published.")
    corpus = open_corpus()
    if published:
        with ProgressBars() as bars:
            result = api.import_published(
                corpus, network, add_labels=add_labels, restore=restore, progress=bars
            )
    else:
        result = api.import_files(corpus, paths, add_labels=add_labels, restore=restore, fps=fps)
    _print_refused(result.refused)
    _print_warnings(result)
    _print_split(result)
    # If the only row was refused, as a file of an unknown format is, its error says it all.
    if not (result.rows == 1 and len(result.refused) == 1):
        _print_summary(result)
    if result.refused:
        raise click.exceptions.Exit(1)


def _print_refused(errors: Sequence[api.InvalidError]) -> None:
    for error in errors[:_MAX_ERRORS_SHOWN]:
        say(f"error: {error}")
    rest_by_rule = Counter(error.rule for error in errors[_MAX_ERRORS_SHOWN:])
    if rest_by_rule:
        say(f"error: and more: {format_tally(rest_by_rule)}")


def _print_warnings(result: api.ImportResult) -> None:
    """Print what the import left out, and the clips of unusual length that it kept."""
    for erratum in result.errata:
        say(f"left out, as the errata say: {erratum}")
    if odd_clips := result.odd_lengths:
        _print_odd_lengths(odd_clips)
    if result.deleted:
        deleted = format_count(result.deleted, "clip")
        say(f"Left out {deleted} deleted since an import; see --restore.")
    for remark, times in result.remarks.items():
        repeats = f" ({times:,} times)" if times > 1 else ""
        say(f"warning: {remark}{repeats}")


def _print_odd_lengths(clips: Sequence[api.Clip]) -> None:
    examples = [
        f"{short_name(clip.video)} {format_time(clip.start)}-{format_time(clip.end)}"
        for clip in clips[:_MAX_ODD_CLIPS_SHOWN]
    ]
    if len(clips) > _MAX_ODD_CLIPS_SHOWN:
        examples.append("...")
    say(
        f"warning: kept {format_count(len(clips), 'clip')} outside 2 to 60 s: {', '.join(examples)}"
    )


def _print_split(result: api.ImportResult) -> None:
    """Print where the files' own split went, if they had one, and whether it leaks."""
    split = result.split
    if not split:
        return
    if split.elsewhere:
        say(f"warning: another part already has {format_count(split.elsewhere, 'clip')} of these.")
    say(f"The files' own split is kept as {split.name!r}.")
    if not split.leaking_videos:
        return
    if split.by == "clip":
        remedy = "`vidi split --name NAME` makes one that does not."
    else:
        remedy = (
            f"It cannot be used until `{split_command(split.name)}` mends it. To keep the leak "
            f'instead, set by = "clip" in {settings_file(split.name)}.'
        )
    videos = format_count(split.leaking_videos, "video")
    say(f"warning: it leaks, with {videos} in more than one part. {remedy}")


def _print_summary(result: api.ImportResult) -> None:
    outcomes = [f"{format_count(len(result.added), 'clip')} added"]
    if result.relabelled:
        outcomes.append(f"{result.relabelled:,} gained a label")
    if result.unchanged:
        outcomes.append(f"{result.unchanged:,} already there")
    if result.new_classes:
        outcomes.append(f"{format_count(len(result.new_classes), 'class')} added")
    if result.refused:
        outcomes.append(f"{format_count(len(result.refused), 'row')} refused")
    click.echo(f"{format_count(result.rows, 'row')}: {', '.join(outcomes)}")
