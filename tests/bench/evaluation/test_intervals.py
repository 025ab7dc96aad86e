"""An interval holds the true accuracy 95 times in 100, also on a handful of clips."""

import numpy as np
import pytest
from scipy.stats import binomtest

from vidi_tools.bench.evaluation.significance import bootstrap_interval


@pytest.mark.parametrize(("hits", "clips"), [(1, 1), (6, 6), (0, 5), (7, 10), (340, 450)])
def test_single_clips_get_the_clopper_pearson_interval(hits, clips):
    interval = bootstrap_interval(np.arange(clips) < hits, list(map(str, range(clips))))
    exact = binomtest(hits, clips).proportion_ci()
    assert interval == pytest.approx((100 * exact.low, 100 * exact.high), abs=0.7)


def test_a_few_videos_whose_clips_go_together_are_covered():
    rng = np.random.default_rng(0)
    covered = 0
    for _ in range(100):
        videos = np.repeat(np.arange(5), rng.integers(1, 8, 5))
        hits = rng.random(len(videos)) < rng.beta(0.9, 0.1, 5)[videos]
        low, high = bootstrap_interval(hits, videos.astype(str))
        covered += low <= 90 <= high
    assert covered >= 95
