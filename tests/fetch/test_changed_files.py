"""`check --media` notices a file that is not the one that vidi made, and `fetch` restores it."""

import os
import shutil
from pathlib import Path

import pytest

from tests.conftest import new_corpus
from tests.footage import make_video


@pytest.fixture(scope="module")
def fetched(tmp_path_factory):
    folder = tmp_path_factory.mktemp("changed")
    source = make_video(folder / "source.mp4", 4, size=(160, 90))
    vidi = new_corpus(folder / "corpus")
    vidi.load(f"{source},0,2,fog,", f"{source},2,4,fog,")
    vidi("fetch")
    return vidi


@pytest.fixture
def vidi(fetched, tmp_path):
    return fetched.copy(tmp_path / "corpus")


def files(vidi):
    return [Path(clip["file"]) for clip in vidi.clips()]


def changes(vidi):
    findings = vidi("check", "--media", "--format", "json").stdout
    return findings.count('"media-changed"')


def test_a_swapped_file_is_made_again_and_set_aside(vidi):
    first, second = files(vidi)
    made = first.read_bytes()
    shutil.copy(second, first)
    (vidi.root / "vidi.db").unlink()
    assert changes(vidi) == 1
    assert "clips/changed/" in vidi("fetch").stderr
    assert first.read_bytes() == made
    [aside] = (vidi.root / "clips/changed").iterdir()
    assert aside.read_bytes() == second.read_bytes()
    assert changes(vidi) == 0


def test_a_change_that_keeps_size_and_time_is_found_by_check(vidi):
    first, _ = files(vidi)
    made, status = first.read_bytes(), first.stat()
    first.write_bytes(made.replace(b"Lavf", b"Lavg"))
    os.utime(first, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert changes(vidi) == 1
    vidi("fetch")
    assert first.read_bytes() == made


def test_a_new_time_is_no_change(vidi):
    os.utime(files(vidi)[0], (0, 0))
    assert "Nothing to fetch" in vidi("fetch").stderr
    assert changes(vidi) == 0


def test_an_accepted_change_stays_but_a_further_one_does_not(vidi):
    first, second = files(vidi)
    shutil.copy(second, first)
    vidi("check", "--media", "--accept")
    assert "Nothing to fetch" in vidi("fetch").stderr
    first.write_bytes(second.read_bytes().replace(b"Lavf", b"Lavg"))
    assert changes(vidi) == 1


def test_a_file_with_no_receipt_is_watched_from_its_first_check(vidi):
    (vidi.root / ".vidi/clips.db").unlink()
    assert changes(vidi) == 0
    shutil.copy(*files(vidi))
    assert changes(vidi) == 1


def test_damaged_receipts_are_an_error_that_names_them(vidi):
    (vidi.root / ".vidi/clips.db").write_bytes(b"not a database" * 100)
    assert "clips.db is damaged" in vidi("fetch", code=1).stderr
