"""vidi import"""

from collections import Counter
from pathlib import Path

import click

from vidi_tools import api
from vidi_tools.cli.common import count, network_options, open_corpus, say
from vidi_tools.cli.progress import Bars
from vidi_tools.records.times import format_time
from vidi_tools.records.videos import short_name

_SHOWN = 200  # refused rows; the rest are counted by rule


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
        with Bars() as bars:
            result = api.import_published(corpus, network, add_labels, restore, bars)
    else:
        result = api.import_files(corpus, paths, add_labels, restore, fps)
    _report(result)
    if result.refused:
        raise click.exceptions.Exit(1)


def _report(result: api.ImportResult) -> None:
    for fault in result.refused[:_SHOWN]:
        say(f"error: {fault}")
    if more := Counter(fault.rule for fault in result.refused[_SHOWN:]):
        say("error: and more: " + ", ".join(f"{number:,} {rule}" for rule, number in more.items()))
    for erratum in result.errata:
        say(f"left out, as the errata say: {erratum}")
    if odd := result.odd_lengths:
        shown = ", ".join(
            f"{short_name(clip.video)} {format_time(clip.start)}-{format_time(clip.end)}"
            for clip in odd[:3]
        )
        more_odd = ", ..." * (len(odd) > 3)
        say(f"warning: kept {count(len(odd), 'clip')} outside 2 to 60 s: {shown}{more_odd}")
    if result.deleted:
        say(f"Left out {count(result.deleted, 'clip')} deleted since an import; see --restore.")
    for remark, times in result.remarks.items():
        say(f"warning: {remark}" + f" ({times:,} times)" * (times > 1))
    if kept := result.split:
        if kept.elsewhere:
            say(f"warning: another part already has {count(kept.elsewhere, 'clip')} of these.")
        say(f"The files' own split is kept as {kept.name!r}.")
        if kept.leaking_videos:
            say(
                f"warning: it leaks, with {count(kept.leaking_videos, 'video')} in more than one "
                "part. `vidi split --name NAME` makes one that does not."
            )
    if result.refused and len(result.refused) == result.rows == 1:
        return  # the one line says it all
    parts = {
        f"{result.relabelled:,} gained a label": result.relabelled,
        f"{result.unchanged:,} already there": result.unchanged,
        f"{count(len(result.new_classes), 'class')} added": result.new_classes,
        f"{count(len(result.refused), 'row')} refused": result.refused,
    }
    summary = [f"{count(len(result.added), 'clip')} added", *(p for p in parts if parts[p])]
    click.echo(f"{count(result.rows, 'row')}: {', '.join(summary)}")
