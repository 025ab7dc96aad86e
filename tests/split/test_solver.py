"""The solver alone, on corpora that Hypothesis makes up."""

from hypothesis import given, settings, strategies as st

from tests.conftest import LABELS
from vidi_tools.corpus.splits.balance import SplitItem
from vidi_tools.split.solver import solve

split_items = st.builds(
    SplitItem,
    st.sampled_from("abcdefghijkl"),
    st.sets(st.sampled_from(LABELS), min_size=1, max_size=2).map(lambda s: tuple(sorted(s))),
    st.sampled_from(["en", "tr"]),
)


@settings(max_examples=40)
@given(st.lists(split_items, min_size=1, max_size=40), st.integers(0, 9))
def test_any_corpus_has_every_class_in_training_whatever_its_order(clips, seed):
    solved = solve(clips, [8, 1, 1], seed=seed)
    assert solved == solve(clips[::-1], [8, 1, 1], seed=seed)
    trained = {label for clip in clips if solved[clip.group] == 0 for label in clip.labels}
    assert trained == {label for clip in clips for label in clip.labels}
