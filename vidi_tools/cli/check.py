"""vidi check"""

import json
import os
from collections import Counter
from pathlib import Path

import click

from vidi_tools import api
from vidi_tools.cli.common import count, open_corpus, say
from vidi_tools.cli.progress import Bars
from vidi_tools.corpus.store.git import path_in_repository
from vidi_tools.records.markup import markdown, markdown_table, workflow_command

_IN_SUMMARY = 200  # findings; GitHub takes 1 MiB


@click.command()
@click.option(
    "--format",
    "style",
    type=click.Choice(["text", "json", "github"]),
    default="text",
    help="github gives annotations and a job summary.",
)
@click.option("--strict", is_flag=True, help="Exit 1 for warnings too.")
@click.option("--media", is_flag=True, help="Also decode the clips on disk.")
@click.option("--fix", is_flag=True, help="First make the repairs that cannot be wrong.")
@click.option("--accept", is_flag=True, help="Record today's warnings, so that only new ones show.")
def check(style: str, strict: bool, **options: bool) -> None:
    """Find mistakes in the annotations. Needs no network, media or database."""
    corpus = open_corpus()
    with Bars() as bars:
        result = api.check(corpus, progress=bars, **options)
    for name in result.fixed:
        say(f"fixed {name}")
    prefix = path_in_repository(corpus.root) if style == "github" else ""
    click.echo("".join(f"{_line(f, style, prefix)}\n" for f in result.findings), nl=False)
    errors, warnings = result.count("error"), result.count("warning")
    total = f"{count(result.clips, 'clip')}: {count(errors, 'error')}, {count(warnings, 'warning')}"
    total += f" ({result.known:,} known)" * bool(result.known)
    say(total)
    if style == "github" and (summary := os.environ.get("GITHUB_STEP_SUMMARY")):
        with Path(summary).open("a", encoding="utf-8") as file:
            file.write(_summary(result, total))
    if errors or (strict and warnings):
        raise click.exceptions.Exit(1)


def _line(finding: api.Finding, style: str, prefix: str) -> str:
    if style == "json":
        fields = ("file", "line", "rule", "level", "message")
        return json.dumps({field: getattr(finding, field) for field in fields})
    if style == "github":
        place = {"file": prefix + finding.file, "line": finding.line, "title": finding.rule}
        return workflow_command(finding.level, finding.message, **place)
    return f"{finding.file}:{finding.line}: {finding.level}: {finding.message} [{finding.rule}]"


def _summary(result: api.CheckResult, total: str) -> str:
    text = f"## vidi check\n\n{total}\n\n"
    if result.findings:
        rules = Counter((finding.level, finding.rule) for finding in result.findings)
        text += markdown_table(["Level", "Rule", "Findings"], ([*r, n] for r, n in rules.items()))
        rows = (
            [markdown(f"{f.file}:{f.line}"), f.rule, markdown(f.message)]
            for f in result.findings[:_IN_SUMMARY]
        )
        text += "\n" + markdown_table(["Place", "Rule", "Finding"], rows) + "\n"
    return text
