"""Long videos are cut into windows, which are labelled by the clips that cover them."""

from itertools import pairwise

import pytest
from hypothesis import given, strategies as st

from tests.bench.long_videos import write_long_video
from vidi_tools.bench.data.windows import cut_windows, window_labels, window_spans
from vidi_tools.media.timing import TimeSpan
from vidi_tools.records.clips import Clip


@pytest.mark.parametrize(("span", "negatives"), [("5.5,10", 4), ("6.5,9.5", 4), ("3,9.5", 2)])
def test_write_long_videos_train_in_windows_whose_unlabelled_rest_is_negative(
    vidi, bench, tmp_path, span, negatives
):
    videos = [
        write_long_video(tmp_path / f"{n}.mp4", ("fog", 5), ("wildfire", 5), ("fog", 5))
        for n in range(10)
    ]
    vidi.load(*(f"{video},{span},wildfire," for video in videos))
    vidi("fetch")
    vidi("split", "--ratios", "60/20/20")
    result = bench(vidi, "probe", "--windows")
    assert {name: each["clips"] for name, each in result["by_class"].items()} == {
        "none": negatives,
        "wildfire": 2,
    }
    assert result["top1"] == 100


def test_windows_are_cut_again_from_a_replaced_video_that_is_known_only_by_name(tmp_path):
    def window_content(label):
        path = write_long_video(tmp_path / "long.mp4", (label, 2))
        [window] = cut_windows(path, "long.mp4", [TimeSpan(0, 1)], tmp_path / "windows")
        return window.content

    assert window_content("fog") != window_content("wildfire")


def test_a_window_is_positive_when_80_percent_of_it_is_labelled():
    def labels(*spans):
        clips = [Clip.of("https://youtu.be/aaaaaaaaaaa", *span, labels=("fog",)) for span in spans]
        return window_labels(TimeSpan(5, 10), clips)

    assert labels((6, 20)) == labels((0, 7), (8, 10)) == ("fog",)
    assert labels((6.05, 20)) == labels((5, 8), (5, 8.5)) == ()
    assert labels((9.05, 20)) == ("none",)


@given(st.floats(0.1, 4000))
def test_windows_cover_all_but_the_last_second(seconds):
    spans = window_spans(seconds)
    assert spans[0][0] == 0 and seconds - 1.001 < spans[-1][1] <= seconds + 1e-6
    assert all(end - start == pytest.approx(min(seconds, 5), abs=0.002) for start, end in spans)
    assert all(b[0] <= a[1] for a, b in pairwise(spans))
