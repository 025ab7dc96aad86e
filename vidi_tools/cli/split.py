"""`vidi split`: make or extend a split, and print its tables and warnings."""

import dataclasses
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from vidi_tools import api
from vidi_tools.cli.common import (
    format_count,
    format_tally,
    json_option,
    open_corpus,
    print_table,
    say,
)
from vidi_tools.cli.progress import ProgressBars

_SUMMARY_KEY_WIDTH = 10  # characters
_LEAST_PERCENT = 0.1  # that one decimal can show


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
@click.option("--no-compare", is_flag=True, help="Do not first look for copies among new clips.")
@click.option(
    "--verify",
    type=click.Path(exists=True, path_type=Path),
    help="Only check the split against a version's folder or its SHA256SUMS.",
)
@json_option
def split(as_json: bool, no_compare: bool, verify: Path | None, **options: Any) -> None:
    """Split the accepted clips without leaks. A rerun places only what is new."""
    if verify:
        _verify(verify, as_json=as_json, **options)
        return
    with ProgressBars() as bars:
        result = api.split(open_corpus(), compare=not no_compare, progress=bars, **options)
    if as_json:
        click.echo(json.dumps(dataclasses.asdict(result)))
    else:
        _print_result(result)
    _print_warnings(result, no_compare)
    if result.has_unmendable_leak:
        for leak in result.leaks:
            say(f"error: {leak}")
        raise click.exceptions.Exit(1)


def _verify(release: Path, *, as_json: bool, name: str, **other_options: object) -> None:
    if any(value is not None and value is not False for value in other_options.values()):
        raise click.UsageError("--verify changes nothing, so it takes only --name and --json.")
    verification = api.verify_split(open_corpus(), release, name)
    if as_json:
        click.echo(json.dumps(dataclasses.asdict(verification)))
    else:
        print_table(["part", "checksum"], verification.parts.items())
    if verification.withdrawn:
        say(f"This counts {format_count(verification.withdrawn, 'clip')} withdrawn since.")
    for leak in verification.leaks:
        say(f"error: {leak}")
    if not verification.is_verified:
        if not verification.holds_out_the_same:
            say(
                "error: this split is another one. Check out the version's git revision, or "
                "import an export that lacks none of its held-out clips."
            )
        raise click.exceptions.Exit(1)


def _print_result(result: api.SplitResult) -> None:
    has_only_patches = result.sequences and not any(result.balance.clips.values())
    if not has_only_patches:
        _print_class_table(result)
        _print_language_table(result)
        _print_summary(result)
    if result.sequences:
        for part, label_counts in result.sequences.parts.items():
            click.echo(f"sequences in {part}: {format_tally(label_counts) or 0}")
    if release := result.release:
        click.echo("version".ljust(_SUMMARY_KEY_WIDTH) + f"{release.version}, in {release.folder}")


def _print_warnings(result: api.SplitResult, no_compare: bool) -> None:
    """Tell the user on stderr what has moved, and in which ways the split falls short."""
    if result.sequences and result.sequences.by_blocks:
        say(
            "The patches of one event are split in blocks, leaving out "
            f"{result.sequences.left_out:,} between them. A score says little of other events."
        )
    for change in result.changes:
        say(change)
    uncompared = format_count(result.uncompared, "fetched clip")
    if result.uncompared and no_compare:
        say(
            f"warning: --no-compare leaves {uncompared} not yet compared, so copies may be in two "
            "parts. Run this again without it."
        )
    elif result.uncompared:
        say(f"warning: cannot decode {uncompared} to look for copies. See `vidi check --media`.")
    for target in result.unmet:
        say(f"not met: {target}")
    if result.frozen and not result.release:
        say("This frozen split has no version yet. Add --freeze to give it one.")
    elif result.release and result.release.lacks_author:
        say(f"Before you publish, name the authors in {result.release.folder}/CITATION.cff.")


