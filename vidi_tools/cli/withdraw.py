"""The `vidi withdraw` command, which deletes a video or a channel and keeps it out."""

import json
from collections.abc import Sequence
from dataclasses import fields

import click

from vidi_tools import api
from vidi_tools.cli.add import DashedIdCommand
from vidi_tools.cli.common import format_count, format_size, json_option, open_corpus, say
from vidi_tools.cli.progress import ProgressBars
from vidi_tools.records.videos import short_name


@click.command(cls=DashedIdCommand)
@click.argument("video", required=False)
@click.option("--reason", help="Why. It is kept in git, so name nobody.")
@click.option("--channel", is_flag=True, help="A whole channel, by its name or any of its videos.")
@click.option("--force", is_flag=True, help="Keep out what the corpus does not have yet.")
@click.option("--finish", is_flag=True, help="Only apply earlier withdrawals to this machine.")
@click.option("--dry-run", is_flag=True, help="Show what would go, and change nothing.")
@json_option
def withdraw(
    *,
    video: str | None,
    reason: str | None,
    channel: bool,
    force: bool,
    finish: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Delete a video's clips and all that was derived from them, and keep it out for good.

    VIDEO is a YouTube id, a link, a local file or its name, or the link to a YouTube channel.
    """
    if finish and (video or reason or channel or force):
        raise click.UsageError("--finish takes no video, and withdraws nothing new.")
    if not finish and not (video and reason):
        raise click.UsageError("give a VIDEO and a --reason.")
    corpus = open_corpus()
    with ProgressBars() as bars:
        if video and reason:
            result = api.withdraw(
                corpus, video, reason, channel=channel, force=force, dry_run=dry_run, progress=bars
            )
        else:
            result = api.finish_withdrawals(corpus, dry_run=dry_run, progress=bars)
    if as_json:
        click.echo(_as_json(result))
        return
    _print_removed(result, dry_run=dry_run)
    _print_remaining(result)
    if dry_run:
        say("This was a dry run: nothing was changed.")
    elif result.record:
        say("Commit annotations/. On a colleague's machine, the next `vidi fetch` deletes it too.")
        say("Earlier git commits keep its rows, with any title and name.")


def _as_json(result: api.WithdrawResult) -> str:
    values = {field.name: getattr(result, field.name) for field in fields(result)}
    values["videos"] = list(map(short_name, result.videos))
    values["clips"] = [clip.id for clip in result.clips]
    values["copies"] = [clip.id for clip in result.copies]
    return json.dumps(values, default=str, ensure_ascii=False)


def _print_removed(result: api.WithdrawResult, *, dry_run: bool) -> None:
    if result.record or result.videos:
        clips = format_count(len(result.clips), "clip")
        videos = format_count(len(result.videos), "video")
        click.echo(f"{'Would withdraw' if dry_run else 'Withdrew'} {videos}, with {clips}.")
        _print_indented(list(map(short_name, result.videos)))
    else:
        click.echo("The withdrawal is on record already.")
    media = format_count(len(result.media), "media file")
    derived = format_count(len(result.derived), "derived file")
    verb = "Would delete" if dry_run else "Deleted"
    click.echo(f"{verb} {media} and {derived} ({format_size(result.bytes)}).")
    for name, count in result.frozen.items():
        clips = format_count(count, "held-out clip")
        click.echo(f"The frozen split {name} keeps its test_id, and goes on without {clips}.")


def _print_remaining(result: api.WithdrawResult) -> None:
    copies = [f"{clip.id} of {short_name(clip.video)}" for clip in result.copies]
    remaining: dict[str, Sequence[object]] = {
        "These exports still hold it. Export them again, or delete them": result.exports,
        "These runs were trained or scored on it. Delete them if you must": result.runs,
        "These clips are copies of it. Withdraw their videos if you must": copies,
        "Your own files are not touched": result.originals,
        "These files are of no clip, and may be older cuts. See `vidi prune`": result.untraced,
    }
    for heading, items in remaining.items():
        if items:
            click.echo(f"{heading}:")
            _print_indented(items)


def _print_indented(items: Sequence[object]) -> None:
    for item in items:
        click.echo(f"  {item}")
