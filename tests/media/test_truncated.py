"""A file that lost its end is damaged there, and one that merely ends is short."""

import pytest

from tests.footage import ffmpeg, frame_numbers, make_video
from vidi_tools.media.cut import NoFramesError, Track, cut_clip
from vidi_tools.media.errors import MediaError
from vidi_tools.media.probe import probe

OPTIONS = {
    "indexed.mp4": "-c copy -movflags faststart",
    "fragments.mp4": "-c copy -movflags dash+frag_keyframe+global_sidx",
    "plain.mkv": "-c copy",
    "plain.flv": "-c copy",
    "plain.avi": "-c:v mpeg4 -q:v 3",
}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("truncated") / "source.mp4"
    return make_video(path, 6, size=(160, 96), gop=30, audio=False)


def truncated_copy(source, path):
    ffmpeg("-i", source, *OPTIONS[path.name].split(), path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    return path


@pytest.mark.parametrize("name", OPTIONS)
def test_only_the_part_before_the_break_is_cut(source, tmp_path, name):
    broken, clip = truncated_copy(source, tmp_path / name), tmp_path / "clip.mp4"
    assert probe(broken).duration == pytest.approx(6, abs=0.1)
    for span in (1, 5), (4.5, 5.5):
        with pytest.raises(MediaError, match="damaged or cut short") as failure:
            cut_clip(Track(broken), None, *span, clip)
        assert not isinstance(failure.value, NoFramesError)
    cut_clip(Track(broken), None, 0.49, 1.49, clip)
    assert frame_numbers(clip) == list(range(15, 45))


def test_fetch_names_the_true_cause(vidi, source, tmp_path):
    broken = truncated_copy(source, tmp_path / "plain.mkv")
    for start in 0, 4:
        vidi("add", broken, start, start + 1, "--label", "fog")
    vidi("fetch", code=1)
    assert [clip["failure"] for clip in vidi.clips()] == [None, "damaged"]
