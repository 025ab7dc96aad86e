"""Plot the scores of a video's windows over time."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from vidi_tools.bench.arrays import Array
from vidi_tools.bench.evaluation.plots import plot_style, save_figure
from vidi_tools.media.timing import TimeSpan
from vidi_tools.records.taxonomy import NEGATIVE

_MIN_STRIPS = 3
_MAX_STRIPS = 20


def save_timeline(
    path: Path,
    spans: Sequence[TimeSpan],
    *,
    classes: Sequence[str],
    scores: Array,
    thresholds: Array,
) -> None:
    """Write a PNG file with a strip for each of the likeliest incident classes.

    A strip shows the class's score in each window, and its threshold. `scores` has the shape
    (windows, classes).
    """
    columns = _columns_to_show(classes, scores, thresholds)
    edges = [span.start for span in spans] + [spans[-1].end]
    with plot_style():
        figure = Figure(figsize=(10, 0.6 + 0.6 * len(columns)))
        strips = figure.subplots(len(columns), sharex=True, squeeze=False)[:, 0]
        for axes, column in zip(strips, columns, strict=True):
            class_scores = scores[:, column]
            detected_scores = np.where(class_scores >= thresholds[column], class_scores, 0)
            axes.stairs(class_scores, edges, fill=True, color="silver")
            axes.stairs(detected_scores, edges, fill=True, color="firebrick")
            axes.axhline(thresholds[column], color="black", linewidth=0.6, linestyle="--")
            axes.set(xlim=(0, edges[-1]), ylim=(0, 1), yticks=[])
            axes.set_ylabel(classes[column], rotation=0, ha="right", va="center")
        strips[0].set_title("Scores from 0 to 1. Red is over the dashed threshold")
        strips[-1].set_xlabel("seconds")
        save_figure(figure, path)


def _columns_to_show(classes: Sequence[str], scores: Array, thresholds: Array) -> list[int]:
    """Return the columns of the incident classes whose best scores most exceed their thresholds."""
    margins = scores.max(axis=0) - thresholds
    ranked = np.argsort(-margins, kind="stable").tolist()
    incident_columns = [column for column in ranked if classes[column] != NEGATIVE]
    detected_count = int(np.count_nonzero(margins >= 0))
    strip_count = max(min(detected_count, _MAX_STRIPS), _MIN_STRIPS)
    return incident_columns[:strip_count]
