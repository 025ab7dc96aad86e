"""A decoded frame can be freed at any moment."""

import pytest

from tests.footage import make_video
from vidi_tools.media.video import Video


def test_an_error_that_frees_a_frame_does_not_crash_the_interpreter(tmp_path):
    path = make_video(tmp_path / "a.mp4", 1, size=(256, 144), audio=False)
    with Video(path) as video, pytest.raises(ZeroDivisionError):
        print(list(video.decode(video.from_start())), 1 / 0)
