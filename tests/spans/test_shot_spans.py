"""Which shots are proposed as clips, and how they are trimmed."""

from itertools import pairwise

import numpy as np
from hypothesis import given, strategies as st

from vidi_tools.media.shots import Shot
from vidi_tools.spans.shots import pick_spans


def shot(start, end, motion=1.0, brightness=0.4, detail=0.9):
    return Shot(start, end, motion, brightness, detail)


def test_the_longest_camera_footage_comes_first():
    shots = [shot(0, 3), shot(3, 8), shot(8, 28, detail=0.1), shot(28, 38), shot(38, 39.9)]
    assert pick_spans(shots, limit=2) == [(28.1, 37.9), (3.1, 7.9)]


def test_a_long_shot_gives_its_middle_minute():
    assert pick_spans([shot(0, 100)]) == [(20.001, 79.999)]


def test_a_still_is_proposed_only_where_nothing_moves():
    still = shot(0, 30, motion=0)
    assert pick_spans([still]) == [(0.1, 29.9)]
    assert pick_spans([still, shot(30, 33)]) == [(30.1, 32.9)]


@given(st.lists(st.integers(1, 3000) | st.integers(59_000, 200_000)), st.integers(0, 5))
def test_each_span_lies_well_inside_its_own_shot(lengths, limit):
    edges = list(pairwise(np.cumsum([0, *lengths]).tolist()))
    spans = pick_spans([shot(a / 1000, b / 1000) for a, b in edges], limit)
    assert len(spans) == min(limit, sum(length >= 2000 for length in lengths))
    assert all(a[1] <= b[0] for a, b in pairwise(sorted(spans)))
    for start, end in np.rint(np.array(spans) * 1000):
        a, b = next(edge for edge in edges if edge[0] <= start < edge[1])
        assert 2000 <= end - start <= 60_000
        assert min(start - a, b - end) >= (100 if b - a > 2200 else 0)
