"""The work of importing and fetching local files grows in step with their number."""

from pathlib import Path

import pytest
from PIL import Image

from vidi_tools.curate.formats import file_finder
from vidi_tools.sources import local


@pytest.mark.parametrize("as_copies", [False, True])
def test_each_file_is_hashed_once(vidi, tmp_path, monkeypatch, as_copies):
    paths = [tmp_path / f"cameras/{number}/a.png" for number in range(20)]
    for number, path in enumerate(paths):
        path.parent.mkdir(parents=True)
        Image.new("L", (8, 8), number).save(path)
    vidi.load(*(f"{path},,,fog," for path in paths))
    hashed = []
    content_hash = local.content_hash
    monkeypatch.setattr(local, "content_hash", lambda p: hashed.append(p) or content_hash(p))
    vidi("fetch", *(["--from", tmp_path / "cameras"] if as_copies else []))
    assert sorted(hashed) == sorted(paths)
    fetched = {Path(clip["file"]).read_bytes() for clip in vidi.clips()}
    assert fetched == {path.read_bytes() for path in paths}


def test_a_folder_is_not_listed_again_for_each_table_in_it(vidi, tmp_path, monkeypatch):
    (folder := tmp_path / "set").mkdir()
    for number in range(10):
        Image.new("L", (8, 8), number).save(folder / f"{number}.png")
        (folder / f"{number}.csv").write_text(f"video,start,end,labels\n{number}.png,,,fog\n")
    listed = []
    list_folder = file_finder._list_folder
    monkeypatch.setattr(file_finder, "_list_folder", lambda f: listed.append(f) or list_folder(f))
    vidi("import", folder)
    assert len(vidi.clips()) == 10 and listed.count(str(folder)) <= 2