def _print_class_table(result: api.SplitResult) -> None:
    """Print the clips and videos that each class has in each part, and then the totals."""
    balance = result.balance
    rows = []
    for label, clips in balance.classes.items():
        videos = _with_slashes(balance.class_groups[label])
        on_disk = _on_disk_column(result, result.on_disk.classes.get(label))
        rows.append([label, *clips.values(), videos, *on_disk])
    all_videos = _with_slashes(balance.groups)
    all_on_disk = _on_disk_column(result, result.on_disk.clips)
    rows.append(["all", *balance.clips.values(), all_videos, *all_on_disk])
    print_table(["class", *balance.clips, "videos", *_on_disk_heading(result)], rows)
    click.echo()


def _print_language_table(result: api.SplitResult) -> None:
    """Print the clips that each language has in each part."""
    rows = []
    for lang, clips in result.balance.languages.items():
        on_disk = _on_disk_column(result, result.on_disk.languages.get(lang))
        rows.append([lang, *clips.values(), *on_disk])
    print_table(["language", *result.balance.clips, *_on_disk_heading(result)], rows)
    click.echo()


def _on_disk_heading(result: api.SplitResult) -> list[str]:
    """Return the heading of the tables' last column, which is absent if nothing is on disk."""
    return ["clips on disk"] if any(result.on_disk.clips.values()) else []


def _on_disk_column(result: api.SplitResult, counts: Mapping[str, int] | None) -> list[str]:
    """Return one row's cell of that column, if it is there. No `counts` means all zeros."""
    if not _on_disk_heading(result):
        return []
    return [_with_slashes(counts or dict.fromkeys(result.balance.clips, 0))]


def _with_slashes(count_by_part: Mapping[str, int]) -> str:
    """Return the counts of the parts as one cell, such as `80/10/10`."""
    return "/".join(map(str, count_by_part.values()))


def _print_summary(result: api.SplitResult) -> None:
    balance = result.balance
    new_unit = "new clip" if result.settings["by"] == "clip" else "new video"
    lines = {"split": _describe_settings(result), "placed": format_count(result.placed, new_unit)}
    if result.left_out:
        lines["left out"] = format_count(result.left_out, "clip")
    clips_on_disk = sum(result.on_disk.clips.values())
    clips_in_split = sum(balance.clips.values())
    lines["on disk"] = f"{clips_on_disk:,} of {format_count(clips_in_split, 'clip')}"
    lines["miss"] = (
        f"classes {balance.mean_miss:.2f} clips on average and {balance.worst_miss:.1f} at worst; "
        f"languages {balance.language_miss:.2f} points at worst"
    )
    lines["leak"] = _describe_leak(result)
    lines["hash"] = result.hash
    if result.test_id:
        lines["test id"] = result.test_id
    if result.withdrawn:
        lines["withdrawn"] = format_count(len(result.withdrawn), "frozen clip")
    for key, text in lines.items():
        click.echo(key.ljust(_SUMMARY_KEY_WIDTH) + text)


def _describe_settings(result: api.SplitResult) -> str:
    """Return a line such as `default: 80/10/10, by group, seed 0, frozen`."""
    settings = result.settings
    parts = f"{settings['folds']} folds" if "folds" in settings else settings["ratios"]
    phrases = [f"{result.name}: {parts}", f"by {settings['by']}", f"seed {settings['seed']}"]
    if settings["only_fetched"]:
        phrases.append("only fetched")
    if result.frozen:
        phrases.append("frozen")
    return ", ".join(phrases)


def _describe_leak(result: api.SplitResult) -> str:
    balance = result.balance
    evidence = result.evidence.describe()
    if not balance.leaking_groups:
        verdict = "between clips and their events" if result.leaks else "none"
        return f"{verdict}, {evidence}"
    videos = format_count(balance.leaking_groups, "video")
    if not balance.leak:
        return f"{videos} in more than one part, {evidence}"
    other_side = "another fold" if "folds" in result.settings else "training"
    percent = f"{balance.leak:.1f}" if balance.leak >= _LEAST_PERCENT else f"under {_LEAST_PERCENT}"
    return (
        f"{videos} in more than one part; "
        f"{percent}% of the held-out clips have their video in {other_side}, {evidence}"
    )
