"""Print the rankings of `vidi bench list`, as text, JSON, Markdown or LaTeX."""

import json
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import click

from vidi_tools import api
from vidi_tools.cli.common import format_count, print_table
from vidi_tools.cli.figures import METRIC_TITLES
from vidi_tools.records.cells import one_line

_METRICS = ("top1", "top5", "map", "macro_f1")
_BINARY_METRICS = ("f1", "top1", "map")
_MARKDOWN_SPECIALS = re.compile(r"[\\`*_\[\]<>|~&$]")
_LATEX_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
    }
)


class _Table(NamedTuple):
    """One ranking as plain text, with nothing escaped."""

    caption: str
    header: list[str]
    rows: list[list[str]]


def print_rankings(rankings: Sequence[api.Ranking], output_format: str) -> None:
    """Print a table for each ranking, or for `json` a line for each run."""
    for index, ranking in enumerate(rankings):
        if output_format == "json":
            _print_json(ranking)
            continue
        if index:
            click.echo()
        table = _as_table(ranking, names_runs=output_format == "text")
        _TABLE_PRINTERS[output_format](table)


def _print_json(ranking: api.Ranking) -> None:
    for experiment in ranking.experiments:
        joined = {
            "rank": experiment.rank,
            "mean": experiment.means,
            "spread": experiment.spreads,
            "runs": [run.run for run in experiment.runs],
        }
        for run in experiment.runs:
            click.echo(json.dumps(asdict(run) | joined))


def _as_table(ranking: api.Ranking, names_runs: bool) -> _Table:
    experiments = ranking.experiments
    metrics = [
        metric
        for metric in (_BINARY_METRICS if ranking.target else _METRICS)
        if any(metric in experiment.means for experiment in experiments)
    ]
    columns = {
        "rank": [str(experiment.rank) for experiment in experiments],
        "model": _model_cells(experiments),
        "seeds": [str(len(experiment.runs)) for experiment in experiments],
    }
    for metric in metrics:
        columns[METRIC_TITLES[metric]] = [_metric_cell(each, metric) for each in experiments]
    notes = [_note(experiment) for experiment in experiments]
    if any(notes):
        columns["note"] = notes
    if names_runs:
        columns["runs"] = [" ".join(_folder_names(experiment)) for experiment in experiments]

    caption = f"Test set {ranking.test_id}, {format_count(ranking.test_clips, 'example')}"
    if withdrawn := experiments[0].runs[0].withdrawn:
        caption += f" ({withdrawn:,} more withdrawn)"
    if ranking.target:
        caption += f", {ranking.target} against the rest"
    rows = [[one_line(cell) for cell in row] for row in zip(*columns.values(), strict=True)]
    return _Table(one_line(caption), list(columns), rows)


def _model_cells(experiments: Sequence[api.Experiment]) -> list[str]:
    """Return each experiment's name, with what tells it from the others of that name."""
    runs = [experiment.runs[0] for experiment in experiments]
    titles = []
    for run in runs:
        namesakes = [other for other in runs if (other.model, other.name) == (run.model, run.name)]
        differences = [
            f"{option}={value}"
            for option, value in run.options.items()
            if value is not None and any(other.options.get(option) != value for other in namesakes)
        ]
        titles.append(f"{run.name} ({', '.join(differences)})" if differences else run.name)
    counts = Counter(titles)
    return [
        title if counts[title] == 1 else f"{title} ({Path(run.run).name})"
        for title, run in zip(titles, runs, strict=True)
    ]


def _metric_cell(experiment: api.Experiment, metric: str) -> str:
    if metric not in experiment.means:
        return ""
    mean = f"{experiment.means[metric]:.1f}"
    if metric in experiment.spreads:
        return f"{mean} ± {experiment.spreads[metric]:.1f}"
    return mean


def _note(experiment: api.Experiment) -> str:
    """Return what a reader must know to judge an experiment's figures, if anything."""
    notes = []
    if any(run.partial for run in experiment.runs):
        notes.append("partial")
    if any(run.leak for run in experiment.runs):
        notes.append("leaks")
    if any(run.is_rescored for run in experiment.runs):
        notes.append("scored again")
    if missing := max(run.missing for run in experiment.runs):
        notes.append(f"{missing:,} not predicted")
    return ", ".join(notes)


def _folder_names(experiment: api.Experiment) -> list[str]:
    return [Path(run.run).name for run in experiment.runs]


def _print_text(table: _Table) -> None:
    click.echo(table.caption)
    print_table(table.header, table.rows)


def _print_markdown(table: _Table) -> None:
    def escape(text: str) -> str:
        return _MARKDOWN_SPECIALS.sub(r"\\\g<0>", text)

    click.echo(f"{escape(table.caption)}\n")
    for cells in [table.header, ["---"] * len(table.header), *table.rows]:
        click.echo(f"| {' | '.join(map(escape, cells))} |")


def _print_latex(table: _Table) -> None:
    def line(cells: Sequence[str]) -> str:
        return " & ".join(cell.translate(_LATEX_ESCAPES) for cell in cells) + r" \\"

    alignments = "".join("l" if title in ("model", "note") else "r" for title in table.header)
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{table.caption.translate(_LATEX_ESCAPES)}}}",
        rf"\begin{{tabular}}{{{alignments}}}",
        r"\hline",
        line(table.header),
        r"\hline",
        *map(line, table.rows),
        r"\hline",
        r"\end{tabular}",
        r"\end{table}",
    ]
    click.echo("\n".join(lines))


_TABLE_PRINTERS: dict[str, Callable[[_Table], None]] = {
    "text": _print_text,
    "markdown": _print_markdown,
    "latex": _print_latex,
}
