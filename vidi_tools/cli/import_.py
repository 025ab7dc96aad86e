"""The `vidi import` command, which imports annotation files and reports what came of them."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import click

from vidi_tools import api
from vidi_tools.cli.common import format_count, format_tally, network_options, open_corpus, say
from vidi_tools.cli.corrections import run_update
from vidi_tools.cli.process import collector_paused
from vidi_tools.cli.progress import ProgressBars
from vidi_tools.corpus.splits.parts import split_command
from vidi_tools.corpus.splits.settings import settings_file
from vidi_tools.records.times import format_time
from vidi_tools.records.videos import is_local, local_hash, short_name

_MAX_ERRORS_SHOWN = 200  # The other refused rows are counted by rule.
_MAX_ODD_CLIPS_SHOWN = 3
_MAX_CLIPS_PREVIEWED = 10


@click.command("import")
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--published", is_flag=True, help="Download the published VIDI annotations.")
@click.option("--add-labels", is_flag=True, help="Make a class of each unknown label.")
@click.option("--restore", is_flag=True, help="Bring back clips and labels deleted since.")
@click.option(
    "--columns",
    multiple=True,
    metavar="ROLE=COL,...",
    help="A table's columns, each by name or by position from 1. The roles are video, start, end, "
    "duration, labels, fps, group, lang, split, status, author, link, licence and keep.",
)
@click.option(
    "--times", type=click.Choice(["seconds", "ms", "frames"]), help="The unit of a table's times."
)
@click.option(
    "--fps",
    type=click.FloatRange(0.01, 1000),
    help="The frame rate of a file that counts frames and does not state one.",
)
@click.option(
    "--length",
    type=click.FloatRange(0.001),
    metavar="SECONDS",
    help="The length of the clips of a table that has no end times.",
)
@click.option("--label", "labels", multiple=True, metavar="NAME", help="Give every row this label.")
@click.option("--encoding", metavar="NAME", help="The files' encoding, such as cp1252.")
@click.option("--update", is_flag=True, help="Apply corrections to the clips, by their ids.")
@click.option("--dry-run", is_flag=True, help="Show what would be imported, and store nothing.")
@network_options(pace=1)
def import_(
    paths: tuple[Path, ...],
    published: bool,
    add_labels: bool,
    restore: bool,
    columns: tuple[str, ...],
    times: Literal["seconds", "ms", "frames"] | None,
    fps: float | None,
    length: float | None,
    labels: tuple[str, ...],
    encoding: str | None,
    update: bool,
    dry_run: bool,
    network: api.Network,
) -> None:
    """Import annotation files or folders. Importing again changes nothing."""
    if bool(paths) == published:
        raise click.UsageError("Give files or folders, or --published.")
    describes_table = columns or times or length or labels or encoding
    if update:
        if published or add_labels or restore or describes_table:
            raise click.UsageError("--update takes files, and only --dry-run and --fps.")
        run_update(paths, dry_run, fps)
        return
    if published and describes_table:
        raise click.UsageError("--published takes no option that describes a table.")
    corpus = open_corpus()
    if published:
        with ProgressBars() as bars:
            result = api.import_published(
                corpus, network, add_labels, restore, progress=bars, dry_run=dry_run
            )
    else:
        with collector_paused():
            result = api.import_files(
                corpus,
                paths,
                add_labels=add_labels,
                restore=restore,
                fps=fps,
                columns=",".join(columns),
                times=times,
                length=length,
                labels=labels,
                encoding=encoding,
                dry_run=dry_run,
            )
    _print_refused(result.refused)
    _print_warnings(result)
    _print_split(result)
    if dry_run:
        _print_preview(result.added)
    # If the only row was refused, as a file of an unknown format is, its error says it all.
    if not (result.rows == 1 and len(result.refused) == 1):
        _print_summary(result)
    if dry_run:
        say("This was a dry run, so nothing was stored.")
    if result.refused:
        raise click.exceptions.Exit(1)


def _print_preview(clips: Sequence[api.Clip]) -> None:
    for clip in clips[:_MAX_CLIPS_PREVIEWED]:
        click.echo(f"{_describe_span(clip)} {';'.join(clip.labels) or '(no label)'}")
    if len(clips) > _MAX_CLIPS_PREVIEWED:
        click.echo("...")


def _describe_span(clip: api.Clip) -> str:
    times = f" {format_time(clip.start)}-{format_time(clip.end)}" if clip.end else ""
    return short_name(clip.video) + times


def _print_refused(errors: Sequence[api.InvalidError]) -> None:
    """Print why rows were refused. An unknown label is mended once, so it is printed once."""
    rows_by_message = Counter(error.message for error in errors if error.rule == "unknown-label")
    rest_by_rule: Counter[str] = Counter()
    printed: list[str] = []
    for error in errors:
        row_count = rows_by_message.get(error.message, 1)
        if row_count > 1 and error.message in printed:
            continue
        if len(printed) == _MAX_ERRORS_SHOWN:
            rest_by_rule[error.rule] += 1
            continue
        printed.append(error.message)
        say(f"error: {error}" + (f" {row_count:,} rows have it." if row_count > 1 else ""))
    if rest_by_rule:
        say(f"error: and more: {format_tally(rest_by_rule)}")


def _print_warnings(result: api.ImportResult) -> None:
    """Print what the import left out, and the clips of unusual length that it kept."""
    for erratum in result.errata:
        say(f"left out, as the errata say: {erratum}")
    if odd_clips := result.odd_lengths:
        _print_odd_lengths(odd_clips)
    _print_absent_files(result.added)
    if result.deleted:
        deleted = format_count(result.deleted, "clip")
        say(f"Left out {deleted} deleted since an import; see --restore.")
    for remark, times in result.remarks.items():
        repeats = f" ({times:,} times)" if times > 1 else ""
        say(f"warning: {remark}{repeats}")


def _print_absent_files(clips: Sequence[api.Clip]) -> None:
    sources = {clip.video for clip in clips}
    if absent := [source for source in sources if is_local(source) and not local_hash(source)]:
        say(
            f"Not at hand: {format_count(len(absent), 'file')}, such as {short_name(min(absent))}. "
            "`vidi fetch --from FOLDER` takes them from there."
        )


def _print_odd_lengths(clips: Sequence[api.Clip]) -> None:
    examples = [_describe_span(clip) for clip in clips[:_MAX_ODD_CLIPS_SHOWN]]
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
    if result.credited:
        outcomes.append(f"{format_count(result.credited, 'source')} credited")
    if result.completed:
        outcomes.append(f"{result.completed:,} had empty cells filled")
    if result.unchanged:
        outcomes.append(f"{result.unchanged:,} already there")
    if result.new_classes:
        outcomes.append(f"{format_count(len(result.new_classes), 'class')} added")
    if result.refused:
        outcomes.append(f"{format_count(len(result.refused), 'row')} refused")
    click.echo(f"{format_count(result.rows, 'row')}: {', '.join(outcomes)}")
