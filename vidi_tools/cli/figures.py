"""Print what a baseline scored."""

import json
from dataclasses import asdict
from statistics import mean, stdev

import click

from vidi_tools import api
from vidi_tools.cli.common import print_table

# Table 4 of the paper: top-1 and top-5, on VIDI and on the Incidents Dataset.
_PAPER_VIDEOS = {
    "ViT": (61.78, 86.78),
    "TimeSformer, 1 frame": (67.37, 90.59),
    "TimeSformer, 8 frames": (76.56, 96.51),
}
_PAPER_IMAGES = {"ResNet-18": (77.3, 95.9), "ViT": (78.5, 96.33), "TimeSformer": (81.47, 96.95)}
_HEADLINE = {"top1": "top-1", "top5": "top-5", "map": "mAP", "min_ndc": "MinNDC", "f1": "F1"}


def print_results(results: list[api.BenchResult], as_json: bool) -> None:
    """The first seed's run in full, with the headline figures as means over all."""
    first = results[0]
    values = {key: [v for r in results if (v := getattr(r, key)) is not None] for key in _HEADLINE}
    means = {key: round(mean(each), 3) for key, each in values.items() if each}
    spreads = {key: round(stdev(each), 2) for key, each in values.items() if len(each) > 1}
    if as_json:
        click.echo(
            json.dumps(
                asdict(first) | means | {"spread": spreads, "runs": [r.run for r in results]}
            )
        )
        return
    print_table(
        ["class", "clips", "top-1", "AP", "MinNDC"],
        ([name, *each.values()] for name, each in first.by_class.items()),
    )
    click.echo()
    print_table(
        ["language", "clips", "top-1"],
        ([name, *each.values()] for name, each in first.by_language.items()),
    )
    had = {part: f"{used:,} of {promised:,}" for part, (used, promised) in first.clips.items()}
    partial = ", partial result" * first.partial
    click.echo(
        f"\n{first.model}{partial}: tested on {had['test']} clips; {had['train']} training and "
        f"{had['val']} validation clips on disk"
    )
    for key, value in means.items():
        note = f" ± {spreads[key]:g} over {len(results)} seeds" if spreads else ""
        if key in ("top1", "top5") and not spreads:
            (low, high), per_label = (
                getattr(first, f"{key}_interval"),
                getattr(first, f"{key}_per_label"),
            )
            note = f" (95% interval {low:.1f} to {high:.1f}; {per_label:.1f} per label)"
        if key == "f1" and first.threshold is None:
            note += f" for {first.target}, at 0.5: validation lacks positives or negatives"
        elif key == "f1":
            note += f" for {first.target}, at a threshold from validation"
        if not (key == "top5" and first.target):
            click.echo(f"{_HEADLINE[key]:7}{value:.{3 if key == 'min_ndc' else 1}f}{note}")
    if first.variants:
        keys = [key for key in means if key != "top5"]
        click.echo()
        print_table(
            ["", *map(_HEADLINE.__getitem__, keys)],
            ([name, *(each[key] for key in keys)] for name, each in first.variants.items()),
        )
    if first.untested_classes:
        click.echo(f"No test clip: {', '.join(first.untested_classes)}")
    if first.leak:
        click.echo(
            f"This split is by clip and leaks: {first.leak:.0f}% of the test clips "
            "have their video in training."
        )
    if not first.partial and not first.target:
        paper = _PAPER_IMAGES if first.on_images else _PAPER_VIDEOS
        rows = [[f"paper: {name}", *figures] for name, figures in paper.items()]
        click.echo()
        print_table(["", "top-1", "top-5"], [["this run", means["top1"], means["top5"]], *rows])
        click.echo(
            "These are not the same test. The paper's split is unpublished and may share videos\n"
            "between its parts, some of its clips have gone, and it does not define a hit."
        )
    click.echo(
        "\n" + "\n".join(f"Pictures, predictions and weights: {result.run}" for result in results)
    )
