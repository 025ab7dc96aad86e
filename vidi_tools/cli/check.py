"""The `vidi check` command, which prints findings as text, as JSON or for GitHub Actions."""

import json
import os
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

import click

from vidi_tools import api
from vidi_tools.cli.common import format_count, open_corpus, say
from vidi_tools.cli.process import collector_paused
from vidi_tools.cli.progress import ProgressBars
from vidi_tools.corpus.store.git import path_in_repository
from vidi_tools.records.markup import escape_markdown, markdown_table, workflow_command

_MAX_FINDINGS_IN_SUMMARY = 200  # GitHub takes a job summary of up to 1 MiB.


@click.command()
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "json", "github"]),
    default="text",
    help="github gives annotations and a job summary.",
)
@click.option("--strict", is_flag=True, help="Exit 1 for warnings too.")
@click.option("--media", is_flag=True, help="Also decode the clips on disk.")
@click.option("--fix", is_flag=True, help="First make the repairs that cannot be wrong.")
@click.option("--accept", is_flag=True, help="Record today's warnings, so that only new ones show.")
def check(output_format: str, strict: bool, media: bool, fix: bool, accept: bool) -> None:
    """Find mistakes in the annotations. Needs no network, media or database."""
    corpus = open_corpus()
    # A decoder leaves cycles that hold frames, so `--media` needs the collector.
    with ProgressBars() as bars, nullcontext() if media else collector_paused():
        result = api.check(corpus, media=media, fix=fix, accept=accept, progress=bars)
    for file in result.fixed:
        say(f"fixed {file}")
    lines = _format_findings(result.findings, output_format, corpus.root)
    if lines:
        click.echo("\n".join(lines))
    say(_format_totals(result))
    if output_format == "github":
        _append_job_summary(result)
    if result.count("error") or (strict and result.count("warning")):
        raise click.exceptions.Exit(1)


def _format_findings(findings: Sequence[api.Finding], output_format: str, root: Path) -> list[str]:
    """Return one line of output for each finding."""
    if output_format == "json":
        return [_as_json(finding) for finding in findings]
    if output_format == "github":
        corpus_folder = path_in_repository(root)
        return [_as_github_annotation(finding, corpus_folder) for finding in findings]
    return [_as_text(finding) for finding in findings]


def _as_text(finding: api.Finding) -> str:
    return f"{finding.file}:{finding.line}: {finding.level}: {finding.message} [{finding.rule}]"


def _as_json(finding: api.Finding) -> str:
    fields = {
        "file": finding.file,
        "line": finding.line,
        "rule": finding.rule,
        "level": finding.level,
        "message": finding.message,
    }
    return json.dumps(fields)


def _as_github_annotation(finding: api.Finding, corpus_folder: str) -> str:
    """Return a finding as a workflow command. Its path counts from the top of the repository."""
    return workflow_command(
        finding.level,
        finding.message,
        file=corpus_folder + finding.file,
        line=finding.line,
        title=finding.rule,
    )


def _format_totals(result: api.CheckResult) -> str:
    """Return a line such as `4,533 clips: 0 errors, 14 warnings (2 known)`."""
    errors = format_count(result.count("error"), "error")
    warnings = format_count(result.count("warning"), "warning")
    known = f" ({result.known:,} known)" if result.known else ""
    return f"{format_count(result.clips, 'clip')}: {errors}, {warnings}{known}"


def _append_job_summary(result: api.CheckResult) -> None:
    """Add the findings to the summary page of the GitHub Actions job, if this runs in one."""
    summary_path = os.environ.get("GITHUB_STEP_SUMMARY")
    if not summary_path:
        return
    text = f"## vidi check\n\n{_format_totals(result)}\n\n"
    if result.findings:
        text += f"{_table_of_rules(result.findings)}\n{_table_of_findings(result.findings)}\n"
    with Path(summary_path).open("a", encoding="utf-8") as file:
        file.write(text)


def _table_of_rules(findings: Sequence[api.Finding]) -> str:
    """Return a Markdown table with the number of findings of each rule."""
    counts = Counter((finding.level, finding.rule) for finding in findings)
    rows = [(level, rule, number) for (level, rule), number in counts.items()]
    return markdown_table(["Level", "Rule", "Findings"], rows)


def _table_of_findings(findings: Sequence[api.Finding]) -> str:
    """Return a Markdown table of as many findings as a job summary has room for."""
    rows = [
        (
            escape_markdown(f"{finding.file}:{finding.line}"),
            finding.rule,
            escape_markdown(finding.message),
        )
        for finding in findings[:_MAX_FINDINGS_IN_SUMMARY]
    ]
    return markdown_table(["Place", "Rule", "Finding"], rows)
