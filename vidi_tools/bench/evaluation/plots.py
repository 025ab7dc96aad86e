"""Plot a run's test results: its confusion matrix, accuracy by class and worst mistakes."""

import io
import textwrap
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from vidi_tools.bench.arrays import Array
from vidi_tools.bench.evaluation.metrics import Metrics, rank_classes
from vidi_tools.bench.evaluation.mistakes import find_mistakes
from vidi_tools.bench.runs.predictions import Predictions
from vidi_tools.fileio.atomic import write_user_file
from vidi_tools.media.frames import sample_frames
from vidi_tools.records.mistakes import Mistake

_MAX_CLASSES = 60  # in one plot
_MAX_MISTAKES = 8
_FRAMES_PER_MISTAKE = 3
_THUMBNAIL_PIXELS = 144  # on the shorter side
_CAPTION_CHARACTERS = 40  # per line


def save_result_plots(
    predictions: Predictions, metrics: Metrics, clip_files: Mapping[str, Path], folder: Path
) -> None:
    """Write confusion.png, classes.png and mistakes.png.

    `clip_files` has the file of each clip that is on disk, by id.
    """
    with plot_style():
        save_figure(_plot_confusion(predictions), folder / "confusion.png")
        save_figure(_plot_class_accuracy(metrics), folder / "classes.png")
        save_figure(_plot_mistakes(predictions, clip_files), folder / "mistakes.png")


@contextmanager
def plot_style() -> Iterator[None]:
    """Set matplotlib up for text that holds users' class names.

    A name is never parsed as a formula. One in a script that the font lacks shows as boxes, with no
    warning.
    """
    with (
        rc_context({"text.parse_math": False, "font.size": 9}),
        warnings.catch_warnings(action="ignore"),
    ):
        yield


def save_figure(figure: Figure, path: Path) -> None:
    """Write a figure as a PNG file. Raise UsageError if the path has another suffix."""
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=110, bbox_inches="tight")
    write_user_file(path, png.getvalue(), ".png")


def _confusion_matrix(predictions: Predictions) -> Array:
    """Return counts of clips, with a row for each true class and a column for each predicted one.

    A hit counts for the label that was hit, and a miss counts for each of the clip's labels.
    """
    class_count = len(predictions.classes)
    counts = np.zeros((class_count, class_count), dtype=int)
    targets = predictions.targets[predictions.is_answered]
    predicted_classes = rank_classes(predictions.scores[predictions.is_answered], targets)[:, 0]
    for has_class, predicted in zip(targets, predicted_classes, strict=True):
        if has_class[predicted]:
            counts[predicted, predicted] += 1
        else:
            counts[has_class, predicted] += 1
    return counts


def _plot_confusion(predictions: Predictions) -> Figure:
    """Plot the confusion matrix of the classes that take part in the most errors."""
    counts = _confusion_matrix(predictions)
    errors = counts.sum(axis=0) + counts.sum(axis=1) - 2 * counts.diagonal()
    most_confused = np.argsort(-errors, kind="stable")[:_MAX_CLASSES]
    shown = np.sort(most_confused)
    counts = counts[np.ix_(shown, shown)]
    names = [predictions.classes[index] for index in shown]
    row_shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)

    side_inches = 2 + 0.22 * len(names)
    figure = Figure(figsize=(side_inches, side_inches))
    axes = figure.subplots()
    axes.imshow(row_shares, cmap="Blues", vmin=0, vmax=1)
    for row, column in np.argwhere(counts).tolist():
        colour = "white" if row_shares[row, column] > 0.5 else "black"
        axes.text(column, row, counts[row, column], ha="center", va="center", color=colour, size=7)
    axes.set_xticks(range(len(names)), names, rotation=90)
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="predicted", ylabel="labelled", title="Test clips")
    return figure


def _plot_class_accuracy(metrics: Metrics) -> Figure:
    """Plot the top-1 accuracy of the worst classes as bars."""
    by_class = metrics.by_class
    names = sorted(by_class, key=lambda name: by_class[name]["top1"])[:_MAX_CLASSES]
    labels = [f"{name} ({by_class[name]['clips']})" for name in names]
    accuracies = [by_class[name]["top1"] for name in names]

    figure = Figure(figsize=(6, 0.8 + 0.2 * len(names)))
    axes = figure.subplots()
    bars = axes.barh(labels, accuracies)
    axes.bar_label(bars, fmt="%.0f", padding=2)
    axes.set(xlim=(0, 108), ylim=(-0.7, len(names) - 0.3), title="Top-1 by class, % (test clips)")
    return figure


def _plot_mistakes(predictions: Predictions, clip_files: Mapping[str, Path]) -> Figure:
    """Show the clips that were misclassified with the highest scores, with any frames on disk."""
    mistakes = find_mistakes(predictions)[:_MAX_MISTAKES]
    figure = Figure(figsize=(7, 0.4 + 1.3 * len(mistakes)))
    figure.suptitle("The most confident mistakes" if mistakes else "No wrong predictions", y=1)
    for position, mistake in enumerate(mistakes, start=1):
        axes = figure.add_subplot(len(mistakes), 1, position)
        if path := clip_files.get(mistake.id):
            _, frames = sample_frames(path, lambda _: _FRAMES_PER_MISTAKE, _THUMBNAIL_PIXELS)
            axes.imshow(np.hstack(frames))
        else:
            axes.text(0.05, 0.5, "not on disk", color="grey", va="center")
        axes.set_axis_off()
        axes.set_anchor("W")
        caption = _mistake_caption(mistake)
        axes.text(-0.02, 0.5, caption, transform=axes.transAxes, ha="right", va="center")
    figure.subplots_adjust(top=1 - 0.3 / figure.get_figheight(), hspace=0.06)
    return figure


def _mistake_caption(mistake: Mistake) -> str:
    lines = [
        mistake.id,
        f"labelled: {'; '.join(mistake.labels)}",
        f"predicted: {mistake.predicted} ({mistake.score:.2f})",
    ]
    return "\n".join(textwrap.fill(line, _CAPTION_CHARACTERS) for line in lines)
