"""The `vidi prune` command, which shows the files that no clip needs, and then frees them."""

import json
import sys
from dataclasses import asdict
from pathlib import Path

import click

from vidi_tools import api
from vidi_tools.cli.common import format_count, format_size, json_option, open_corpus, say
from vidi_tools.cli.progress import ProgressBars
from vidi_tools.withdraw.pruning import RISKS, Risk


@click.command()
@click.option(
    "--also",
    multiple=True,
    type=click.Choice(RISKS),
    help="Also delete the files that are held back for this risk. Repeatable.",
)
@click.option("--yes", is_flag=True, help="Delete without asking.")
@click.option("--dry-run", is_flag=True, help="Only show the files.")
@json_option
def prune(also: tuple[Risk, ...], yes: bool, dry_run: bool, as_json: bool) -> None:
    """Show the media and cache files that no clip needs, and delete them once you agree."""
    corpus = open_corpus()
    plan = api.plan_prune(corpus, also)
    if as_json:
        click.echo(json.dumps(asdict(plan), default=str, ensure_ascii=False))
    else:
        _print_plan(plan, corpus.root)
    if not plan.files and not plan.cache_entries:
        say("There is nothing to delete.")
        return
    size = format_size(plan.bytes)
    if dry_run or not (yes or _user_agrees(size)):
        say(f"Nothing was deleted. `vidi prune --yes` frees {size}.")
        return
    with ProgressBars() as bars:
        deleted = api.prune(corpus, plan, bars)
    say(f"Freed {format_size(deleted.bytes)}.")


def _user_agrees(size: str) -> bool:
    return sys.stdin.isatty() and click.confirm(f"Delete {size}?", err=True)


def _print_plan(plan: api.PrunePlan, root: Path) -> None:
    for action, files in {"delete": plan.files, "keep": plan.held_back}.items():
        for file in files:
            risks = "".join(f", but {text} [{risk}]" for risk, text in file.risks.items())
            name = file.path.relative_to(root)
            click.echo(f"{action:6}  {name}  {format_size(file.bytes)}  {file.why}{risks}")
    if plan.cache_entries:
        entries = format_count(len(plan.cache_entries), "cache file")
        click.echo(f"delete  {entries}  {format_size(plan.cache_bytes)}  of no file that stays")
    if plan.held_back:
        options = sorted({f"--also {risk}" for file in plan.held_back for risk in file.risks})
        say(f"Kept {format_count(len(plan.held_back), 'file')}. To delete: {' '.join(options)}.")
