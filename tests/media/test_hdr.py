"""HLG and PQ come out as BT.709, with the colours that they were made from."""

import av
import numpy as np
import pytest

from tests.footage import ffmpeg
from vidi_tools.media.cut import Track, cut_clip
from vidi_tools.media.frames import frames_at

# The signal of a grey at a fifth of white's light, of white, and of the brightest highlight.
GREYS = {"arib-std-b67": [0.445, 0.75, 1], "smpte2084": [0.42, 0.58, 0.75]}


@pytest.mark.parametrize("transfer", GREYS)
@pytest.mark.parametrize("pixels", ["yuv420p", "yuv420p10le"])  # The first could be copied.
def test_hdr_is_tone_mapped(tmp_path, transfer, pixels):
    dim, white, highlight = GREYS[transfer]
    patches = np.array(
        [[0] * 3, [dim] * 3, [white] * 3, [highlight] * 3, [dim, 0.8 * dim, 0.8 * dim]]
    )
    picture = np.tile(np.repeat(patches, 16, axis=0), (4, 32, 1, 1))
    (255 * picture).round().astype("u1").tofile(tmp_path / "raw")
    source, clip = tmp_path / "source.mp4", tmp_path / "clip.mp4"
    ffmpeg(
        *("-f", "rawvideo", "-pix_fmt", "rgb24", "-s", "80x32", "-i", tmp_path / "raw"),
        *("-vf", "scale=out_color_matrix=bt2020", "-pix_fmt", pixels, "-qp", 5),
        *("-color_trc", transfer, "-color_primaries", "bt2020", "-colorspace", "bt2020nc", source),
    )
    cut_clip(Track(source), None, 0, 1, clip)
    with av.open(str(clip)) as container:
        frames = container.decode(video=0)
        assert {(f.colorspace, f.color_primaries, f.color_trc) for f in frames} == {(1, 1, 1)}
    for path in source, clip:
        [shown] = frames_at(path, [0.1], 32)
        *greys, red = shown[16, 8::16].astype(int)
        assert np.mean(greys, axis=1) == pytest.approx([0, 130, 226, 249], abs=5)
        assert red[0] - red[1] > 30  # Read as it is stored, it would be 22.
