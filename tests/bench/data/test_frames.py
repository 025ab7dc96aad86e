"""A clip's frames are taken at the right times."""

import numpy as np
import pytest
from hypothesis import given, strategies as st

from tests.footage import frame_number, make_video
from vidi_tools.bench.data.frames import SAMPLING_WINDOW_SECONDS, sample_times
from vidi_tools.media.frames import sample_frames


@given(st.floats(0.5, 600), st.integers(0, 9))
def test_any_clip_gives_eight_different_stored_frames(seconds, seed):
    stored = max(min(int(seconds * 4) | 1, 129), 17)
    for rng in None, np.random.default_rng(seed):
        times = sample_times(seconds, 8, "spread", rng)
        assert len(set((times / seconds * stored).astype(int))) == 8 and times.max() < seconds


def test_the_original_sampling_runs_past_a_short_clip():
    times = sample_times(6, 8, "original", None)
    assert times[-1] == pytest.approx(SAMPLING_WINDOW_SECONDS) and (times > 6).sum() == 3


@pytest.mark.parametrize("count", [1, 3, 17])
def test_frames_are_the_middles_of_equal_stretches(tmp_path, count):
    path = make_video(tmp_path / "numbered.mp4", 20.1, size=(160, 96), audio=False)
    pictures = sample_frames(path, lambda _: count, 64)[1]
    assert list(map(frame_number, pictures)) == [int((n + 0.5) * 603 / count) for n in range(count)]
