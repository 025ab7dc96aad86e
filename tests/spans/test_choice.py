"""How the model's looks at a shot become spans."""

from itertools import pairwise

from hypothesis import given, strategies as st

from vidi_tools.media.shots import Shot
from vidi_tools.spans.choice import choose_incidents
from vidi_tools.spans.looks import Look
from vidi_tools.spans.scan import Scan, ScannedShot


def spans_of(relevances):
    """The spans of one shot that starts at 10 s, and has a look in each two seconds."""
    looks = [Look(11 + 2 * number, each, [each]) for number, each in enumerate(relevances)]
    shot = Shot(10, 10 + 2 * len(looks), motion=1, brightness=0.5, detail=1)
    return sorted(
        each.span for each in choose_incidents(Scan([ScannedShot(shot, "", looks)])).candidates
    )


def test_a_short_gap_does_not_divide_an_incident():
    assert spans_of([0, 1, 1, 0, 1, 0, 0, 0, 0, 0, 1, 1, 0]) == [(12, 20), (30, 34)]


def test_a_long_incident_gives_its_best_minute():
    [(start, end)] = spans_of([0.6] * 45 + [1] * 30 + [0.6] * 30)
    assert (round(start), round(end)) == (100, 160)


@given(st.lists(st.sampled_from([0, 0, 0.7, 1]), min_size=1, max_size=80))
def test_spans_have_a_clips_length_and_lie_apart_in_their_shot(relevances):
    spans = spans_of(relevances)
    assert bool(spans) == any(relevances)
    assert all(before.end <= after.start for before, after in pairwise(spans))
    for start, end in spans:
        assert 2 <= round(end - start, 3) <= 60
        assert start >= 10 and end <= 10 + 2 * len(relevances)
