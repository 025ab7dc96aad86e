"""vidi split"""

import dataclasses
import json
from typing import Any

import click

from vidi_tools import api
from vidi_tools.cli.common import count, json_option, open_corpus, print_table, say, tally


@click.command()
@click.option("--ratios", metavar="TRAIN/VAL/TEST", help="In percent.  [default: 80/10/10]")
@click.option("--folds", type=int, metavar="K", help="Make K equal folds instead.")
@click.option("--seed", type=int, help="Another seed gives another split.  [default: 0]")
@click.option("--name", default="default", help="Keep several splits side by side.")
@click.option(
    "--by",
    type=click.Choice(["group", "clip"]),
    help="Keep each video and its copies together (the default), or split clips, which leaks.",
)
@click.option("--only-fetched", is_flag=True, help="Place and balance only what is on disk.")
@click.option("--freeze", is_flag=True, help="Fix validation and test for publication.")
@click.option("--reset", is_flag=True, help="Forget the split and its options, and start again.")
@json_option
def split(as_json: bool, **options: Any) -> None:
    """Split the accepted clips without leaks. A rerun places only what is new."""
    result = api.split(open_corpus(), **options)
    if as_json:
        click.echo(json.dumps(dataclasses.asdict(result)))
    elif any(result.balance.clips.values()) or not result.sequences:
        _print_tables(result)
        _print_summary(result)
    if (sequences := result.sequences) and not as_json:
        for part, labels in sequences.parts.items():
            click.echo(f"sequences in {part}: {tally(labels) or 0}")
    if sequences and sequences.by_blocks:
        say(
            "The patches of one event are split in blocks, leaving out "
            f"{sequences.left_out:,} between them. A score says little of other events."
        )
    for change in result.changes:
        say(change)
    if result.uncompared:
        say(
            f"warning: {count(result.uncompared, 'fetched clip')} not yet compared, so copies may "
            "be in two parts. Run `vidi dedup`, and then this again."
        )
    for target in result.unmet:
        say(f"not met: {target}")
    if result.balance.leaking_groups and result.settings["by"] == "group":
        say(
            f"error: frozen parts share {count(result.balance.leaking_groups, 'group')}. "
            "Deny the pair in annotations/duplicates.csv, or make another split with --name."
        )
        raise click.exceptions.Exit(1)


def _print_tables(result: api.SplitResult) -> None:
    whole, local = result.balance, result.on_disk
    parts, has_files = list(whole.clips), any(local.clips.values())

    def row(name: str, *columns: dict[str, int] | None) -> list[object]:
        *counted, fetched = (
            list((counts or dict.fromkeys(parts, 0)).values()) for counts in columns
        )
        clips, *joined = [*counted, fetched] if has_files else counted
        return [name, *clips, *("/".join(map(str, numbers)) for numbers in joined)]

    disk = ["clips on disk"] if has_files else []
    classes = [
        row(label, clips, whole.class_groups[label], local.classes.get(label))
        for label, clips in whole.classes.items()
    ]
    total = row("all", whole.clips, whole.groups, local.clips)
    print_table(["class", *parts, "videos", *disk], [*classes, total])
    click.echo()
    languages = (row(lang, n, local.languages.get(lang)) for lang, n in whole.languages.items())
    print_table(["language", *parts, *disk], languages)
    click.echo()


def _print_summary(result: api.SplitResult) -> None:
    balance, settings = result.balance, result.settings
    is_folded = "folds" in settings
    shape = f"{settings['folds']} folds" if is_folded else settings["ratios"]
    leak = count(balance.leaking_groups, "video") + " in more than one part"
    if balance.leaking_groups:
        other = "another fold" if is_folded else "training"
        leak += f"; {balance.leak:.1f}% of the held-out clips have their video in {other}"
    lines = {
        "split": f"{result.name}: {shape}, by {settings['by']}, seed {settings['seed']}"
        + ", only fetched" * bool(settings["only_fetched"])
        + ", frozen" * result.frozen,
        "placed": count(result.placed, "new clip" if settings["by"] == "clip" else "new video"),
        "left out": count(result.left_out, "clip") if result.left_out else "",
        "on disk": f"{sum(result.on_disk.clips.values()):,} of "
        + count(sum(balance.clips.values()), "clip"),
        "miss": f"classes {balance.mean_miss:.2f} clips on average and {balance.worst_miss:.1f} at "
        f"worst; languages {balance.language_miss:.2f} points at worst",
        "leak": leak if balance.leaking_groups else "none",
        "hash": result.hash,
    }
    click.echo("\n".join(f"{name:10}{text}" for name, text in lines.items() if text))
