"""Print the results of `vidi bench`, as text or as JSON."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict

import click

from vidi_tools import api
from vidi_tools.cli.common import format_count, print_table

METRIC_TITLES = {
    "top1": "top-1",
    "top5": "top-5",
    "map": "mAP",
    "min_ndc": "MinNDC",
    "f1": "F1",
    "macro_f1": "mF1",
}


def print_results(results: Sequence[api.BenchResult], as_json: bool) -> None:
    """Print the result of one run, or the mean of every figure over several seeds."""
    mean = api.mean_result(results)
    summary = api.summarise_seeds(results)
    folders = [result.run for result in results]
    if as_json:
        fields = {**asdict(mean), "spread": summary.spreads, "runs": folders}
        if len(results) > 1:
            fields["by_seed"] = [asdict(result) for result in results]
        click.echo(json.dumps(fields))
        return
    _print_breakdowns(mean)
    click.echo()
    _print_headline(results[0], summary, seed_count=len(results))
    _print_variants(mean, summary)
    _print_caveats(mean)
    _print_paper_comparison(mean, summary)
    click.echo()
    click.echo(f"Test set: {mean.test_id}")
    contents = "Predictions and results" if mean.name else "Pictures, predictions and weights"
    for folder in folders:
        click.echo(f"{contents}: {folder}")


def print_flood_result(result: api.FloodResult, as_json: bool) -> None:
    """Print the result of a baseline on satellite sequences."""
    if as_json:
        click.echo(json.dumps(asdict(result)))
        return
    tested = format_count(result.test_sequences, "test sequence")
    on_disk, in_split = result.sequences
    click.echo(
        f"{result.model}: F1 {result.f1:.1f} on {tested}, "
        f"where always answering flooded gives {result.always_flooded:.1f}."
    )
    click.echo(
        f"{on_disk:,} of the split's {in_split:,} sequences are on disk. Setting: {result.setting}."
    )
    if result.by_blocks:
        click.echo("All are of one event, so this says little of another.")


def print_comparison(comparison: api.Comparison, as_json: bool) -> None:
    """Print how two runs differ, and what the comparison had to leave out or take on trust."""
    if as_json:
        click.echo(json.dumps(asdict(comparison)))
        return
    clips = format_count(comparison.clips, "shared test clip")
    low, high = comparison.interval
    verdict = "is unlikely to be chance" if comparison.is_significant else "could be chance"
    click.echo(f"Top-1 on {clips}: A {comparison.a:.1f}, B {comparison.b:.1f}.")
    click.echo(
        f"The difference, {comparison.difference:+.1f} ({low:+.1f} to {high:+.1f}), {verdict}: "
        f"p = {comparison.p:.3f}."
    )
    if comparison.replaced_clips:
        replaced = format_count(comparison.replaced_clips, "clip")
        click.echo(f"Left out {replaced} of which the two runs scored different files.")
    _print_unverified(comparison.unverified_runs)


def _print_unverified(run_names: Sequence[str]) -> None:
    for name in run_names:
        click.echo(
            f"{name} did not record its clips' content, so only their files' times were checked. "
            "Train it again to be sure."
        )


def _print_breakdowns(result: api.BenchResult) -> None:
    """Print a table of the metrics by class, and one by language."""
    class_rows = [
        [name, metrics["clips"], metrics["top1"], metrics["ap"], metrics["min_ndc"]]
        for name, metrics in result.by_class.items()
    ]
    language_rows = [
        [lang, metrics["clips"], metrics["top1"]] for lang, metrics in result.by_language.items()
    ]
    print_table(["class", "clips", "top-1", "AP", "MinNDC"], class_rows)
    click.echo()
    print_table(["language", "clips", "top-1"], language_rows)


def _print_headline(result: api.BenchResult, summary: api.SeedSummary, seed_count: int) -> None:
    """Print how many clips were used, and then a line for each headline metric."""
    clips = {part: f"{used:,} of {in_split:,}" for part, (used, in_split) in result.clips.items()}
    title = result.name or result.model
    if result.partial:
        title += ", partial result"
    used = f"{clips['train']} training and {clips['val']} validation clips on disk"
    if result.name:  # vidi did not see this model's training.
        used = f"{clips['val']} validation clips have scores"
    click.echo(f"{title}: tested on {clips['test']} clips; {used}")
    for metric, value in summary.means.items():
        if metric == "top5" and result.target:
            continue  # With two classes it is always 100.
        if summary.spreads:
            note = f" ± {summary.spreads[metric]:g} over {seed_count} seeds"
        else:
            note = _interval_notes(result).get(metric, "")
        if metric == "f1":
            note += _threshold_note(result)
        if metric == "macro_f1":
            note += " (the classes' mean F1, at thresholds from validation)"
        decimals = 3 if metric == "min_ndc" else 1
        click.echo(f"{METRIC_TITLES[metric]:7}{value:.{decimals}f}{note}")


def _interval_notes(result: api.BenchResult) -> dict[str, str]:
    """Return the remark that follows top-1 and top-5 when there is only one seed."""

    def note(interval: tuple[float, float], per_label: float) -> str:
        low, high = interval
        return f" (95% interval {low:.1f} to {high:.1f}; {per_label:.1f} per label)"

    return {
        "top1": note(result.top1_interval, result.top1_per_label),
        "top5": note(result.top5_interval, result.top5_per_label),
    }


def _threshold_note(result: api.BenchResult) -> str:
    if result.threshold is None:
        return f" for {result.target}, at 0.5: validation lacks positives or negatives"
    return f" for {result.target}, at a threshold from validation"


def _print_variants(result: api.BenchResult, summary: api.SeedSummary) -> None:
    """Print a table of the model's parts or other heads, if it has any."""
    if not result.variants:
        return
    columns = [metric for metric in summary.means if metric not in ("top5", "macro_f1")]
    variants: Mapping[str, Mapping[str, object]] = result.variants
    rows = []
    for name, metrics in variants.items():
        rows.append([name, *(metrics[column] for column in columns)])
    click.echo()
    print_table(["", *(METRIC_TITLES[column] for column in columns)], rows)


def _print_caveats(result: api.BenchResult) -> None:
    if result.missing:
        clips = format_count(result.missing, "test clip")
        click.echo(f"No prediction for {clips}. Each counts as a miss.")
    if result.withdrawn:
        clips = format_count(len(result.withdrawn), "test clip")
        click.echo(f"Not scored: {clips}, withdrawn since the split was frozen.")
    if result.untested_classes:
        click.echo(f"No test clip: {', '.join(result.untested_classes)}")
    if result.leak:
        click.echo(
            f"This split is by clip and leaks: {result.leak:.0f}% of the test clips "
            "have their video in training."
        )
    _print_unverified(result.unverified_runs)


def _print_paper_comparison(result: api.BenchResult, summary: api.SeedSummary) -> None:
    """Print the paper's accuracies below this run's, if the two can be set side by side."""
    paper_rows = [[f"paper: {row.model}", row.top1, row.top5] for row in api.paper_results(result)]
    if not paper_rows:
        return
    own_row = ["this run", summary.means["top1"], summary.means["top5"]]
    click.echo()
    print_table(["", "top-1", "top-5"], [own_row, *paper_rows])
    click.echo(
        "These are not the same test. The paper's split is unpublished and may share videos\n"
        "between its parts, some of its clips have gone, and it does not define a hit."
    )
