"""No export tells where, or with what, a photo or a video was taken, and the picture is kept."""

import io
import re
from contextlib import suppress
from pathlib import Path

import av
import pytest
from hypothesis import given, settings, strategies as st
from PIL import Image

from tests.conftest import new_corpus
from tests.export.photos import GPS, KINDS, ORIENTATION, SECRET, appearance, photo
from tests.footage import ffmpeg, make_video
from vidi_tools.errors import VidiError
from vidi_tools.fileio.stripping import stripped_content

CAMCORDER_UUID = "17ee8c60-f84d-11d9-8cd6-0800200c9a66"


@pytest.fixture(scope="module")
def shared_corpus(tmp_path_factory):
    """A photo of each kind."""
    folder = tmp_path_factory.mktemp("photos")
    vidi = new_corpus(folder / "corpus")
    (folder / "fog").mkdir()
    suffixes = {kind: suffix for kind, (suffix, _, _) in KINDS.items()} | {"avif": ".avif"}
    for seed, (kind, suffix) in enumerate(suffixes.items()):
        (folder / f"fog/{kind}{suffix}").write_bytes(photo(kind, seed=seed))
    for path in (folder / "fog").iterdir():
        vidi("add", path, "--label", "fog")
    vidi("fetch")
    assert len(clip_files(vidi)) == len(suffixes)
    return vidi


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("stripping") / "photo"


def clip_files(vidi):
    return {clip["id"]: Path(clip["file"]).read_bytes() for clip in vidi.clips()}


def stripped(data, path):
    path.write_bytes(data)
    return stripped_content(path) or data


@settings(max_examples=60)
@given(st.sampled_from(list(KINDS)), st.integers(1, 8), st.integers(1, 40), st.integers(1, 40))
def test_only_the_picture_is_left(scratch, kind, orientation, width, height):
    original = photo(kind, orientation, size=(width, height))
    result = stripped(original, scratch)
    assert SECRET not in result and GPS not in Image.open(io.BytesIO(result)).getexif()
    assert appearance(result) == appearance(original)
    assert stripped(result, scratch) == result


@pytest.mark.filterwarnings("ignore:::PIL.TiffImagePlugin")
@settings(max_examples=150)
@given(st.sampled_from(list(KINDS)), st.integers(0, 900), st.binary(max_size=4), st.booleans())
def test_a_damaged_photo_gives_no_other_error(scratch, kind, offset, junk, is_cut):
    data = photo(kind, size=(4, 4))
    damaged = data[:offset] + junk + (b"" if is_cut else data[offset + len(junk) :])
    with suppress(VidiError):
        stripped(damaged, scratch)


def test_adobe_rgb_and_an_orientation_in_xmp_are_kept(scratch):
    exif = Image.Exif()
    exif[0x8769] = {0xA001: 0xFFFF, 0xA005: {1: "R03"}, 0xA431: SECRET.decode()}
    file = io.BytesIO()
    Image.new("RGB", (8, 4)).save(file, "JPEG", exif=exif, xmp=b'<x tiff:Orientation="8"/>')
    result = stripped(file.getvalue(), scratch)
    kept = Image.open(io.BytesIO(result)).getexif()
    assert kept[ORIENTATION] == 8 and kept.get_ifd(0xA005) == {1: "R03"} and SECRET not in result


@pytest.mark.parametrize(
    "arguments", ["videofolder", "videofolder --link", "webdataset", "vidi", "table", "cvat"]
)
def test_stripped_photos_fill_another_corpus(shared_corpus, out, tmp_path, arguments):
    originals = clip_files(shared_corpus)
    shared_corpus("export", *arguments.split(), out)
    assert not any(SECRET in path.read_bytes() for path in out.rglob("*") if path.is_file())
    assert clip_files(shared_corpus) == originals
    other = new_corpus(tmp_path / "other")
    other("import", out)
    other("fetch", "--from", out)
    copies = clip_files(other)
    assert {key: appearance(data) for key, data in copies.items()} == {
        key: appearance(data) for key, data in originals.items()
    }


def test_a_file_that_cannot_be_stripped_is_not_handed_on(vidi, out):
    path = Path(vidi.clips()[0]["file"])
    path.write_bytes(SECRET.ljust(path.stat().st_size))
    assert path.name in vidi("export", "table", out, code=1).stderr and not list(out.iterdir())


def playback(path):
    """Return a video's frames with their rotation, and its packets of sound."""
    with av.open(path) as video, av.open(path) as sound:
        frames = [(frame.to_ndarray().tobytes(), frame.rotation) for frame in video.decode(video=0)]
        return frames, list(map(bytes, sound.demux(audio=0)))


def test_a_video_loses_its_tags_its_log_and_its_camcorder_s_messages(tmp_path, out):
    secret = SECRET.decode()
    make_video(tmp_path / "plain.mp4", 2, size=(96, 64), fps=10)
    (tmp_path / "route.srt").write_text(f"1\n00:00:00,000 --> 00:00:02,000\n{secret}\n")
    ffmpeg(
        *("-i", tmp_path / "plain.mp4", "-i", tmp_path / "route.srt"),
        *("-c", "copy", "-c:s", "mov_text", "-metadata:s:v", f"handler_name={secret}"),
        *("-metadata:s:v", "rotate=90"),
        *("-metadata", "location=+41.0+029.0/", "-metadata", f"comment={secret}"),
        *("-bsf:v", f"h264_metadata=sei_user_data={CAMCORDER_UUID}+MDPM{secret}"),
        tagged := tmp_path / "tagged.mp4",
    )
    vidi = new_corpus(tmp_path / "corpus")
    vidi.load("tagged.mp4,0,2,fog,")
    vidi("fetch", "--from", tmp_path)
    path = Path(vidi.clips()[0]["file"])
    for content in (path.read_bytes(), tagged.read_bytes()):  # as cut by vidi, and as copied in
        path.unlink()
        path.write_bytes(content)
        vidi("export", "mmaction", out, "--link")
        [exported] = out.glob("videos/*.mp4")
        assert not re.search(SECRET + b"|loci", exported.read_bytes())
        assert playback(exported) == playback(path) and path.read_bytes() == content
