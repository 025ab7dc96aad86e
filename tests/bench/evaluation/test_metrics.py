"""The metrics and their intervals are right."""

import numpy as np
import pytest

from vidi_tools.bench.evaluation.metrics import evaluate
from vidi_tools.bench.runs.predictions import Predictions


def test_the_figures_on_a_case_worked_by_hand():
    classes = [*"abcde", "none"]
    labels = [("a", "b"), ("a",), ("b",), ("none",)]
    scores = [[6, 5, 1, 2, 3, 0], [0, 6, 1, 2, 3, 4], [1, 4, 2, 3, 5, 0], [2, 0, 1, 3, 4, 5]]
    metrics = evaluate(
        Predictions(
            list("wxyz"), labels, list("1123"), ["en", "en", "en", "tr"], classes, np.array(scores)
        )
    )
    assert (metrics.top1, metrics.top5) == (50, 75)
    assert (metrics.top1_per_label, metrics.top5_per_label) == (40, 80)
    assert metrics.map == pytest.approx(100 * ((1 + 2 / 4) / 2 + (1 / 2 + 2 / 3) / 2) / 2, abs=0.02)
    assert [metrics.by_class[name]["min_ndc"] for name in "ab"] == [0.5, 1]
    assert metrics.by_language == {
        "en": {"clips": 3, "top1": 33.33},
        "tr": {"clips": 1, "top1": 100},
    }


def test_intervals_widen_when_clips_share_a_video():
    def width(groups):
        scores = np.eye(2)[[0] * 50 + [1] * 50]
        low, high = evaluate(
            Predictions([""] * 100, [("a",)] * 100, groups, ["en"] * 100, ["a", "b"], scores)
        ).top1_interval
        return high - low

    assert width([str(n // 10) for n in range(100)]) > 2.5 * width(list(map(str, range(100))))
