"""vidi dedup"""

import json
from collections.abc import Mapping, Sequence

import click

from vidi_tools import api, extras
from vidi_tools.cli.common import (
    device_option,
    engine_option,
    format_count,
    json_option,
    open_corpus,
    print_table,
    say,
)
from vidi_tools.cli.progress import ProgressBars
from vidi_tools.records.videos import short_name


@click.command()
@click.option("--plain", is_flag=True, help="Use no model, as the core install does.")
@click.option("--weights", help="Another DINOv2, by its name on the Hub or its folder.")
@device_option
@engine_option
@click.option("--scenes", is_flag=True, help="Also list other moments from one camera.")
@click.option("--confirm", nargs=2, metavar="ID ID", help="Record that two clips are copies.")
@click.option("--deny", nargs=2, metavar="ID ID", help="Record that two clips are not.")
@json_option
def dedup(
    plain: bool,
    weights: str | None,
    device: str | None,
    scenes: bool,
    confirm: tuple[str, str] | None,
    deny: tuple[str, str] | None,
    as_json: bool,
) -> None:
    """Find re-uploads and clips from one camera, so that no split separates them."""
    corpus = open_corpus()
    if confirm:
        api.judge_pair(corpus, *confirm, "confirmed")
    if deny:
        api.judge_pair(corpus, *deny, "denied")
    if confirm or deny:
        return
    with ProgressBars() as bars:
        result = api.dedup(corpus, plain=plain, weights=weights, device=device, progress=bars)
    listed = [pair for pair in result.pairs if scenes or pair.is_copy]
    paired_ids = [clip_id for pair in listed for clip_id in (pair.a, pair.b)]
    clips = {clip.id: clip for clip in corpus.rows(api.Clip, paired_ids)}
    if as_json:
        click.echo("".join(json.dumps(pair.values()) + "\n" for pair in listed), nl=False)
    elif listed:
        _print_pairs(listed, clips)
    _say_summary(result)
    _say_warnings(result, clips)
    if result.unreadable:
        say(f"error: cannot decode {', '.join(result.unreadable)}. See `vidi check --media`.")
        raise click.exceptions.Exit(1)


def _print_pairs(pairs: Sequence[api.Pair], clips: Mapping[str, api.Clip]) -> None:
    columns = api.Pair.columns()
    names = {clip.id: short_name(clip.video) for clip in clips.values()}
    rows = []
    for pair in pairs:
        cells = [pair.cell(column) or "-" for column in columns]
        rows.append([*cells, f"{names.get(pair.a, '-')}, {names.get(pair.b, '-')}"])
    print_table([*columns, "videos"], rows)


def _say_summary(result: api.DedupResult) -> None:
    copies = sum(pair.is_copy for pair in result.pairs)
    summary = (
        f"Compared {format_count(result.compared, 'new clip')}: "
        f"{format_count(result.found, 'new pair')}. "
        f"In all, {format_count(copies, 'pair')} of copies, "
        f"{len(result.pairs) - copies:,} of one scene."
    )
    if result.found:
        summary += " Run `vidi split` to keep them together."
    say(summary)


def _say_warnings(result: api.DedupResult, clips: Mapping[str, api.Clip]) -> None:
    for pair in result.disagreeing:
        a, b = (f"{end} ({'; '.join(clips[end].labels)})" for end in (pair.a, pair.b))
        say(f"warning: the labels of two copies disagree: {a} and {b}")
    for group, (videos, size) in result.giant_groups.items():
        say(
            f"warning: pairs join {videos} videos and {size} clips into the group of "
            f"{short_name(group)}, which no split can part. Deny the wrong ones with --deny."
        )
    if result.not_fetched:
        say(
            f"warning: {format_count(result.not_fetched, 'clip')} not on disk, and so not compared."
        )
    if not extras.is_installed("models"):
        install = extras.how_to_install("models")
        say(f"A large corpus needs the `models` extra to find reframed copies. {install}")
