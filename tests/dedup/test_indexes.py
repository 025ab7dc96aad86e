"""The two indexes find what a search through everything would."""

import numpy as np
from hypothesis import given, settings, strategies as st

from vidi_tools.dedup.arrays import unit_rows
from vidi_tools.dedup.retrieval.code_index import CodeIndex
from vidi_tools.dedup.retrieval.vector_index import VectorIndex


@settings(max_examples=25)
@given(st.integers(1, 80), st.integers(1, 6), st.integers(0, 99))
def test_a_small_vector_index_is_exact_and_skips_the_querys_owner(count, owner_count, seed):
    rng = np.random.default_rng(seed)
    vectors = rng.integers(-127, 128, (count, 8), "i1")
    owners = rng.integers(0, owner_count, count)
    found = VectorIndex(vectors).search(vectors, owners, owners, 4)
    units = unit_rows(vectors.astype("f4"))
    cosines = np.where(owners[:, None] == owners, -1, units @ units.T)
    expected = np.sort(np.hstack([cosines, np.full((count, 4), -1)]))[:, -4:]
    assert np.allclose(np.sort(found.cosines), expected, atol=1e-5)


def test_a_large_vector_index_finds_nearly_every_noisy_twin():
    rng = np.random.default_rng(0)
    vectors = rng.normal(0, 30, (8000, 48)).astype("i1")
    queries = vectors[:200] + rng.normal(0, 12, (200, 48))
    found = VectorIndex(vectors).search(queries, np.ones(200), np.zeros(8000), 1)
    assert (found.rows[:, 0] == np.arange(200)).mean() > 0.97


def test_codes_that_differ_in_a_few_bits_vote_for_their_view_unless_it_is_their_owners():
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 2**40, (300, 100), "u8")
    index = CodeIndex(codes.size)
    for view, each in enumerate(codes):
        index.add(view, each)
    index.sort()
    noisy = codes[7] ^ (1 << rng.integers(0, 40, (3, 100), "u8")).sum(0, "u8") % 2**40
    views, totals = index.vote(noisy, np.arange(300), own=-1)
    assert views[totals.argmax()] == 7 and totals.max() > 20 > 1 > np.sort([0, *totals])[-2]
    assert 7 not in index.vote(noisy, np.arange(300), own=7).views
