"""An export harms neither the corpus nor its split, whatever is done to it or beside it."""

import json
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest

from tests.conftest import new_corpus
from tests.export.photos import photo
from vidi_tools import api
from vidi_tools.corpus.local.exports import exports_holding
from vidi_tools.export.manifest import _checksum

KILLED = 9


@pytest.fixture(scope="module")
def shared_corpus(tmp_path_factory):
    """Four images, and the splits `default` and `other`, which give each the opposite part."""
    folder = tmp_path_factory.mktemp("safety")
    vidi = new_corpus(folder / "corpus")
    for number in range(4):
        (folder / f"{number}.bmp").write_bytes(photo("bmp", seed=number, size=(96, 96)))
    rows = [f"{number}.bmp,,,fog,{['train', 'test'][number % 2]}" for number in range(4)]
    vidi.load(*rows, header="video,start,end,labels,split")
    vidi("fetch", "--from", folder)
    splits = vidi.root / "annotations/splits"
    for path in list(splits.glob("default*")):
        text = path.read_text()
        if path.suffix == ".csv":
            text = text.replace("train", "?").replace("test", "train").replace("?", "test")
        path.with_name(path.name.replace("default", "other")).write_text(text)
    return vidi


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def visible(folder):
    return {name: data for name, data in contents(folder).items() if not name.startswith(".")}


def link_counts(folder):
    return {path.stat().st_nlink for path in folder.rglob("*.bmp")}


def test_media_are_linked_only_on_request(vidi, out):
    clips = contents(vidi.root / "clips")
    vidi("export", "videofolder", out, "--link")
    assert link_counts(out) == {2}
    vidi("export", "videofolder", out)
    for path in out.rglob("*.bmp"):
        path.write_bytes(b"resized")
    assert contents(vidi.root / "clips") == clips
    vidi("export", "videofolder", out, "--link", "--no-media", code=2)


def test_the_links_and_leftovers_of_the_first_release_are_mended(vidi, out):
    vidi("export", "videofolder", out, "--link")
    names = [name for name in visible(out) if not name.endswith((".gitignore", ".tsv"))]
    for name in visible(out).keys() - names:
        (out / name).unlink()
    manifest = {name: [_checksum(out / name, is_sampled=name.endswith(".bmp"))] for name in names}
    (out / ".vidi-export").write_text(json.dumps(manifest))
    (out / f".{'0' * 32}.part").touch()
    vidi("export", "videofolder", out)
    assert link_counts(vidi.root / "clips") == {1} and not list(out.glob(".*.part"))


def paint_the_middle(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize(
    "edit",
    [
        paint_the_middle,
        lambda path: path.rename(path.with_suffix(".png")),
        lambda path: path.copy(path.with_stem(f"small-{path.stem}")),
    ],
)
def test_an_edited_file_leaves_no_clip_in_two_parts(vidi, out, edit):
    vidi("export", "videofolder", out)
    edit(path := next(out.glob("train/*.bmp")))
    before = contents(out)
    refusal = vidi("export", "videofolder", out, "--split", "other", code=2)
    assert path.stem in refusal.stderr and contents(out) == before


def test_exports_at_once_leave_one_of_them_whole(vidi, out, tmp_path):
    def export(split, folder=out):
        api.export(api.Corpus.open(vidi.root), "videofolder", folder, split=split)

    splits = ["default", "other"]
    for split in splits:
        export(split, tmp_path / split)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(export, splits * 6))
    assert contents(out) in [contents(tmp_path / split) for split in splits]


def export_until_killed(vidi, out, steps):
    """Export in a child that dies before it changes `out` once more than `steps` times."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    changes = count()

    def die_in_time(event, arguments):
        is_change = event in ("os.rename", "os.remove") and str(out) in str(arguments[0])
        if is_change and next(changes) == steps:
            os._exit(KILLED)

    try:
        sys.addaudithook(die_in_time)
        api.export(api.Corpus.open(vidi.root), "videofolder", out, split="other")
        os._exit(0)
    finally:
        os._exit(1)


@pytest.mark.filterwarnings("ignore:.*use of fork")
def test_a_killed_export_mixes_nothing_and_can_be_run_again(vidi, out, tmp_path):
    vidi("export", "videofolder", old := tmp_path / "old")
    vidi("export", "videofolder", new := tmp_path / "new", "--split", "other")
    for steps in count(0, 2):
        shutil.rmtree(out, ignore_errors=True)
        shutil.copytree(old, out)
        code = export_until_killed(vidi, out, steps)
        left = visible(out).items()
        assert left <= visible(old).items() or left <= visible(new).items()
        if left not in (visible(old).items(), visible(new).items()):
            assert "stopped before its end" in vidi("import", out, code=1).stderr
        vidi("export", "videofolder", out, "--split", "other")
        assert contents(out) == contents(new)
        if code != KILLED:
            break
    assert code == 0 and steps > 10


def test_git_stages_no_media(vidi):
    for format in ("videofolder", "webdataset", "vidi", "table"):
        vidi("export", format, vidi.root / format)
    vidi("export", "webdataset", vidi.root / "lists", "--no-media")
    (vidi.root / "table").rename(vidi.root / "moved")
    vidi.commit()
    tracked = vidi.git("ls-files").split()
    media = [name for name in tracked if Path(name).suffix in (".bmp", ".tar")]
    assert media == ["lists/test/test-000000.tar", "lists/train/train-000000.tar"]
    assert "videofolder/train/metadata.jsonl" in tracked


def test_the_exports_that_still_hold_a_source_are_known(vidi, tmp_path):
    clip = api.Corpus.open(vidi.root).clips()[0]
    folders = kept, replaced, edited, deleted = [tmp_path / name for name in "abcd"]
    for folder in folders:
        vidi("export", "table", folder)
    assert exports_holding(vidi.root, [clip.video]) == folders
    paint_the_middle(edited / f"clips/{clip.id}.bmp")
    vidi("label", "reject", clip.id)
    for folder in (replaced, edited):
        vidi("export", "table", folder)
    shutil.rmtree(deleted)
    assert exports_holding(vidi.root, [clip.video]) == [kept, edited]
