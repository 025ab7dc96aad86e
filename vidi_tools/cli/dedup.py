"""vidi dedup"""

import json
from typing import Any

import click

from vidi_tools import api, extras
from vidi_tools.cli.common import (
    count,
    device_option,
    engine_option,
    json_option,
    open_corpus,
    print_table,
    say,
)
from vidi_tools.cli.progress import Bars
from vidi_tools.records.videos import short_name

type Ids = tuple[str, str] | None


@click.command()
@click.option("--plain", is_flag=True, help="Use no model, as the core install does.")
@click.option("--weights", help="Another DINOv2, by its name on the Hub or its folder.")
@device_option
@engine_option
@click.option("--scenes", is_flag=True, help="Also list other moments from one fixed camera.")
@click.option("--confirm", nargs=2, metavar="ID ID", help="Record that two clips are copies.")
@click.option("--deny", nargs=2, metavar="ID ID", help="Record that two clips are not.")
@json_option
def dedup(scenes: bool, confirm: Ids, deny: Ids, as_json: bool, **options: Any) -> None:
    """Find re-uploads among the clips on disk, so that no split parts them."""
    corpus = open_corpus()
    if confirm or deny:
        if confirm:
            api.judge_pair(corpus, *confirm, "confirmed")
        if deny:
            api.judge_pair(corpus, *deny, "denied")
        return
    with Bars() as bars:
        result = api.dedup(corpus, progress=bars, **options)
    pairs = [pair for pair in result.pairs if scenes or pair.is_copy]
    clips = {clip.id: clip for clip in corpus.clips()}
    if as_json:
        click.echo(
            "".join(json.dumps(p.values()) + "\n" for p in pairs),
            nl=False,
        )
    elif pairs:
        names = {clip.id: short_name(clip.video) for clip in clips.values()}
        print_table(
            [*pairs[0].columns(), "videos"],
            (
                [
                    *(pair.cell(column) or "-" for column in pair.columns()),
                    f"{names.get(pair.a)}, {names.get(pair.b)}",
                ]
                for pair in pairs
            ),
        )
    copies = sum(pair.is_copy for pair in result.pairs)
    say(
        f"Compared {count(result.compared, 'new clip')}: {count(result.found, 'new pair')}. "
        f"In all, {count(copies, 'pair')} of copies, {len(result.pairs) - copies:,} of one scene."
        + " Run `vidi split` to keep them together."
        * bool(result.found)
    )
    for pair in result.disagreeing:
        a, b = (f"{end} ({'; '.join(clips[end].labels)})" for end in (pair.a, pair.b))
        say(f"warning: the labels of two copies disagree: {a} and {b}")
    for group, (videos, size) in result.giant_groups.items():
        say(
            f"warning: pairs join {videos} videos and {size} clips into the group of "
            f"{short_name(group)}, which no split can part. Deny the wrong ones with --deny."
        )
    if result.not_fetched:
        say(f"warning: {count(result.not_fetched, 'clip')} not on disk, and so not compared.")
    if not extras.is_installed("models"):
        install = extras.how_to_install("models")
        say(f"A large corpus needs the `models` extra to find reframed copies. {install}")
    if result.unreadable:
        say(f"error: cannot decode {', '.join(result.unreadable)}. See `vidi check --media`.")
        raise click.exceptions.Exit(1)
