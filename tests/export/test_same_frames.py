"""An export fills another corpus with the very same frames, and never with others."""

import re
import shutil
import tarfile
from pathlib import Path
from random import Random

import pytest

from tests.conftest import new_corpus
from tests.footage import ffmpeg, frame_numbers, make_video
from vidi_tools import api
from vidi_tools.export.stage import FORMATS

YOUTUBE = "-aaaaaaaaaA"
CLIP_FORMATS = [name for name, format in FORMATS.items() if format.unit == "clip"]
KEY_IN_NAME = re.compile(r"_c[0-9a-f]{15}$")


@pytest.fixture(scope="module")
def shared_corpus(tmp_path_factory):
    """Fetched clips of a YouTube video and a local one, at awkward and at random times."""
    folder = tmp_path_factory.mktemp("same-frames")
    for seed, name in enumerate([YOUTUBE, "local"]):
        options = {"size": (96, 64), "fps": "30000/1001", "audio": False, "seed": seed}
        make_video(folder / f"{name}.mp4", 8, **options)
    # The first three share their whole seconds, and the last ends after the video.
    spans = [(0, 6), (0.2, 6.2), (0.8, 6.8), (1.5, 3.5), (4, 6), (6.5, 8.7)]
    chance = Random(0)
    for _ in range(3):
        start = chance.randrange(5000)
        spans.append((start / 1000, (start + chance.randrange(300, 2500)) / 1000))
    vidi = new_corpus(folder / "corpus")
    videos = (YOUTUBE, "local.mp4")
    vidi.load(*(f"{video},{start},{end},fog;flooded," for video in videos for start, end in spans))
    vidi("fetch", "--from", folder)
    assert all(clip["file"] for clip in vidi.clips())
    return vidi


def media_by_span(vidi):
    """Return the bytes of each clip on disk, by its source and times."""
    clips = (clip for clip in vidi.clips() if clip["file"])
    return {(c["video"], c["start"], c["end"]): Path(c["file"]).read_bytes() for c in clips}


def import_with_inner_clips(export, root):
    """Return a new corpus with an export's clips, and two more that lie inside those."""
    other = new_corpus(root)
    other("import", export)
    other.load(f"{YOUTUBE},1,3,fog,", f"{YOUTUBE},4.5,5.5,fog,")
    return other


def drop_keys_from_names(export):
    """Name the media as earlier versions did: with a key only where the plain name is taken."""
    for path in sorted(export.rglob("*.mp4")):
        plain = path.with_stem(KEY_IN_NAME.sub("", path.stem))
        if not plain.exists():
            path.rename(plain)


@pytest.mark.parametrize("format", CLIP_FORMATS)
def test_every_export_fills_its_clips_and_no_others(shared_corpus, out, tmp_path, format):
    shared_corpus("export", format, out)
    other = import_with_inner_clips(out, tmp_path / "other")
    assert "no copy of 2 clips" in other("fetch", "--from", out).stderr
    assert media_by_span(other) == media_by_span(shared_corpus)
    [clip] = [c for c in other.clips() if (c["video"], c["start"]) == (YOUTUBE, 0.8)]
    assert frame_numbers(clip["file"]) == list(range(24, 204))


@pytest.mark.parametrize(("format", "media"), [("vidi", "videos"), ("kinetics", "train/fog")])
def test_names_in_whole_seconds_are_read_by_the_lists(shared_corpus, out, tmp_path, format, media):
    shared_corpus("export", format, out)
    other = import_with_inner_clips(out, tmp_path / "other")
    drop_keys_from_names(out)
    if format == "kinetics":  # Earlier versions wrote no `video` column either.
        rows = (out / "train.csv").read_text().splitlines()
        (out / "train.csv").write_text("\n".join(row.rpartition(",")[0] for row in rows))
    other("fetch", "--from", out / media)
    assert media_by_span(other) == media_by_span(shared_corpus)


def test_a_name_that_two_listed_clips_could_have_serves_neither(shared_corpus, out, tmp_path):
    shared_corpus("export", "vidi", out)
    for path in list(out.rglob(f"{YOUTUBE}_000000_000006_*")):
        path.unlink()
    other = import_with_inner_clips(out, tmp_path / "other")
    other("fetch", "--from", out)
    expected = media_by_span(shared_corpus)
    for span in (0, 6), (0.2, 6.2), (0.8, 6.8):
        del expected[YOUTUBE, *span]
    assert media_by_span(other) == expected


def test_files_with_fractional_times_need_no_lists(shared_corpus, out, tmp_path):
    shared_corpus("export", "vidi", out)
    drive = shutil.copytree(out / "videos/fog", tmp_path / "a/b/drive")
    other = new_corpus(tmp_path / "other")
    other.load(f"{YOUTUBE},1.5,3.5,fog,", f"{YOUTUBE},6.5,7.5,fog,")
    other("fetch", "--from", drive)
    span = (YOUTUBE, 1.5, 3.5)
    assert media_by_span(other) == {span: media_by_span(shared_corpus)[span]}


@pytest.mark.parametrize("format", ["vidi", "kinetics", "webdataset", "unpacked shards"])
def test_a_retimed_clip_fills_its_new_span_alone(vidi, shared_corpus, out, tmp_path, format):
    corpus = api.Corpus.open(vidi.root)
    [old] = [clip for clip in corpus.clips() if clip.start == 4 and "local" in clip.video]
    with corpus.edit() as edit:
        edit.put(old.replace(start=5.0, end=7.0))
    vidi("fetch", "--from", shared_corpus.root.parent)
    vidi("export", format.replace("unpacked shards", "webdataset"), out)
    other = new_corpus(tmp_path / "other")
    other.load(f"{old.video},4,6,fog,", f"{old.video},5,7,fog,")
    if format == "unpacked shards":
        with tarfile.open(next(out.rglob("*.tar"))) as shard:
            shard.extractall(out := tmp_path / "unpacked")
    other("fetch", "--from", out)
    span = ("local.mp4", 5, 7)
    assert media_by_span(other) == {span: media_by_span(vidi)[span]}


def test_a_shard_that_is_cut_short_fills_only_whole_clips(shared_corpus, out, tmp_path):
    shared_corpus("export", "webdataset", out)
    other = import_with_inner_clips(out, tmp_path / "other")
    shard = next(out.rglob("*.tar"))
    with tarfile.open(shard) as archive:
        last = archive.getmembers()[-1]
    shard.write_bytes(shard.read_bytes()[: last.offset_data + last.size // 2])
    assert "1 damaged" in other("fetch", "--from", out, code=1).stdout
    assert media_by_span(other).items() < media_by_span(shared_corpus).items()


@pytest.mark.parametrize("format", ["vidi", "webdataset", "videofolder", "table"])
def test_exported_images_fill_their_clips(out, tmp_path, format):
    ffmpeg("-f", "lavfi", "-i", "color=gray:size=64x64", "-frames", 1, tmp_path / "a.png")
    vidi = new_corpus(tmp_path / "corpus")
    vidi.load("a.png,,,fog,")
    vidi("fetch")
    vidi("export", format, out)
    other = new_corpus(tmp_path / "other")
    other("import", out)
    other("fetch", "--from", out)
    assert media_by_span(other) == {("a.png", None, None): (tmp_path / "a.png").read_bytes()}
