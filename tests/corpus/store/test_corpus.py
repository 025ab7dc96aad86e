"""A corpus is created, found and read from its text files, whatever state vidi.db is in."""

import pytest

from tests.conftest import Vidi, new_corpus
from vidi_tools import api
from vidi_tools.records.sources import Source

A = "aaaaaaaaaaa"
B = "bbbbbbbbbbb"


def test_init_twice_keeps_edits_and_never_looks_upwards(vidi):
    vidi.change("taxonomy.toml", "format = 1", "format = 1 # ours")
    before = vidi.texts(), (vidi.root / ".gitignore").read_text()
    vidi("init")
    assert (vidi.texts(), (vidi.root / ".gitignore").read_text()) == before
    assert "/clips/" in before[1].split() and "clips/" not in before[1].split()
    vidi.load(f"{A},1,5,fog,")
    (vidi.root / "inner").mkdir()
    assert len(Vidi(vidi.root / "inner").clips()) == 1
    assert new_corpus(vidi.root / "inner").clips() == []


def test_no_corpus_and_a_newer_one_exit_2(vidi, tmp_path):
    assert "vidi init" in Vidi(tmp_path)("list", code=2).stderr
    vidi.change("taxonomy.toml", "format = 1", "format = 2\nnovelty = true")
    assert "format 2" in vidi("list", code=2).stderr
    assert not (vidi.root / "vidi.db").exists()


def test_hand_written_shards_and_columns_survive_a_write(vidi):
    shard = vidi.root / "annotations/clips/tr/more.csv"
    shard.parent.mkdir()
    shard.write_text(f'note,id,video,start,end,labels\n"see, here",,{A},0:01,5,FOG\n')
    [clip] = vidi.clips()
    assert (clip["lang"], clip["status"]) == ("tr", "accepted")
    vidi("add", A, "1", "5", "--label", "flooded")
    assert shard.read_text().splitlines() == [
        "note,id,video,start,end,labels,status,lang",
        f'"see, here",{clip["id"]},https://youtu.be/{A},1,5,flooded;fog,accepted,tr',
    ]
    shard.unlink()
    assert vidi.clips() == []


@pytest.mark.parametrize("damage", ["floded", '"fog', "fog\n=======", "fog,extra"])
def test_a_broken_file_is_named_and_left_alone(vidi, damage):
    vidi.load(f"{A},1,5,fog,tr", f"{B},1,5,flooded,tr")
    vidi.change("clips/tr.csv", ",fog", f",{damage}")
    before = vidi.texts()
    said = vidi("add", B, "7", "9", "--label", "fog", "--lang", "tr", code=1).stderr
    assert "annotations/clips/tr.csv:" in said and len(said.splitlines()) == 1
    assert vidi.texts() == before


def test_a_lost_or_corrupt_database_is_rebuilt(vidi):
    vidi.load(f"{A},1,5,fog,tr")
    clips = vidi.clips()
    (vidi.root / "vidi.db").write_bytes(b"rubbish" * 1000)
    assert vidi.clips() == clips


@pytest.mark.parametrize("ending", ["", "\n"])
def test_init_appends_to_a_gitignore_that_exists(tmp_path, ending):
    (tmp_path / ".gitignore").write_text(f"/runs\nnotes.txt{ending}")
    api.init(tmp_path)
    lines = (tmp_path / ".gitignore").read_text().splitlines()
    assert lines[:4] == ["/runs", "notes.txt", "/clips/", "/clips"] and lines.count("/runs") == 1


def test_a_plain_string_is_one_key(vidi):
    vidi.load(f"{A},1,5,fog,tr", f"{B},1,5,fog,tr")
    corpus = api.Corpus.open(vidi.root)
    clip = corpus.clips()[0]
    with corpus.edit() as edit:
        edit.put(Source(video=clip.video, title="Fog"))
        assert edit.where(api.Clip, "video", clip.video) == [clip]
    assert corpus.rows(api.Clip, clip.id) == [clip]
    assert corpus.sources(clip.video)[clip.video].title == "Fog"
