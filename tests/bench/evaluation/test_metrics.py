"""The metrics and their intervals are right."""

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_curve

from vidi_tools.bench.evaluation.metrics import evaluate, f1_score
from vidi_tools.bench.evaluation.thresholds import best_f1_threshold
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


def test_the_curves_agree_with_scikit_learn_also_on_ties():
    rng = np.random.default_rng(0)
    for _ in range(20):
        is_positive = np.r_[True, False, rng.random(30) < 0.3]
        scores = (rng.random(32) + is_positive * rng.random()).round(1)
        labels = [("a",) if each else ("none",) for each in is_positive]
        predictions = Predictions([""] * 32, labels, [""] * 32, [""] * 32, ["a"], scores[:, None])
        metrics = evaluate(predictions)
        false_alarms, recalls, _ = roc_curve(is_positive, scores)
        assert metrics.map == round(100 * average_precision_score(is_positive, scores), 2)
        assert metrics.min_ndc == pytest.approx(min(1 - recalls + 12.4875 * false_alarms), abs=1e-3)
        best_f1 = max(f1_score(is_positive, scores >= each) for each in scores)
        assert f1_score(is_positive, scores >= best_f1_threshold(is_positive, scores)) == best_f1
