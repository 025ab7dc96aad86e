"""A run's confusion matrix, accuracy by class and worst mistakes, and a video's timeline."""

import io
import textwrap
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from vidi_tools.bench.metrics import Array, Metrics, Predictions, hits
from vidi_tools.fileio.atomic import write_user_file
from vidi_tools.media.frames import sample_frames
from vidi_tools.records.taxonomy import NEGATIVE

_MISTAKES, _MOST_CLASSES, _MOST_STRIPS = 8, 60, 20


def draw(
    predictions: Predictions, metrics: Metrics, files: Mapping[str, Path], folder: Path
) -> None:
    """Write the three pictures. `files` are the clips', by id."""
    with _style():
        figures = {
            "confusion": _confusion(predictions),
            "classes": _classes(metrics),
            "mistakes": _mistakes(predictions, files),
        }
        for name, figure in figures.items():
            _save(figure, folder / f"{name}.png")


def draw_timeline(
    spans: Sequence[tuple[float, float]],
    classes: Sequence[str],
    scores: Array,
    levels: Array,
    path: Path,
) -> None:
    """A strip for each of the likeliest incidents: the windows' scores, and the threshold."""
    order = np.argsort(levels - scores.max(0), kind="stable")
    shown = [n for n in order if classes[n] != NEGATIVE][
        : max(min(int((scores >= levels).any(0).sum()), _MOST_STRIPS), 3)
    ]
    edges = [*(start for start, _ in spans), spans[-1][1]]
    with _style():
        figure = Figure(figsize=(10, 0.6 + 0.6 * len(shown)))
        strips = figure.subplots(len(shown), sharex=True, squeeze=False)[:, 0]
        for axes, number in zip(strips, shown, strict=True):
            column, level = scores[:, number], levels[number]
            axes.stairs(column, edges, fill=True, color="silver")
            axes.stairs(column * (column >= level), edges, fill=True, color="firebrick")
            axes.axhline(level, color="black", linewidth=0.6, linestyle="--")
            axes.set(xlim=(0, edges[-1]), ylim=(0, 1), yticks=[])
            axes.set_ylabel(classes[number], rotation=0, ha="right", va="center")
        strips[0].set_title("Scores from 0 to 1. Red is over the dashed threshold")
        strips[-1].set_xlabel("seconds")
        _save(figure, path)


@contextmanager
def _style() -> Iterator[None]:
    """A class's name is never a formula; one in a script that the font lacks shows as boxes."""
    with (
        rc_context({"text.parse_math": False, "font.size": 9}),
        warnings.catch_warnings(action="ignore"),
    ):
        yield


def _save(figure: Figure, path: Path) -> None:
    figure.savefig(picture := io.BytesIO(), format="png", dpi=110, bbox_inches="tight")
    write_user_file(path, picture.getvalue(), ".png")


def _confusion(predictions: Predictions) -> Figure:
    """A hit counts for the label that was hit, and a miss for each of the clip's labels."""
    counts = np.zeros((len(predictions.classes),) * 2, int)
    for truth, best in zip(predictions.truth, predictions.scores.argmax(1), strict=True):
        counts[best if truth[best] else truth, best] += 1
    errors = counts.sum(0) + counts.sum(1) - 2 * counts.diagonal()
    shown = np.sort(np.argsort(-errors, kind="stable")[:_MOST_CLASSES])
    counts, names = counts[np.ix_(shown, shown)], [predictions.classes[n] for n in shown]
    figure = Figure(figsize=(2 + 0.22 * len(names),) * 2)
    axes, shares = figure.subplots(), counts / np.maximum(counts.sum(1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for row, column in np.argwhere(counts).tolist():
        colour = "white" if shares[row, column] > 0.5 else "black"
        axes.text(column, row, counts[row, column], ha="center", va="center", color=colour, size=7)
    axes.set_xticks(range(len(names)), names, rotation=90)
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="predicted", ylabel="labelled", title="Test clips")
    return figure


def _classes(metrics: Metrics) -> Figure:
    worst = sorted(metrics.by_class.items(), key=lambda item: item[1]["top1"])[:_MOST_CLASSES]
    figure = Figure(figsize=(6, 0.8 + 0.2 * len(worst)))
    axes = figure.subplots()
    bars = axes.barh(
        [f"{name} ({each['clips']})" for name, each in worst], [each["top1"] for _, each in worst]
    )
    axes.bar_label(bars, fmt="%.0f", padding=2)
    axes.set(xlim=(0, 108), ylim=(-0.7, len(worst) - 0.3), title="Top-1 by class, % (test clips)")
    return figure


def _mistakes(predictions: Predictions, files: Mapping[str, Path]) -> Figure:
    scores = predictions.scores
    wrong = np.flatnonzero(~hits(scores, predictions.truth, 1))
    worst = wrong[np.argsort(-scores[wrong].max(1), kind="stable")][:_MISTAKES]
    figure = Figure(figsize=(7, 0.4 + 1.3 * len(worst)))
    figure.suptitle("The most confident mistakes" if len(worst) else "No mistakes", y=1)
    for place, row in enumerate(worst):
        axes, clip_id = figure.add_subplot(len(worst), 1, place + 1), predictions.ids[row]
        axes.imshow(np.hstack(sample_frames(files[clip_id], lambda _: 3, 144)[1]))
        axes.set_axis_off()
        said = f"{predictions.classes[scores[row].argmax()]} ({scores[row].max():.2f})"
        lines = [clip_id, f"labelled: {'; '.join(predictions.labels[row])}", f"predicted: {said}"]
        text = "\n".join(textwrap.fill(line, 40) for line in lines)
        axes.set_anchor("W")
        axes.text(-0.02, 0.5, text, transform=axes.transAxes, ha="right", va="center")
    figure.subplots_adjust(top=1 - 0.3 / figure.get_figheight(), hspace=0.06)
    return figure
