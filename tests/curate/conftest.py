"""The small corpus that the tests of `label` and `diff` share."""

import pytest

A, B = "aaaaaaaaaaa", "bbbbbbbbbbb"


@pytest.fixture
def clip_ids(vidi):
    """Import and commit two clips of video A and two of B, and return their ids."""
    vidi.load(
        f"{A},1,5,fog,en", f"{A},83,90,fog;flooded,en", f"{B},1,5,wildfire,tr", f"{B},7,9,,tr"
    )
    vidi.commit()
    return [clip["id"] for clip in vidi.clips()]
